"""Checker repair, after OpenComputer (arXiv 2605.19769).

Runs and their reference verdicts stay frozen, and only the checker is run again. Where it tests
code and the tasks have a reference solution, that solution is a further oracle.
"""

from msgspec.structs import replace

from gaugeblock.core.wording import plural
from gaugeblock.rules import Checker
from gaugeblock.search.checkers.archive import Archive, references_in
from gaugeblock.search.checkers.repair import Repair
from gaugeblock.search.checkers.strengthen import strengthened
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer, Start

ROUNDS = 4


class OpenComputer(Proposer):
    needs_model = False
    anchor = "references"
    start = Start(Checker, "repairs a checker", "checker.py")

    def effort(self, data: Development, brief: Brief) -> Effort:
        checker = brief.start
        assert isinstance(checker, Checker)
        suites = len(references_in(data)) if checker.reads == "code" else 0
        return Effort(proposals=suites + ROUNDS * len(Archive(data, checker).wrong(checker)))

    def __call__(self, data: Development, brief: Brief) -> Proposal:
        checker = brief.start
        assert isinstance(checker, Checker)
        archive, left = Archive(data, checker), list[str]()
        if checker.reads == "code":
            checker, left = strengthened(checker, data, archive, brief)
        repair = Repair(checker, archive, brief, data.lessons)
        for turn in range(ROUNDS):
            due, before = repair.open, (repair.checker, set(repair.lessons))
            for done, at in enumerate(due, 1):
                repair.settle(at, sample=ROUNDS * brief.seed + turn)
                brief.progress(f"Round {turn + 1}", done, len(due))
            if before == (repair.checker, set(repair.lessons)):
                break
        if causes := repair.causes:
            counts = ", ".join(f"{count} {cause}" for cause, count in causes.most_common())
            brief.note(f"The search classed {plural(causes.total(), 'disagreement')}: {counts}.")
        left = [*repair.left, *left]
        history = [*repair.history, f"Tried {repair.tried} edits.", *(f"Left: {x}" for x in left)]
        lessons = tuple(one for one in dict.fromkeys(repair.lessons) if one not in data.lessons)
        proposal = Proposal(repair.checker, 1.0, history, left=tuple(left), lessons=lessons)
        return replace(proposal, revision=_reworded(repair, data))


def _reworded(repair: Repair, data: Development) -> Proposal | None:
    if not repair.wording:
        return None
    checker, tasks = repair.checker, data.standard.tasks
    checks = {new: checker.checks_for(old) for old, new in repair.wording.items()}
    standard = replace(data.standard, tasks=replace(tasks, wording=tasks.wording | repair.wording))
    history = [f"“{old}” becomes “{new}”" for old, new in repair.wording.items()]
    return Proposal(checker.with_checks(checks), 1.0, history, standard)
