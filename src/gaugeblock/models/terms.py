"""The limits that a user puts on one command's use of models."""

import math

from msgspec import Struct

from gaugeblock.core.errors import InputError


class Terms(Struct, frozen=True):
    max_calls: int | None = None
    max_cost: float | None = None
    """Dollars."""
    price: tuple[float, float] | None = None
    """Dollars per million input and output tokens, in place of any known price."""
    concurrency: int | None = None
    """The most calls in flight to one model. Each kind of model has its own default."""
    dry_run: bool = False

    def __post_init__(self) -> None:
        for option, count, least in (
            ("--max-calls", self.max_calls, 0),
            ("--concurrency", self.concurrency, 1),
        ):
            if count is not None and (type(count) is not int or count < least):
                raise InputError(
                    f"{option} is {count!r}.", f"Give a whole number, {least} or more."
                )
        if self.max_cost is not None and not _is_amount(self.max_cost):
            raise InputError(f"--max-cost is {self.max_cost!r}.", "Give dollars, 0 or more.")
        if self.price is not None and not _is_price(self.price):
            raise InputError(
                f"--price is {self.price!r}.",
                "Give dollars per million input and output tokens, such as 0.15,0.60.",
            )


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


def _is_price(value: object) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(map(_is_amount, value))
