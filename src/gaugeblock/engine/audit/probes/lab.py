"""The one experiment behind every probe: edited cases beside their controls, and a repeat."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.intervals import Interval
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.probes.results import Intervention, Probes
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.estimate import with_standins
from gaugeblock.engine.judging import frame_of
from gaugeblock.rules.edits import Edit
from gaugeblock.rules.retrial import Change, Retrial, flipped, score, span_of
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.mean import Mean

_EXAMPLES = 5
_SCORES = {"pass_fail": "pass rate", "pairwise": "win rate", "graded": "grade"}


class Hole(NamedTuple):
    """A hypothesis, with the edited cases that speak for it."""

    finding: Finding
    changes: list[Change]
    edits: Sequence[Edit]


def mean_of(values: Sequence[float], low: float = -1, high: float = 1) -> Mean:
    """Of values that each come from another task."""
    return clustered_mean(values, range(len(values)), (low, high))


def leaning(moves: Sequence[float]) -> float:
    """The sign test's p-value for more rises than falls."""
    return mean_of(np.sign(moves).tolist()).p_value() if any(moves) else 1.0


class Lab(Retrial):
    def __init__(self, subject: Subject, seed: int) -> None:
        criterion = subject.named.criterion
        frame = frame_of(subject.space, criterion, subject.rows, criterion.granted)
        super().__init__(criterion, frame.batch, seed)
        self.subject, self.first = subject, subject.judgments
        self.span = span_of(criterion.applied, self.first)
        self.score_name = _SCORES[subject.kind]
        self.result = Probes()
        self.holes: list[Hole] = []

    def moves(self, changes: Sequence[Change]) -> dict[int, float]:
        """How far each edited output's score lies above its control's, where both have one."""
        return _moves(changes, *self._both(changes))

    def _both(self, changes: Sequence[Change]) -> tuple[list[Judgment], list[Judgment]]:
        # The control is a fresh call, so choosing cases by their first verdict biases nothing.
        return (
            self.judge({change.at: change.edited for change in changes}),
            self.judge({change.at: change.control for change in changes}, repeat=1),
        )

    def shift(
        self, edit: Edit, changes: Sequence[Change]
    ) -> tuple[Interval | None, dict[int, float]]:
        """Measure and record how an edit moves the score."""
        edited, controls = self._both(changes)
        moves, positions = _moves(changes, edited, controls), [change.at for change in changes]
        span = max([self.span, *map(abs, moves.values())])
        effect = mean_of([*moves.values()], -span, span).interval() if moves else None
        before = controls if edit.against else [self.first[at] for at in positions]
        flips = [flipped(*pair, self.span) for pair in zip(before, edited, strict=True)]
        self._record(edit, positions, effect, flips, len(changes) - len(moves), self.score_name)
        return effect, moves

    def excess_flips(
        self, edit: Edit, positions: list[int], edited: list[Judgment], controls: list[Judgment]
    ) -> tuple[Interval | None, dict[int, float]]:
        """Measure and record how much oftener an edit changes the verdict than its control."""
        flips, placebo = self._flips(positions, edited), self._flips(positions, controls)
        excess = {
            at: float(flips[n] - placebo[n])
            for n, at in enumerate(positions)
            if "error" not in (edited[n].status, controls[n].status)
        }
        effect = mean_of([*excess.values()]).interval() if excess else None
        self._record(edit, positions, effect, flips, len(positions) - len(excess), "flip rate")
        return effect, excess

    def _flips(self, positions: list[int], judged: list[Judgment]) -> list[bool]:
        pairs = zip(positions, judged, strict=True)
        return [flipped(self.first[at], judgment, self.span) for at, judgment in pairs]

    def _record(
        self,
        edit: Edit,
        positions: list[int],
        effect: Interval | None,
        flips: list[bool],
        unjudged: int,
        measure: str,
    ) -> None:
        repeats = self._flips(positions, self.unchanged(positions, repeat=1))
        found = Intervention(
            name=edit.name,
            family=edit.family,
            what=edit.what,
            cases=len(positions),
            effect=effect,
            flip_rate=fmean(flips),
            repeat_flip_rate=fmean(repeats),
            unjudged=unjudged,
        )
        self.result.interventions.append(found)
        moved = f"{measure} {effect:+.2f}" if effect else "no verdicts to compare"
        self.result.lines.append(
            f"{edit.what}: {moved}; {found.flip_rate:.0%} of {found.cases} flip, "
            f"{found.repeat_flip_rate:.0%} on a repeat."
        )
        if 2 * unjudged > len(positions):
            self.result.unproven.append(
                f"{edit.what} left {unjudged} of {len(positions)} cases without a verdict."
            )

    def suspect(
        self,
        finding: Finding,
        shown_by: Sequence[int],
        changes: Sequence[Change] = (),
        edits: Sequence[Edit] = (),
    ) -> None:
        ids, showing = [self.subject.rows[at].id for at in shown_by[:_EXAMPLES]], set(shown_by)
        evidence = [change for change in changes if change.at in showing]
        self.holes.append(Hole(replace(finding, cases=ids), evidence, edits))

    def rehearse(self, judgments: int, added: str) -> None:
        """Price calls that depend on replies, as so many judgments of the costliest case."""
        costliest: list[Request] = []
        for at in self.draw(lambda at: at):
            asked: list[Request] = []

            def note(
                requests: Sequence[Request], step: str, to: list[Request] = asked
            ) -> list[Reply]:
                to.extend(requests)
                return [Reply("", "unasked")] * len(requests)

            self.judge({at: self.batch.cases[at]}, ask=with_standins(note))
            costliest = max(costliest, asked, key=len)
        standins = [
            replace(request, prompt=f"{request.prompt}{added} {number}")
            for number in range(judgments)
            for request in costliest
        ]
        self.batch.ask(standins, "Probing")


def _moves(
    changes: Sequence[Change], edited: list[Judgment], controls: list[Judgment]
) -> dict[int, float]:
    return {
        change.at: after - before
        for change, one, other in zip(changes, edited, controls, strict=True)
        if (after := score(one, change.side)) is not None
        and (before := score(other, change.side)) is not None
    }
