"""Several rules that vote."""

from collections.abc import Iterator
from typing import TypeAlias

from gaugeblock.core.cases import Kind
from gaugeblock.core.judgments import Fired, Judgment, abstention, error
from gaugeblock.core.verdicts import worth
from gaugeblock.core.wording import NOT_ASKED
from gaugeblock.rules.base import BaseRule, Needs, Positive, verdict_for
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.checker import Checker
from gaugeblock.rules.column import Column
from gaugeblock.rules.expressions import Detector
from gaugeblock.rules.metrics import Grade, PassFail, Prefer
from gaugeblock.rules.prompt import Prompt
from gaugeblock.rules.reward import Reward
from gaugeblock.rules.rubric import Rubric
from gaugeblock.rules.scores import Scores

_UNASKED = error(NOT_ASKED)


class Panel(BaseRule, frozen=True, tag="panel"):
    """The weighted majority, or mean grade, of the members that do not abstain."""

    of: tuple["Rule", ...]
    weights: tuple[Positive, ...] = ()

    def __post_init__(self) -> None:
        if len({member.gives for member in self.of}) != 1:
            raise ValueError("a panel needs members, all giving one kind of verdict")
        if self.weights and len(self.weights) != len(self.of):
            raise ValueError("`weights` needs one number for each member")

    @property
    def votes(self) -> tuple[float, ...]:
        """Each member's weight."""
        return self.weights or (1.0,) * len(self.of)

    @property
    def gives(self) -> Kind:
        return self.of[0].gives

    @property
    def bounds(self) -> tuple[float, float] | None:
        ends = [member.bounds for member in self.of]
        known = [end for both in ends if both for end in both]
        return (min(known), max(known)) if all(ends) else None

    @property
    def needs(self) -> Needs:
        return Needs.of_all([member.needs for member in self.of])

    def detectors(self) -> Iterator[Detector]:
        for member in self.of:
            yield from member.detectors()

    def judge(self, batch: Batch) -> list[Judgment]:
        ballots = [[_UNASKED] * len(self.of) for _ in batch.cases]
        for seat, member in sorted(enumerate(self.of), key=lambda m: bool(m[1].needs.models)):
            asked = [
                at
                for at, ballot in enumerate(ballots)
                # A member that compares outputs must meet the whole pool.
                if member.needs.peers or self._count(ballot).status == "error"
            ]
            if asked:
                for at, judgment in zip(asked, member.judge(batch.only(asked)), strict=True):
                    ballots[at][seat] = judgment
        return list(map(self._count, ballots))

    def _count(self, ballot: list[Judgment]) -> Judgment:
        """A member that is unasked or has failed matters only if its vote could."""
        seats = list(zip(self.votes, ballot, strict=True))
        cast = [(weight, worth(j.verdict)) for weight, j in seats if j.verdict is not None]
        missing = sum(weight for weight, j in seats if j.status == "error")
        total, points = missing + sum(w for w, _ in cast), sum(w * vote for w, vote in cast)
        if not total:
            return abstention("every member abstains")
        low, high = (round(share / total, 9) for share in (points, points + missing))
        if missing and (self.gives == "graded" or low <= 0.5 <= high):
            return next(j for j in ballot if j.status == "error")
        if self.gives == "pass_fail" and low == 0.5:
            return abstention("the panel is evenly split")
        fired = tuple(
            Fired(f"member {seat}: {one.detector}", one.on)
            for seat, judgment in enumerate(ballot, 1)
            for one in judgment.fired
        )
        votes = ", ".join(
            "skipped" if j is _UNASKED else str(j.verdict or j.status) for j in ballot
        )
        return Judgment("ok", verdict_for(self.gives, low, 0.5), fired, f"votes: {votes}")

    def outline(self) -> list[str]:
        lines = ["Take the mean grade of" if self.gives == "graded" else "Take the majority of"]
        for weight, member in zip(self.votes, self.of, strict=True):
            first, *rest = member.outline()
            lines += [f"  {weight:g} × {first}", *(f"      {line}" for line in rest)]
        return lines


Rule: TypeAlias = (
    PassFail | Prefer | Grade | Column | Scores | Prompt | Rubric | Checker | Reward | Panel
)
