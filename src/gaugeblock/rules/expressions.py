"""Detectors, and the trees that combine them. True means a drawback throughout."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta, Struct

from gaugeblock.checks import CHECKS, Bench, Reading
from gaugeblock.checks.base import Result
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Fired
from gaugeblock.core.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Mask: TypeAlias = "NDArray[np.bool_]"
Numbers: TypeAlias = "NDArray[np.float64]"
Finite: TypeAlias = Annotated[float, Meta(ge=-1e100, le=1e100)]


class Findings(NamedTuple):
    """An expression's opinion of every output on a bench. Where neither holds, it abstains."""

    drawback: Mask
    clean: Mask

    @property
    def spoke(self) -> Mask:
        return self.drawback | self.clean


class Node(
    Struct, frozen=True, dict=True, tag_field="kind", forbid_unknown_fields=True, omit_defaults=True
):
    """A part of an expression."""

    @property
    def children(self) -> Sequence["Expression"]:
        return ()

    @cached_property
    def key(self) -> Hashable:
        """Equal for equal expressions, and cheap to hash."""
        return (
            self.heading(),
            getattr(self, "weights", ()),
            *[child.key for child in self.children],
        )

    @cached_property
    def size(self) -> int:
        return 1 + sum([child.size for child in self.children])

    def ballot(self, bench: Bench) -> Mask:
        """Two rows over the bench's outputs: where it finds a drawback, and where none."""
        raise NotImplementedError

    def findings(self, bench: Bench) -> Findings:
        return Findings(*self.ballot(bench))

    def severity(self, bench: Bench) -> Numbers:
        """How bad each output is, from 0 to 1. Grades and preferences are made from this."""
        return self.findings(bench).drawback.astype(float)

    def detectors(self) -> Iterator["Detector"]:
        for child in self.children:
            yield from child.detectors()

    def fired(self, bench: Bench, at: int) -> Iterator[Fired]:
        for child in self.children:
            yield from child.fired(bench, at)

    def heading(self) -> str:
        raise NotImplementedError

    def outline(self) -> list[str]:
        """The tree as indented lines."""
        return [self.heading(), *(f"  {line}" for c in self.children for line in c.outline())]


class Detector(Node, frozen=True, tag="detector"):
    """A check that finds a drawback when its reading is `at_least` a value, or `below` one."""

    check: str
    at_least: Finite | None = None
    below: Finite | None = None
    settings: dict[str, Any] = {}
    ramp: Annotated[float, Meta(gt=0)] | None = None
    """The span of readings, centred on the threshold, over which severity climbs from 0 to 1."""

    def __post_init__(self) -> None:
        if self.check not in CHECKS:
            raise ValueError(f"there is no check called {self.check!r}")
        if (self.at_least is None) == (self.below is None):
            raise ValueError(f"{self.check} needs either `at_least` or `below`")
        wanted = CHECKS[self.check].settings
        if wanted.keys() != self.settings.keys():
            raise ValueError(f"the settings of {self.check} are: {', '.join(wanted) or 'none'}")
        for name, kind in wanted.items():
            msgspec.convert(self.settings[name], kind)
        if "source" in wanted and not self.settings["name"].isidentifier():
            raise ValueError(f"{self.settings['name']!r} is not the name of a function")

    @cached_property
    def key(self) -> str:
        return f"{self.gauge} {self.at_least} {self.below} {self.ramp}"

    @cached_property
    def gauge(self) -> str:
        """What it measures, whatever the threshold."""
        return digest(self.check, self.settings)

    def results(self, bench: Bench) -> Sequence[Result]:
        return bench.read(self.gauge, partial(CHECKS[self.check].read, **self.settings))

    def values(self, bench: Bench) -> Numbers:
        """The readings, with NaN, which fails every comparison, where there is none."""

        def collect() -> Numbers:
            found = self.results(bench)
            return np.array([r.value if isinstance(r, Reading) else np.nan for r in found], float)

        return bench.remember((self.gauge, "values"), collect)

    def ballot(self, bench: Bench) -> Mask:
        return bench.remember(self.key, lambda: self._compare(bench))

    @property
    def threshold(self) -> float:
        return self.at_least or self.below or 0.0

    def _compare(self, bench: Bench) -> Mask:
        values = self.values(bench)
        high, low = values >= self.threshold, values < self.threshold
        return np.array([low, high] if self.at_least is None else [high, low])

    def severity(self, bench: Bench) -> Numbers:
        if (ramp := self.ramp) is None:
            return Node.severity(self, bench)

        def climb() -> Numbers:
            excess = (self.values(bench) - self.threshold) * (-1 if self.at_least is None else 1)
            return np.nan_to_num(np.clip(0.5 + excess / ramp, 0, 1))

        return bench.remember((self.key, "severity"), climb)

    def detectors(self) -> Iterator["Detector"]:
        yield self

    def fired(self, bench: Bench, at: int) -> Iterator[Fired]:
        if self.ballot(bench)[0, at]:
            yield Fired(self.heading(), self.evidence(bench, at))

    def evidence(self, bench: Bench, at: int) -> str:
        result = self.results(bench)[at]
        return (
            result.evidence or f"it reads {result.value:g}" if isinstance(result, Reading) else ""
        )

    def heading(self) -> str:
        first = next(iter(self.settings.values()), None)
        subject = first
        if isinstance(first, dict):
            subject = ", ".join(first) if len(first) < 3 else f"{len(first)} judges"
        name = f"{self.check}({subject})" if self.settings else self.check
        if self.ramp:
            ends = sorted(
                (self.threshold + side * self.ramp / 2 for side in (-1, 1)),
                reverse=self.at_least is None,
            )
            return f"{name}, from {ends[0]:.3g} to {ends[1]:.3g}"
        if self.at_least == 1 and CHECKS[self.check].fires_at == (1,):
            return name
        return f"{name} {'<' if self.at_least is None else '≥'} {self.threshold:g}"


class Not(Node, frozen=True, tag="not"):
    """Finds a drawback where its child finds none."""

    of: "Expression"

    @property
    def children(self) -> Sequence["Expression"]:
        return (self.of,)

    def ballot(self, bench: Bench) -> Mask:
        return self.of.ballot(bench)[::-1]

    def fired(self, bench: Bench, at: int) -> Iterator[Fired]:
        if self.findings(bench).drawback[at]:
            for detector in self.detectors():
                yield Fired(f"not {detector.heading()}", detector.evidence(bench, at))

    def heading(self) -> str:
        return "not"


class Group(Node, frozen=True):
    """Combines children. Those that abstain are left out; if all do, so does the group."""

    of: tuple["Expression", ...]

    def __post_init__(self) -> None:
        if not self.of:
            raise ValueError("`of` is empty")

    @property
    def children(self) -> Sequence["Expression"]:
        return self.of

    def _poll(self, bench: Bench, weights: tuple[int, ...], threshold: int) -> Mask:
        """The children's vote, in one matrix product: this is the search's innermost step."""
        ballots = np.concatenate([child.ballot(bench) for child in self.of], dtype=float)
        margins: Numbers = _margins(weights, threshold).dot(ballots)
        return margins > 0


@lru_cache(maxsize=4096)
def _margins(weights: tuple[int, ...], threshold: int) -> Numbers:
    """How far each child's drawback and clean push a vote towards firing, and towards not."""
    total = sum(weights)
    # A hair under the threshold, so that reaching it fires and only silence leaves a margin of 0.
    share = (threshold - 0.5 / total) / total
    towards_firing = np.outer(weights, [1 - share, -share]).ravel()
    return np.array([towards_firing, -towards_firing])


class AnyOf(Group, frozen=True, tag="any"):
    def ballot(self, bench: Bench) -> Mask:
        return self._poll(bench, (1,) * len(self.of), threshold=1)

    def heading(self) -> str:
        return "any of"


class AllOf(Group, frozen=True, tag="all"):
    def ballot(self, bench: Bench) -> Mask:
        return self._poll(bench, (1,) * len(self.of), threshold=len(self.of))

    def heading(self) -> str:
        return "all of"


class AtLeast(Group, frozen=True, tag="at_least"):
    k: int

    def __post_init__(self) -> None:
        if not 1 <= self.k <= len(self.of):
            raise ValueError(f"`k` must lie between 1 and {len(self.of)}")

    def ballot(self, bench: Bench) -> Mask:
        drawbacks, cleans = np.sum([child.ballot(bench) for child in self.of], axis=0)
        return np.array([drawbacks >= self.k, (drawbacks < self.k) & (drawbacks + cleans > 0)])

    def heading(self) -> str:
        return f"at least {self.k} of"


class Vote(Group, frozen=True, tag="vote"):
    """Fires at `threshold` points, a bar that falls in proportion when children abstain."""

    weights: tuple[int, ...]
    threshold: int

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.of) or not all(1 <= w <= 100 for w in self.weights):
            raise ValueError("`weights` needs one whole number from 1 to 100 for each child")
        if not 1 <= self.threshold <= sum(self.weights):
            raise ValueError(f"`threshold` must lie between 1 and {sum(self.weights)}")

    def ballot(self, bench: Bench) -> Mask:
        return self._poll(bench, self.weights, self.threshold)

    def severity(self, bench: Bench) -> Numbers:
        against = np.dot(self.weights, [child.severity(bench) for child in self.of])
        cast = np.dot(self.weights, [child.findings(bench).spoke for child in self.of])
        share: Numbers = against / np.maximum(cast, 1)
        return share

    def heading(self) -> str:
        return f"{self.threshold} or more points from"

    def outline(self) -> list[str]:
        lines = [self.heading()]
        for weight, child in zip(self.weights, self.of, strict=True):
            first, *rest = child.outline()
            lines += [f"  {weight} × {first}", *(f"      {line}" for line in rest)]
        return lines


Expression: TypeAlias = Detector | Not | AnyOf | AllOf | AtLeast | Vote
