"""The conditions of `--fail-on`."""

import re
from typing import NamedTuple

from gaugeblock.core.errors import InputError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine.compare.cells import CHANGES
from gaugeblock.engine.compare.results import Check, Crossing

_GRAMMAR = re.compile(
    rf"flips|(?P<figure>{'|'.join(CHANGES)})"
    r"(?:(?:\.(?P<end>estimate|low|high))?\s*(?P<sign><|>)\s*(?P<bar>[+-]?\d*\.?\d+))?"
)


class Condition(NamedTuple):
    text: str
    figure: str | None
    """None for `flips`."""
    end: str | None
    sign: str | None
    bar: float

    def check(self, found: Crossing) -> Check:
        if self.figure is None:
            if not found.pairs:
                return Check(self.text, None, "no two systems were ranked by both rulers")
            flips = sum(flip.significant for flip in found.flips)
            return Check(self.text, flips > 0, plural(flips, "significant flip"))
        interval: Interval | None = getattr(found, self.figure)
        if interval is None or (self.figure.startswith("system") and len(found.systems) < 2):
            return Check(self.text, None, f"there is no figure for {self.figure}")
        is_below = getattr(interval, self.end or "high") < self.bar
        is_above = getattr(interval, self.end or "low") > self.bar
        holds = {"<": is_below, ">": is_above, None: is_below or is_above}[self.sign]
        return Check(self.text, holds, f"{self.figure} is {interval:+.3f}")


def parse(text: str) -> Condition:
    if not (found := _GRAMMAR.fullmatch(text.strip())):
        raise InputError(
            f"{text!r} is not a condition for --fail-on.",
            f"Use flips, or one of {', '.join(CHANGES)}: alone if it must not move, or with a "
            "bar, as in 'system<0' or 'system.low<-0.02'. Quote it in a shell.",
        )
    return Condition(text, found["figure"], found["end"], found["sign"], float(found["bar"] or 0))
