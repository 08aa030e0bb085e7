"""What the parts of a skill loop pass to one another."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec import Struct

from gaugeblock.core.hashing import digest

Effect: TypeAlias = Literal["helped", "hurt", "neutral", "inapplicable"]


class Skill(Struct, frozen=True, kw_only=True, dict=True, forbid_unknown_fields=True):
    """Advice for the agent, settings of its parameters, or both."""

    name: str = ""
    """Given by the bank."""
    pattern: str = ""
    """The recurring failure that it was written for."""
    when: str = ""
    """The tasks that it is for, in words. Empty means any."""
    advice: str = ""
    settings: dict[str, Any] = {}

    @cached_property
    def key(self) -> str:
        """What the agent is given, so that a trial before its birth is not paid for again."""
        return digest(self.advice, self.settings) if self.advice or self.settings else ""

    def __str__(self) -> str:
        settings = ", ".join(f"{name} = {value!r}" for name, value in self.settings.items())
        content = " ".join(filter(None, (self.advice, settings)))
        return f"{self.name} ({self.when or 'any task'}): {content or 'change nothing'}"


class Offer(Struct, frozen=True):
    """A skill with its record on the training tasks, as a router sees it."""

    skill: Skill
    trials: int
    contribution: float | None
    """The share of those tasks that it repaired, less the share that it broke."""
    merit: float
    """The contribution, doubted while trials are few. In training it is a draw, to explore."""


class Choice(NamedTuple):
    input: str
    offers: Sequence[Offer]
    """The greatest merit first."""


class Job(NamedTuple):
    task: str
    skill: Skill | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.task, self.skill.key if self.skill else ""


class Mark(NamedTuple):
    """What the metric made of an output."""

    passed: bool | None
    """None if it gave no verdict."""
    fault: str = ""
    """What fired first, by name."""
    evidence: str = ""


class Failure(Struct, frozen=True):
    """A training attempt that the metric failed."""

    task: str
    input: str
    output: str
    fault: str
    evidence: str
    skill: Skill | None
    passes_bare: bool
    """Whether the task passes with no skill."""


class Critique(Struct, frozen=True):
    effect: Effect
    """Of the skill that was used."""
    pattern: str


Router: TypeAlias = Callable[[Sequence[Choice]], list[Skill | None]]
"""One skill or none for each input."""
Critic: TypeAlias = Callable[[Sequence[Failure], Sequence[str]], list[Critique]]
"""Given the patterns named so far."""
Writer: TypeAlias = Callable[[str, Sequence[Failure], Sequence[Offer]], Skill | None]
"""Given a pattern, the failures that share it, and the bank."""
