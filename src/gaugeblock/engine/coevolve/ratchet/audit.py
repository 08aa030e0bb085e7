"""The Double Ratchet's final audit: its test outputs against those made with no skill."""

from collections.abc import Sequence

from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.coevolve.config import located
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.engine.final_audit.auditor import appoint
from gaugeblock.engine.final_audit.matches import matched
from gaugeblock.engine.final_audit.report import FinalAudit, final_audit
from gaugeblock.tables import Table


class Audit:
    def __init__(self, run: Run, slot: Slot | None, problems: Sequence[Problem]) -> None:
        """An auditor that cannot serve is refused now, before the loops spend anything."""
        self._run, self._slot = run, slot
        self._problems = {problem.id: problem for problem in problems}
        self._auditor = located(run.config.skills.auditor, run.base)
        self._space = run.space.named(slot.name if slot else "")
        # The first model that is named plays every other part, so the last one audits.
        self._space.judges = run.space.judges[::-1]
        self._hash = None
        if self._auditor or self._space.judges:
            blank = self._table("the test tasks", [""] * len(problems))
            named = appoint(self._space, self._auditor, matched(blank, blank)[0], {})
            self._hash = named.criterion.hash

    def __call__(self, baseline: Sequence[str], evolved: Sequence[str]) -> FinalAudit | None:
        """Its rows are in the order of the tasks."""
        if not self._hash:
            return None
        tables = [self._table("the baseline", baseline), self._table("the evolved", evolved)]
        why = f"the end of run {self._run.id}"
        return self._run.journal.once(
            f"audit {self._hash}",
            FinalAudit,
            lambda: replace(
                final_audit(self._space, tables, self._auditor, why, self._grade), cost=None
            ),
        )

    def _table(self, name: str, outputs: Sequence[str]) -> Table:
        cases = map(Problem.case, self._problems.values(), outputs)
        return Table(name, list(map(Row, cases, self._problems, self._problems)), None)

    def _grade(self, rows: Sequence[Row]) -> list[Judgment]:
        assert self._slot
        return self._slot.grade([(self._problems[row.task], row.case.output) for row in rows])
