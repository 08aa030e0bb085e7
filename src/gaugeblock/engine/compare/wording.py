"""A comparison in words: the answer, what it does not show, and what to run next."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.compare.crossing import MOST_SYSTEMS, names_tell_age
from gaugeblock.engine.compare.joining import Joined
from gaugeblock.engine.compare.marks import Crossed, State
from gaugeblock.engine.compare.results import AGES, Crossing, Identical, Layer
from gaugeblock.engine.compare.rulers import Ruler
from gaugeblock.models.providers import PROVIDERS

_HOSTED = re.compile(rf"({'|'.join(PROVIDERS)})[/:]+(?:chat:)?([\w./:-]+)")
# One side's lost tasks lead the answer from this share of all, if they are twice the other's.
_LOPSIDED = 0.02


def _sign(change: Interval) -> int:
    """The direction that its interval shows, or 0."""
    return (change.low > 0) - (change.high < 0)


def _system(change: Interval) -> str:
    return ("is not shown to have changed", "got better", "got worse")[_sign(change)]


@dataclass(frozen=True)
class Account:
    found: Crossing
    joined: Joined
    rulers: Sequence[Ruler]
    crossed: Crossed
    changed: Sequence[str]
    declared_bridge: Layer | None
    drift: str
    identical: Identical | None

    @property
    def is_partial(self) -> bool:
        """Whether each side's score over its whole file is known, and is not the table's."""
        is_known = all(ruler.is_recorded or ruler.is_labels for ruler in self.rulers)
        return is_known and len(self.found.systems) == 2 and self.found.tasks.dropped > 0

    @property
    def _cannot_split(self) -> bool:
        return bool(self.found.observed and not self.found.system)

    @property
    def _bridge(self) -> tuple[int, Interval] | None:
        known = [b for b in (self.found.bridge, self.declared_bridge) if b]
        return max(
            ((b.judged, b.ruler) for b in known if b.ruler), key=lambda b: b[0], default=None
        )

    def answer(self) -> tuple[str, str]:
        """A statement and its evidence, each of which can stand as a sentence."""
        claim, evidence = self._finding()
        if self._takes_one_judge_on_trust and not self.drift and not self.joined.is_unchanged:
            claim += f", if {self.rulers[0].name} was the same judge in both"
        if loss := self._lopsided_loss():
            return loss, f"on the rest, {claim[0].lower()}{claim[1:]}; {evidence}"
        return claim, evidence

    def _lopsided_loss(self) -> str:
        """Of tasks that one side lacks, or on which its judge failed."""
        if len(self.joined.sides) < 2 or not self.found.tasks.used:
            return ""
        tasks, lost = self.found.tasks, []
        failed = np.zeros_like(self.joined.shared)
        for marks in self.crossed.rulers:
            failed |= (marks.states == State.ABSTAIN) | (marks.states == State.ERROR)
        for at, absent in zip(
            self.joined.sides.values(), (tasks.only_new, tasks.only_old), strict=True
        ):
            its = self.joined.tasks[at[(failed & self.joined.shared)[at]]]
            lost.append(absent + len(np.unique(its)))
        (fewer, more), total = sorted(lost), tasks.used + tasks.dropped
        if more < 2 * fewer or more < _LOPSIDED * total:
            return ""
        age = AGES[lost.index(more)]
        return f"The {age} system lacks verdicts on {more:,} of {plural(total, 'task')}"

    def _finding(self) -> tuple[str, str]:
        found = self.found
        is_ranking = self.joined.is_many and (not found.systems or (found.pairs and self.changed))
        if is_ranking and (found.leaderboards.old or found.leaderboards.new):
            return self._ranking()
        on = f"on {plural(found.tasks.used, 'task')}"
        system, ruler, observed = found.system, found.ruler, found.observed
        if system and ruler and observed:
            return self._split(system, ruler, observed, on)
        if observed:
            return self._unsplit(f"{on}, the score changed by {observed.estimate:+.3f}")
        known = [(age, c) for age, c in zip(AGES, (system, found.system_new), strict=True) if c]
        if known and len(found.systems) == 2:
            parts = [f"under the {age} ruler {_system(c)} ({c.estimate:+.3f})" for age, c in known]
            lead = "Only one ruler could judge both systems"
            lead = "The rulers' scores cannot be subtracted" if found.incomparable else lead
            return lead, f"{on}, the system {', and '.join(parts)}"
        why = found.incomparable or "no task has the verdicts that it takes"
        return "No change can be measured", why

    def _split(
        self, system: Interval, ruler: Interval, observed: Interval, on: str
    ) -> tuple[str, str]:
        moved = "moved" if _sign(ruler) else "is not shown to have moved"
        moved = "did not move" if not ruler.estimate and self._agree else moved
        moved += ", by counting other tasks" * ("tasks" in self.changed and bool(_sign(ruler)))
        if self.joined.is_unchanged and (twins := self.identical):
            same = f"{on} its outputs are the same in both files"
            if len(self.rulers) == 1:
                return "The system did not change", f"{same}, and so are their verdicts"
            differing = self.found.bridge.disagreements if self.found.bridge else twins.differing
            return (
                f"The ruler {moved}, and the system did not change",
                f"{same}, {differing:,} of {twins.outputs:,} got different verdicts, and the "
                f"change of {ruler:+.3f} is all the ruler's",
            )
        if len(self.rulers) == 1:
            changed = f"{on}, the score changed by {system:+.3f}"
            if self.drift:
                return (
                    "The judge may be the cause of the change",
                    f"{changed}, but it gave identical outputs different verdicts",
                )
            trusts = self._takes_one_judge_on_trust
            return f"The system {_system(system)}", changed + " under one ruler" * (not trusts)
        if len(self.found.systems) == 1:
            return f"The ruler {moved}", f"{on}, the same outputs' score changed by {ruler:+.3f}"
        return (
            f"The ruler {moved}, and the system {_system(system)}",
            f"{on}, the change of {observed.estimate:+.3f} is {system.estimate:+.3f} from the "
            f"system and {ruler.estimate:+.3f} from the ruler",
        )

    @property
    def _agree(self) -> bool:
        return bool(self.found.bridge and not self.found.bridge.disagreements)

    def _unsplit(self, changed: str) -> tuple[str, str]:
        if change := self.found.system_new:
            claim = f"Under the new ruler, the system {_system(change)}"
            return claim, f"{changed}, and under the new ruler alone by {change:+.3f}"
        if bridge := self._bridge:
            changed += f"; on {plural(bridge[0], 'bridge case')} the ruler moved {bridge[1]:+.3f}"
        return "The judge changed too, so the system cannot be credited or blamed", changed

    def _ranking(self) -> tuple[str, str]:
        found, boards = self.found, self.found.leaderboards
        if len(self.rulers) == 1 or not found.pairs:
            board, ruler = (
                (boards.new, self.rulers[-1]) if boards.new else (boards.old, self.rulers[0])
            )
            leads = "shares the lead of" if board[1:] and board[1].rank == 1 else "leads"
            claim = f"Under {ruler.name}, {board[0].system} {leads} {plural(len(board), 'system')}"
            evidence = f"it scores {board[0].score:.3f}"
        else:
            pairs, sure = plural(found.pairs, "pair"), sum(f.significant for f in found.flips)
            claim = f"The new ruler reverses {len(found.flips) or 'none'} of {pairs} of systems"
            evidence = f"the reversal is significant in {sure:,}" if sure else "each may be a tie"
            evidence = evidence if found.flips else "their order holds"
        if (moved := found.ruler) and _sign(moved):
            outputs = "the new file's" if found.systems else "all"
            return (
                f"The ruler moved, and {claim[0].lower()}{claim[1:]}".replace(
                    "and the new ruler ", "and ", 1
                ),
                f"on {outputs} outputs the score changed by {moved:+.3f}, and {evidence}",
            )
        return claim, evidence

    @property
    def _guesses_scale(self) -> bool:
        return any(
            m.kind == "graded" and not m.criterion.applied.bounds for m in self.crossed.rulers
        )

    @property
    def _takes_one_judge_on_trust(self) -> bool:
        ruler, tables = self.rulers[0], self.joined.tables
        is_described = all(ruler.columns[:1] and ruler.columns[0] in t.judges for t in tables)
        return len(self.rulers) < len(tables) and ruler.is_recorded and not is_described

    def unproven(self, entrants: int, has_labels: bool) -> Iterator[str]:
        found, tasks, old = self.found, self.found.tasks, self.rulers[0]
        yield from (note for table in self.joined.tables for note in table.notes)
        if found.incomparable:
            yield (
                f"The ruler's movement is unknown, because {found.incomparable}. To put both on "
                "one scale, say which grades pass, as in 'column:NAME>=3'."
            )
        elif self.changed and found.observed and self._guesses_scale:
            yield f"The scales are taken to be the same: {self.crossed.scales}."
        if self._cannot_split:
            yield "The old ruler never judged the new outputs, so that cell is empty. " + (
                "Bridge cases show the ruler's movement on themselves, and need not be typical."
                if self._bridge
                else "No output was judged by both rulers, so nothing links their scores."
            )
        if self.drift:
            yield f"{self.drift}. If it is two judges, give each file's column its own name."
        elif self._takes_one_judge_on_trust and not self.joined.is_unchanged:
            yield f"The files do not say that {old.name} was the same judge in both."
        if self.joined.is_unchanged and len(self.rulers) == 2 and not self.changed:
            yield "Whether the files had two judges, or one that does not repeat its verdicts."
        if (
            len(self.joined.tables) == 1
            and found.systems[1:]
            and not names_tell_age(*found.systems)
        ):
            yield f"{found.systems[0]} is taken for the old system. To choose, give two files."
        if tasks.dropped and tasks.used:
            yield (
                f"The figures rest on the {plural(tasks.used, 'task')} with a verdict in "
                f"every cell, and say nothing of the other {tasks.dropped:,}."
            )
        for name, ends in found.extremes.items():
            if _sign(getattr(found, name)) and ends.worst <= 0 <= ends.best:
                yield (
                    f"The cases without a verdict could undo the {name} change: it would be "
                    f"{ends.worst:+.3f} at worst and {ends.best:+.3f} at best."
                )
        if (a := found.system) and (b := found.system_new) and a.estimate * b.estimate < 0:
            yield (
                f"The rulers point opposite ways: the system's change is {a.estimate:+.3f} under "
                f"the old and {b.estimate:+.3f} under the new."
            )
        if {"aggregation", "policy"} & set(self.changed) and self._agree:
            parts = " and ".join(p for p in self.changed if p in ("aggregation", "policy"))
            yield f"The change of {parts} alters no verdict here, though it can alter a promotion."
        if any(ruler.criterion.rule.needs.peers for ruler in self.rulers):
            yield (
                "A rule here consults a task's other outputs. Every system met one pool, that of "
                "all the rows given, so `score` on one file would give other figures."
            )
        if self.joined.is_many and found.leaderboards.shared_tasks is None:
            yield "The systems share few tasks, so each is ranked on its own, which may be easier."
        if entrants > MOST_SYSTEMS:
            yield f"Only the {MOST_SYSTEMS} systems with the most rows are ranked, of {entrants:,}."
        is_anchored = has_labels or any(ruler.is_labels for ruler in self.rulers)
        if found.bridge and found.bridge.disagreements and not is_anchored:
            yield "Which ruler is right. That takes labels on the cases where they disagree."

    def steps(self, criteria: Sequence[naming.Reference], wants_rows: bool) -> Iterator[Step]:
        tables = self.joined.tables
        command = ["gaugeblock", "compare", *(table.path for table in tables)]
        # A mapping that only one file needed was not given, and will be found again.
        for pair in tables[0].mapped.items():
            if pair in tables[-1].mapped.items():
                command += ["--column", "=".join(pair)]
        if self._cannot_split and self.rulers[0].is_recorded:
            judges = [judge for ruler in self.rulers for judge in ruler.judges.values()]
            # A log's text is not trusted to name anything but a hosted model.
            hosted = [_HOSTED.fullmatch(judge.model) for judge in judges]
            models = list(dict.fromkeys(f"{m[1]}/{m[2]}" if m else "PROVIDER/NAME" for m in hosted))
            form = "md" if len(models) < 2 else "toml"
            words = [*command, "--criteria", f"old-judge.{form}", f"new-judge.{form}"]
            words += [word for model in models or ["PROVIDER/NAME"] for word in ("--model", model)]
            what = "prompt" if form == "md" else "prompt and model"
            source = "from the logs" if judges else "that you used"
            yield Step(
                shlex.join(words),
                f"fill the table, once you have saved each judge's {what} {source} "
                f"as old-judge.{form} and new-judge.{form}",
            )
        if wants_rows and all(isinstance(one, str | Path) for one in criteria):
            given = ["--criteria", *map(str, criteria)] if criteria else []
            words = [*command, *given, "-o", "disagreements.csv"]
            yield Step(shlex.join(words), "read the cases on which the rulers disagree")
