"""Rules that turn an expression's drawbacks into verdicts, one for each kind of label."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_

from gaugeblock.checks import Bench, Fault
from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.judgments import Fired, Judgment, abstention, error
from gaugeblock.core.lazy import np
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.expressions import Detector, Expression, Findings, Finite, Mask, Numbers, Vote
from gaugeblock.rules.thrift import sparingly


def _condemned(root: Sequence[Detector], bench: Bench) -> Mask:
    return reduce(or_, [detector.ballot(bench)[0] for detector in root], np.zeros(len(bench), bool))


def under_root(root: Sequence[Detector], bench: Bench) -> Callable[[Mask], Mask]:
    """A function that overrules a ballot wherever a root check finds a drawback."""
    condemned = _condemned(root, bench)
    overruling = np.array([condemned, np.zeros_like(condemned)])
    return lambda ballot: np.where(condemned, overruling, ballot)


class Metric(BaseRule, frozen=True, kw_only=True):
    """An evolved expression under fixed root checks, any one of which condemns an output."""

    root: tuple[Detector, ...] = ()
    expression: Expression

    def detectors(self) -> Iterator[Detector]:
        yield from self.root
        yield from self.expression.detectors()

    @property
    def needs(self) -> Needs:
        return Needs.of_detectors(self.detectors(), self.gives)

    def findings(self, bench: Bench) -> Findings:
        return Findings(*under_root(self.root, bench)(self.expression.ballot(bench)))

    def severity(self, bench: Bench) -> Numbers:
        return np.maximum(self.expression.severity(bench), _condemned(self.root, bench))

    def verdicts(self, bench: Bench) -> Sequence[Verdict | None]:
        raise NotImplementedError

    def judge(self, batch: Batch) -> list[Judgment]:
        bench, cases = sparingly(batch, self.detectors(), self.verdicts), len(batch.cases)
        faults = {
            at % cases: result.message
            for detector in self.detectors()
            for at, result in enumerate(detector.results(bench))
            if isinstance(result, Fault)
        }
        return [
            error(faults[at])
            if at in faults
            else abstention("every detector abstains")
            if verdict is None
            else Judgment("ok", verdict, tuple(self._fired(bench, at)))
            for at, verdict in enumerate(self.verdicts(bench))
        ]

    def _fired(self, bench: Bench, at: int) -> Iterator[Fired]:
        for node in (*self.root, self.expression):
            yield from node.fired(bench, at)

    def _outline(self, heading: str) -> list[str]:
        tree = self.expression.outline()
        if isinstance(self.expression, Vote) and self.gives != "pass_fail":
            # Only the weights matter here, not the bar at which the vote would fire.
            tree[0] = "the weighted mean of"
        lines = [*tree, *(f"or {root.heading()}" for root in self.root)]
        return [heading, *(f"  {line}" for line in lines)]


class PassFail(Metric, frozen=True, tag="pass_fail"):
    """Passes an output in which no drawback is found."""

    @property
    def gives(self) -> Kind:
        return "pass_fail"

    def verdicts(self, bench: Bench) -> Sequence[Verdict | None]:
        found = zip(*self.findings(bench), strict=True)
        return ["fail" if drawback else "pass" if clean else None for drawback, clean in found]

    def outline(self) -> list[str]:
        return self._outline("Fail an output on")


class Prefer(Metric, frozen=True, tag="pairwise"):
    """Prefers the output of a pair whose drawbacks weigh less."""

    @property
    def gives(self) -> Kind:
        return "pairwise"

    def lead(self, bench: Bench) -> tuple[Numbers, Mask]:
        """How much better each first output is than the second, and where that is known."""
        first, second = self.severity(bench).reshape(2, -1)
        spoke_of_first, spoke_of_second = self.findings(bench).spoke.reshape(2, -1)
        return second - first, spoke_of_first | spoke_of_second

    def verdicts(self, bench: Bench) -> Sequence[Verdict | None]:
        return [
            None if not known else "a" if lead > 0 else "b" if lead < 0 else "tie"
            for lead, known in zip(*self.lead(bench), strict=True)
        ]

    def _fired(self, bench: Bench, at: int) -> Iterator[Fired]:
        for side, position in (("a", at), ("b", at + len(bench) // 2)):
            for fired in Metric._fired(self, bench, position):
                yield Fired(fired.detector, f"output {side}: {fired.on}")

    def outline(self) -> list[str]:
        return self._outline("Prefer the output that does better by")


class Grade(Metric, frozen=True, tag="graded", kw_only=True):
    """Grades an output from `best`, with no drawback, down to `worst`, with all of them."""

    best: Finite
    worst: Finite
    within: tuple[Finite, Finite] | None = None
    """The lowest and highest grade, where the line would run past them."""

    @property
    def bounds(self) -> tuple[float, float]:
        return self.within or (min(self.best, self.worst), max(self.best, self.worst))

    @property
    def gives(self) -> Kind:
        return "graded"

    def verdicts(self, bench: Bench) -> Sequence[Verdict | None]:
        grades = np.clip(self.best + (self.worst - self.best) * self.severity(bench), *self.bounds)
        known = zip(grades.tolist(), self.findings(bench).spoke, strict=True)
        return [round(grade, 4) if spoke else None for grade, spoke in known]

    def outline(self) -> list[str]:
        limits = "" if self.within is None else ", kept within {:g} to {:g},".format(*self.within)
        return self._outline(f"Grade from {self.best:g} down to {self.worst:g}{limits} by")
