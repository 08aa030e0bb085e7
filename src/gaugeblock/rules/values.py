"""What a rule's dimensions are worth against one another, and the verdicts that follow."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.judgments import Fired, Judgment, abstention
from gaugeblock.core.lazy import np
from gaugeblock.core.verdicts import worths
from gaugeblock.rules.base import verdict_for
from gaugeblock.rules.expressions import Finite, Mask, Numbers

Amount = Annotated[float, Meta(ge=0, le=1e6)]
_PLACES = 9


class Readings(NamedTuple):
    """Each dimension of each output, before any is weighed."""

    names: tuple[str, ...]
    levels: Numbers
    """By side of the pair, case and dimension. NaN where a dimension does not apply."""
    condemned: Mask
    """By side and case: whether a veto in the rule itself is broken."""
    faults: dict[tuple[int, str], Judgment]
    """By case and dimension. One under no dimension's name holds whatever the weights."""

    def of(self, name: str) -> Numbers:
        return self.levels[..., self.names.index(name)]

    def only(self, cases: Sequence[int]) -> "Readings":
        return Readings(self.names, self.levels[:, cases], self.condemned[:, cases], {})

    @staticmethod
    def of_judgments(names: Sequence[str], sides: Sequence[list[list[Judgment]]]) -> "Readings":
        """From judgments by side, dimension and case."""
        faults = {
            (at, name): judgment
            for side in sides
            for name, judgments in zip(names, side, strict=True)
            for at, judgment in enumerate(judgments)
            if judgment.status == "error"
        }
        found = [[worths(j.verdict for j in its) for its in side] for side in sides]
        levels = np.array(found, float).transpose(0, 2, 1)
        return Readings(tuple(names), levels, np.zeros(levels.shape[:2], bool), faults)


class Priority(Struct, frozen=True, forbid_unknown_fields=True):
    """An output that is ahead on this dimension by more than `lead` wins its pair."""

    dimension: str
    lead: Amount


class Values(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Vetoes speak first, then priorities in their order, and then the weighted mean."""

    pass_at: Finite | None = None
    tie_within: Amount = 0.0
    scale: tuple[Finite, Finite] | None = None
    """The grades for means of 0 and 1."""
    within: tuple[Finite, Finite] | None = None
    """The lowest and highest grade, where the line would run past them."""
    priorities: tuple[Priority, ...] = ()
    weights: dict[str, Amount] = {}
    vetoes: dict[str, Finite] = {}
    """The reading below which an output fails, loses, or gets the lowest grade."""
    ranges: dict[str, tuple[Finite, Finite]] = {}
    """The readings that count as 0 and 1, where those are not 0 and 1 themselves."""

    def __post_init__(self) -> None:
        named = {*self.vetoes, *self.ranges, *(one.dimension for one in self.priorities)}
        if strangers := named - self.weights.keys():
            raise ValueError(f"`{min(strangers)}` is not among the `weights`")
        is_set = self.pass_at is not None or self.tie_within or self.scale or self.within
        if (self.weights or is_set) and not any(self.weights.values()):
            raise ValueError("the aggregation needs `weights`, of which one is above 0")
        for low, high in filter(None, [self.scale, self.within, *self.ranges.values()]):
            if low >= high:
                raise ValueError(f"a range goes from low to high, not from {low:g} to {high:g}")

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.within or self.scale

    def share(self, name: str) -> float:
        return self.weights[name] / sum(self.weights.values())

    def scaled(self, readings: Readings) -> Numbers:
        levels = readings.levels.copy()
        for name, (low, high) in self.ranges.items():
            place = readings.names.index(name)
            levels[..., place] = np.clip((levels[..., place] - low) / (high - low), 0, 1)
        return levels

    def means(self, readings: Readings) -> Numbers:
        """By side and case."""
        weights = np.array([self.weights[name] for name in readings.names])
        return weighted_mean(self.scaled(readings), weights).round(_PLACES)

    def rulings(self, readings: Readings) -> Numbers:
        """1 or 0 where a veto or a priority settles a case; NaN where it is left to the weights."""
        vetoed = readings.condemned.copy()
        for name, least in self.vetoes.items():
            vetoed |= readings.of(name) < least
        if len(vetoed) == 1:
            return np.where(vetoed[0], 0.0, np.nan)
        ruled = np.where(vetoed[0] != vetoed[1], vetoed[1], np.nan)
        for priority in self.priorities:
            lead = margin(readings.of(priority.dimension)).round(_PLACES)
            ruled = np.where(np.isnan(ruled) & (abs(lead) > priority.lead), lead > 0, ruled)
        return ruled

    def verdicts(self, readings: Readings, kind: Kind) -> list[Verdict | None]:
        means = margin(self.means(readings)).round(_PLACES).tolist()
        ruled = self.rulings(readings).tolist()
        return [self._verdict(kind, *both) for both in zip(means, ruled, strict=True)]

    def _verdict(self, kind: Kind, mean: float, ruling: float) -> Verdict | None:
        lowest, highest = self.bounds or (-np.inf, np.inf)
        low, high = self.scale or (0.0, 1.0)
        if ruling in (0, 1):
            return (self.bounds or (low,))[0] if kind == "graded" else verdict_for(kind, ruling, 1)
        if np.isnan(mean):
            return None
        if kind == "pairwise":
            return "tie" if abs(mean) <= self.tie_within else "a" if mean > 0 else "b"
        if kind == "graded":
            return round(min(max(low + (high - low) * mean, lowest), highest), 4)
        return verdict_for(kind, mean, 0.5 if self.pass_at is None else self.pass_at)

    def judge(self, readings: Readings, kind: Kind) -> list[Judgment]:
        idle = {name for name, weight in self.weights.items() if not weight}
        idle -= {*self.vetoes, *(one.dimension for one in self.priorities)}
        faults = {at: fault for (at, name), fault in readings.faults.items() if name not in idle}
        levels = self.scaled(readings)
        return [
            faults[at]
            if at in faults
            else abstention("no dimension applies")
            if verdict is None
            else Judgment("ok", verdict, tuple(self._fired(readings, levels, at)))
            for at, verdict in enumerate(self.verdicts(readings, kind))
        ]

    def _fired(self, readings: Readings, levels: Numbers, at: int) -> Iterator[Fired]:
        for side, label in enumerate(("output a: ", "output b: ") if len(levels) > 1 else ("",)):
            if readings.condemned[side, at]:
                yield Fired("veto", f"{label}it breaks a veto card")
            found = zip(readings.names, readings.levels[side, at], levels[side, at], strict=True)
            for name, reading, level in found:
                if reading < self.vetoes.get(name, -np.inf):
                    yield Fired(name, f"{label}{reading:g}, vetoed below {self.vetoes[name]:g}")
                elif level < 0.5 and self.weights[name]:
                    yield Fired(name, f"{label}{reading:g}")

    def outline(self, kind: Kind) -> list[str]:
        fate = {"pass_fail": "Fail", "pairwise": "Rank last", "graded": "Give the lowest grade to"}
        lead = f" by over {self.tie_within:g}" if self.tie_within else ""
        heading = {
            "pass_fail": f"Pass an output that reaches {self.pass_at or 0:g} on",
            "pairwise": f"Prefer the output that leads{lead} on",
            "graded": "Grade from {:g} to {:g}".format(*self.scale or (0, 1))
            + (", kept within {:g} to {:g},".format(*self.within) if self.within else "")
            + " by",
        }[kind]
        spans = {name: " (from {:g} to {:g})".format(*ends) for name, ends in self.ranges.items()}
        return [
            *(f"{fate[kind]} an output with {n} below {v:g}" for n, v in self.vetoes.items()),
            *(
                f"Prefer the output that leads by over {one.lead:g} on {one.dimension}"
                for one in self.priorities
            ),
            f"{heading} the weighted mean of",
            *(f"  {w:g} × {name}{spans.get(name, '')}" for name, w in self.weights.items()),
        ]


def weighted_mean(levels: Numbers, weights: Numbers) -> Numbers:
    """Over the dimensions that apply, or else NaN. `weights` may have a column for each try."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nan_to_num(levels) @ weights / (~np.isnan(levels) @ weights))


def margin(sides: Numbers) -> Numbers:
    """A lone output's own figure, or the first output's lead over the second."""
    return np.asarray(sides[0] if len(sides) == 1 else sides[0] - sides[1])
