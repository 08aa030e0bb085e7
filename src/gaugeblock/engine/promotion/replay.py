"""The test of a change to a checker: every stored run is judged again, and none may break."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.decisions import Evidence, Step
from gaugeblock.core.wording import plural
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.promotion.opening import Gate
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Checker
from gaugeblock.search.checkers.limits import BLIND, blinded, dropped
from gaugeblock.search.checkers.mutants import mutants
from gaugeblock.store.vault import Stored

_ORACLE = (
    "The added tests take the reference solution's word on arguments that a task may not allow, so "
    "expect them to reject some right solutions, above all on tasks with no labels. To mend that, "
    "`add` those again with the label pass, and `evolve --from` the suite that you began with."
)
_SEALED = (
    "A search sees no sealed task, so repairs none of its own checks. To open one, `reveal` a run "
    "of it; to seal none, give a new project's rows the `split` dev."
)


class _Tally(NamedTuple):
    labelled: int
    fixed: list[str]
    broken: list[str]
    caught: list[Row]
    """Unlabelled runs that passed before, and now fail."""
    passed: list[Row]
    changed: int
    is_blinded: bool


def replay(space: Workspace, contest: Contest) -> Finding:
    new, old = (side.rule for side in contest.sides)
    assert isinstance(new, Checker) and isinstance(old, Checker)
    sample = Sample.whole(space)
    solved = _references(sample.rows) if new.reads == "code" else []
    runs, oracle = _tally(contest, sample), _tally(contest, _of(space, solved))
    reasons = [
        f"Replayed on {plural(runs.labelled, 'run')} with a verdict: it settles "
        f"{plural(len(runs.fixed), 'disagreement')}, and breaks {len(runs.broken)}."
    ] * bool(runs.labelled)
    # Where no reference passes the tests, failing more solutions shows nothing.
    vouched = {row.case.input for row in oracle.passed}
    caught = stored = [row for row in runs.caught if row.case.input in vouched]
    if solved:
        what = "stored solution"
        if not caught and not runs.fixed:
            what, caught = "mutant", _tally(contest, _of(space, _mutated(oracle.passed))).caught
        reasons.append(
            f"It fails {plural(len(caught), what)} that {contest.rival_name} passed, and "
            f"{len(oracle.broken)} of {plural(len(solved), 'reference solution')}."
        )
    evidence: Evidence = "development" if runs.labelled else "outcome" if solved else "internal"
    found = Finding("promoted", evidence, reasons, caveats=(_doubt(stored),) * bool(solved))
    advice = (Step(f"gaugeblock show {contest.rival_name} {contest.frozen.candidate}", "compare"),)
    if (broken := ", ".join([*runs.broken, *oracle.broken][:5])) or runs.is_blinded:
        reason = f"It breaks what was right: {broken}." if broken else f"{BLIND.capitalize()}."
        return found._replace(decision="kept", reasons=[reason, *reasons], next=advice)
    if contest.is_revision:
        return found
    if doubt := dropped(old, new) or _was_replaced(space, contest):
        reasons.insert(0, f"Replay cannot vouch for it: {doubt}.")
        return found._replace(decision="needs_approval")
    found = found if runs.fixed or oracle.fixed or caught else found._replace(decision="kept")
    found = _with_sealed(space, contest, found)
    return found._replace(next=advice) if found.decision == "kept" else found


def _doubt(caught: Sequence[Row]) -> str:
    some = ", ".join(row.id for row in caught[:5])
    return f"{_ORACLE} Begin by reading {some}, which they fail." if some else _ORACLE


def _with_sealed(space: Workspace, contest: Contest, found: Finding) -> Finding:
    """Sealed runs are stored runs too. Their labels are read only if a verdict on one moves."""
    if not (rows := space.vault.gate_rows()):
        return found
    found = found._replace(caveats=(*found.caveats, _SEALED))
    if not (changed := _tally(contest, _of(space, rows)).changed):
        same = f"It changes the verdict on none of {plural(len(rows), 'sealed run')}."
        return found._replace(reasons=[*found.reasons, same])
    gate = Gate(space, contest)
    opening = (gate.last_opening() or [None])[0] or gate.open()
    if isinstance(opening, Finding):
        doubt = f"It changes {plural(changed, 'sealed verdict')}. {opening.reasons[0]}"
        return found._replace(decision="needs_approval", reasons=[doubt, *found.reasons])
    ruled = gate.rule(opening)
    opened = [one for one in space.vault.gate_cases(opening.seq) if one.row.label is not None]
    sealed = _tally(contest, Sample(space, opened))
    told = f"Of the sealed runs, it settles {len(sealed.fixed)} and breaks {len(sealed.broken)}."
    reasons = [*found.reasons, told, *ruled.reasons[:2]]
    if not sealed.broken and (unread := changed - sealed.changed) > 0:
        doubt = f"It changes {plural(unread, 'sealed verdict')} that this opening does not cover."
        return ruled._replace(decision="needs_approval", reasons=[doubt, *reasons])
    if sealed.broken or ruled.decision == "promoted":
        return ruled._replace(decision="kept" if sealed.broken else "promoted", reasons=reasons)
    # Too few to prove a gain on other tasks, so the evidence stays that of the replay.
    return found._replace(
        decision="promoted" if sealed.fixed else found.decision,
        reasons=reasons,
        opening=ruled.opening,
        test=ruled.test,
    )


def _tally(contest: Contest, sample: Sample) -> _Tally:
    new, old = (sample.verdicts(contest.standard.with_rule(side.rule)) for side in contest.sides)
    moved = [(row, a, b) for row, a, b in zip(sample.rows, old, new, strict=True) if a != b]
    return _Tally(
        labelled=sum(row.label is not None and contest.counts(row) for row in sample.rows),
        fixed=[row.id for row, _, now in moved if now and now == row.label],
        broken=[row.id for row, was, _ in moved if was and was == row.label],
        caught=[row for row, was, now in moved if (row.label, was, now) == (None, "pass", "fail")],
        passed=[row for row, now in zip(sample.rows, new, strict=True) if now == "pass"],
        changed=len(moved),
        is_blinded=blinded((row.label, was, now) for row, was, now in moved),
    )


def _of(space: Workspace, rows: Sequence[Row]) -> Sample:
    return Sample(space, [Stored(row.id, row) for row in rows])


def _references(rows: Sequence[Row]) -> list[Row]:
    holders = {row.case.input: row for row in rows if "reference" in row.case.columns}
    return [
        replace(_giving(row, str(row.case.columns["reference"])), label="pass")
        for row in holders.values()
    ]


def _mutated(solved: Sequence[Row]) -> list[Row]:
    return [_giving(row, code) for row in solved for code in mutants(row.case.output)]


def _giving(row: Row, code: str) -> Row:
    return Row(replace(row.case, outputs=(code,)), f"the reference for {row.task}", row.task)


def _was_replaced(space: Workspace, contest: Contest) -> str | None:
    earlier = [entry.event.outcome.candidate for entry in space.history.promotions]
    return (
        "it was current before, and was replaced" if contest.frozen.candidate in earlier else None
    )
