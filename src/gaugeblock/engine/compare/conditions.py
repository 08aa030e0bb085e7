"""The conditions of `--fail-on`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gaugeblock.core.errors import InputError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine.compare.cells import CHANGES, extreme_intervals
from gaugeblock.engine.compare.crossing import largest
from gaugeblock.engine.compare.marks import System
from gaugeblock.engine.compare.ranking import could_flip
from gaugeblock.engine.compare.results import Check, Crossing

_GRAMMAR = re.compile(
    rf"flips|(?P<figure>{'|'.join(CHANGES)})"
    r"(?:(?:\.(?P<end>estimate|low|high))?\s*(?P<sign><|>)\s*(?P<bar>[+-]?(?:\d*+\.)?\d++))?"
)
_UNDETERMINED = "undetermined: {}, but had the tasks without a verdict gone badly, {}"


class Condition(NamedTuple):
    text: str
    figure: str | None
    """None for `flips`."""
    end: str | None
    sign: str | None
    bar: float

    def check(self, found: Crossing, sides: Sequence[System], ranked: Sequence[System]) -> Check:
        """`sides` are the systems that the table rests on, and `ranked` those of the flips."""
        if self.figure is None:
            if not found.pairs:
                return Check(self.text, None, "no two systems were ranked by both rulers")
            flips = sum(flip.significant for flip in found.flips)
            why = plural(flips, "significant flip")
            if not flips and could_flip(largest(ranked), found.pairs):
                return Check(self.text, None, _UNDETERMINED.format(why, "there would be one"))
            return Check(self.text, flips > 0, why)
        interval: Interval | None = getattr(found, self.figure)
        if interval is None or (self.figure.startswith("system") and len(found.systems) < 2):
            return Check(self.text, None, f"there is no figure for {self.figure}")
        holds, why = self._holds(interval), f"{self.figure} is {interval:+.3f}"
        for extreme in () if holds else extreme_intervals(sides[0], sides[-1], self.figure):
            if self._holds(extreme):
                why = _UNDETERMINED.format(why, f"it would be {extreme:+.3f}")
                return Check(self.text, None, why)
        return Check(self.text, holds, why)

    def _holds(self, interval: Interval) -> bool:
        is_below = getattr(interval, self.end or "high") < self.bar
        is_above = getattr(interval, self.end or "low") > self.bar
        return bool({"<": is_below, ">": is_above, None: is_below or is_above}[self.sign])


def parse(text: str) -> Condition:
    if not (found := _GRAMMAR.fullmatch(text.strip())):
        raise InputError(
            f"{text!r} is not a condition for --fail-on.",
            f"Use flips, or one of {', '.join(CHANGES)}: alone if it must not move, or with a "
            "bar, as in 'system<0' or 'system.low<-0.02'. Quote it in a shell.",
        )
    return Condition(text, found["figure"], found["end"], found["sign"], float(found["bar"] or 0))
