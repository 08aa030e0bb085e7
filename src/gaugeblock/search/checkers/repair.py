"""Settling disagreements one by one, each by the action that its cause permits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from gaugeblock.checks.base import excerpt
from gaugeblock.core.judgments import Judgment
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.writing import written
from gaugeblock.rules import Checker
from gaugeblock.search.checkers import asking
from gaugeblock.search.checkers.archive import Archive, Run
from gaugeblock.search.checkers.limits import BLIND, Cause, Patch, blinded, breach, hollowed
from gaugeblock.search.checkers.patches import kinds, patches, unstated
from gaugeblock.search.development import Brief

_MOST_TRIED = 300
_MOST_REPLAYED = 8
_SHORTEST_QUOTE = 10


class Repair:
    def __init__(
        self, checker: Checker, archive: Archive, brief: Brief, lessons: Sequence[str]
    ) -> None:
        self.checker, self._archive, self._brief = checker, archive, brief
        self._earlier = lessons
        self.wrong = archive.wrong(checker)
        self.lessons: list[str] = []
        self.history: list[str] = []
        self.wording: dict[str, str] = {}
        self.tried = 0
        self._causes: dict[int, Cause] = {}
        self._why: dict[int, str] = {}

    @property
    def open(self) -> list[int]:
        """False successes come first. Failed runs come last, since any blunder would fail them."""
        runs = self._archive.runs
        closed = ("judge wrong", "task ambiguous")
        due = [at for at in self.wrong if self._causes.get(at) not in closed]
        return sorted(
            due, key=lambda at: (self.wrong[at].verdict != "pass", runs[at].verdict != "pass")
        )

    @property
    def causes(self) -> Counter[Cause]:
        return Counter(self._causes.values())

    @property
    def left(self) -> list[str]:
        alike = defaultdict(list)
        for at in self._by_id(self.wrong):
            alike[f"({self._causes[at]}): {self._why[at]}"].append(self._archive.runs[at].id)
        return [f"{', '.join(ids)} {why}" for why, ids in alike.items()]

    def _by_id(self, positions: Iterable[int]) -> list[int]:
        """The archive's own order follows hashes, which change with the states' folder."""
        runs = self._archive.runs
        return sorted(positions, key=lambda at: (len(runs[at].id), runs[at].id))

    def settle(self, at: int, sample: int) -> None:
        if at not in self.wrong:
            return
        run, judgment = self._archive.runs[at], self.wrong[at]
        if twins := self._twins(run, judgment):
            self._leave(
                at, "judge wrong", f"{twins[0].id} left the same, and is a {judgment.verdict}."
            )
        elif self._brief.cast and self._ask(at, sample):
            return
        elif not self._search(at):
            self._give_up(at)

    def _twins(self, run: Run, judgment: Judgment) -> list[Run]:
        """Runs with the very same state that side with the checker, unless they are outvoted."""
        own, other = (
            [twin for twin in self._archive.of_task(run.task, verdict) if twin.state == run.state]
            for verdict in (run.verdict, judgment.verdict or "")
        )
        return other if len(other) >= len(own) else []

    def _ask(self, at: int, sample: int) -> bool:
        run, judgment, brief = self._archive.runs[at], self.wrong[at], self._brief
        facts, lessons = self._archive.facts.get(run.state, []), [*self._earlier, *self.lessons]
        model = brief.call_on("proposer")
        request = asking.triage(model, self.checker, run, judgment, facts, lessons, sample)
        [reply] = self._archive.batch.ask([request], "Proposing")
        found = written(reply, asking.Diagnosis)
        if isinstance(found, Unreadable):
            brief.attempts.append(found)
            return False
        brief.attempts.append(None)
        if refusal := self._follow(at, found):
            self.history.append(f"{run.id}: refused the model's “{found.cause}”: {refusal}.")
            self.lessons.append(f"An answer of “{found.cause}” was refused: {refusal}.")
        return not refusal

    def _follow(self, at: int, found: asking.Diagnosis) -> str | None:
        """Act on a model's diagnosis, or say why not."""
        run, quote = self._archive.runs[at], found.quote.strip()
        if found.cause == "judge wrong":
            if len(quote) < _SHORTEST_QUOTE or quote not in run.case.output:
                return "it quotes nothing from the trajectory"
            self._leave(at, found.cause, f"its trajectory says “{excerpt(quote, 200)}”.")
            return None
        if found.cause == "task ambiguous":
            return self._reword(at, found.wording.strip())
        if found.cause == "false success" and self.wrong[at].verdict != "pass":
            return "the checker did not pass the run"
        try:
            patch = found.patch(self.checker, run.task)
        except ValueError as fault:
            return str(fault)
        self.tried += 1
        return breach(self.checker, patch, run, self._archive) or self._best_of([patch], at)

    def _search(self, at: int) -> bool:
        run, archive = self._archive.runs[at], self._archive
        if self.checker.reads == "code" and self.wrong[at].verdict == "pass":
            # Only a further test could catch it, and those have been sought already.
            self._why[at] = "no test was found that tells it from the right solutions."
            return False
        self._why[at] = "no edit within the limits settles it."
        for kind in kinds([*self._earlier, *self.lessons]):
            found = list(patches(kind, self.checker, run, self.wrong[at], archive))[:_MOST_TRIED]
            allowed = [patch for patch in found if not breach(self.checker, patch, run, archive)]
            self.tried += len(allowed)
            judged = archive.judge_each([(patch.checker, run) for patch in allowed])
            fit = [p for p, j in zip(allowed, judged, strict=True) if j.verdict == run.verdict]
            if fit and not (refusal := self._best_of(fit[:_MOST_REPLAYED], at)):
                return True
            if fit:
                self._why[at] = f"an edit would settle it, but {refusal}."
        return False

    def _best_of(self, offered: Sequence[Patch], at: int) -> str | None:
        """Replay them on everything, and take the one that settles most, or say why not."""
        replays = [(patch, self._archive.wrong(patch.checker)) for patch in offered]
        runs, refusals = self._archive.runs, []
        for patch, wrong in sorted(replays, key=lambda replay: len(replay[1])):
            if broken := sorted(wrong.keys() - self.wrong.keys()):
                refusals.append(f"it breaks {runs[broken[0]].id}, which was right")
            elif at in wrong:
                refusals.append("it leaves the disagreement as it was")
            elif blinded(
                (runs[one].verdict, was.verdict, wrong[one].verdict if one in wrong else "pass")
                for one, was in self.wrong.items()
            ):
                refusals.append(BLIND)
            elif hollow := hollowed(self.checker, patch.checker, self._archive):
                refusals.append(hollow)
            else:
                settled = self._by_id(self.wrong.keys() - wrong.keys())
                self._causes |= dict.fromkeys(settled, patch.cause)
                names = ", ".join(runs[one].id for one in settled)
                self.history.append(f"{names} ({patch.cause}): {patch.change}")
                self.lessons.append(f"{patch.cause.capitalize()}, {patch.edit}: {patch.change}")
                self.checker, self.wrong = patch.checker, wrong
                return None
        return refusals[0]

    def _give_up(self, at: int) -> None:
        run, judgment = self._archive.runs[at], self.wrong[at]
        if self.checker.reads == "state" and (checks := unstated(run, judgment)):
            self._reword(at, f"{run.task} It counts as done only if {' and '.join(checks)}.")
        elif judgment.status == "abstain":
            self._leave(at, "endpoint missing", "its task has no checks. Write some.")
        elif judgment.verdict == "pass":
            self._leave(at, "false success", self._why[at])
        else:
            fired = "".join(f"`{excerpt(f.detector)}`: {f.on}; " for f in judgment.fired[:1])
            is_missing = "NameError" in fired and self.checker.reads == "state"
            cause: Cause = "endpoint missing" if is_missing else "checker wrong"
            self._leave(at, cause, (fired or f"{judgment.note}; ") + self._why[at])

    def _reword(self, at: int, wording: str) -> str | None:
        task = self._archive.runs[at].task
        if not wording or self.checker.checks_for(wording) or not self.checker.checks_for(task):
            return "it gives no new wording for a task that has checks"
        wording = self.wording.setdefault(task, wording)
        self._leave(at, "task ambiguous", f"its task could read “{wording}”")
        return None

    def _leave(self, at: int, cause: Cause, why: str) -> None:
        self._causes[at], self._why[at] = cause, why
