"""How long work reports on itself."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int = 0) -> None:
        """Report `done` of `total` for a step. With no total, `step` is a line to show once."""


def silent(step: str, done: int = 0, total: int = 0) -> None:
    """Report nothing."""
