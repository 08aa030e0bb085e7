"""Did the system move, or the ruler?"""

from collections.abc import Iterator, Sequence
from os import PathLike

import numpy as np
from msgspec.structs import asdict

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Row, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.compare import conditions, wording
from gaugeblock.engine.compare.crossing import cross, layers
from gaugeblock.engine.compare.history import Stretch, history
from gaugeblock.engine.compare.joining import Joined
from gaugeblock.engine.compare.marks import Crossed, Marks, Positions, coded
from gaugeblock.engine.compare.results import (
    Check,
    Crossing,
    Disagreement,
    Identical,
    Layer,
    Pair,
    RulerInfo,
)
from gaugeblock.engine.compare.rulers import (
    Ruler,
    aged,
    as_two_judges,
    choose,
    differences,
    drift,
    mark_declared,
    mark_files,
    offering_own_columns,
)
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.objective import Labels
from gaugeblock.tables import Table, write_records


class Comparison(Crossing, Result, frozen=True, kw_only=True):
    summary: str
    headline: str
    """The summary's opening words, which are a whole statement."""
    rulers: list[RulerInfo]
    """The old and the new, or the only one."""
    changed: list[str]
    """The parts in which the criteria differ."""
    differences: list[str]
    """What two logs say differs between their judges."""
    identical: Identical | None
    """None if no output is the same in both files."""
    unjoined: Pair | None
    """Each side under its own ruler over all its tasks, if some were dropped from the table."""
    layers: dict[str, Layer]
    """The project's declared cases."""
    disagreements: int
    labels_back: dict[str, int]
    """On how many disagreements an open label agrees with the `old` ruler, and with the `new`."""
    history: list[Stretch]
    checks: list[Check]
    failed: list[str]
    """The `fail_on` conditions that hold, or cannot be decided."""
    unproven: list[str]
    cost: Cost | None
    next: list[Step]
    rows: list[Disagreement]

    def on_the_rulers(self, detail: Sequence[str]) -> Iterator[str]:
        """How the two differ, with `detail` below the parts that do."""
        if self.changed:
            yield f"They differ in their {' and '.join(self.changed)}."
        yield from detail
        if (bridge := self.bridge) and not self.incomparable:
            judged = plural(bridge.judged, "output")
            yield f"They disagree on {bridge.disagreements:,} of the {judged} that both judged."
            if bridge.ruler and not self.ruler:
                scores = f"{bridge.score.old:.3f} → {bridge.score.new:.3f}"
                yield f"On those outputs the score goes {scores}: {bridge.ruler:+.3f}."
        if twins := self.identical:
            same = plural(twins.outputs, "identical output")
            yield f"Of {same} in the two files, {twins.differing:,} got different verdicts."
        if backs := self.labels_back:
            yield (
                f"Where they disagree, open labels side with the old on {backs['old']:,} "
                f"and the new on {backs['new']:,}."
            )
        for ruler in self.rulers:
            if ruler.objective is not None:
                yield f"Against the labels, {ruler.name}'s own objective is {ruler.objective:.3f}."


def compare(
    space: Workspace,
    tables: Sequence[Table],
    criteria: Sequence[naming.Reference] = (),
    fail_on: Sequence[str] = (),
    output: str | PathLike[str] | None = None,
) -> Comparison:
    asked = [conditions.parse(c) for c in ([fail_on] if isinstance(fail_on, str) else fail_on)]
    joined = Joined(space, tables)
    with offering_own_columns(joined, is_current=bool(space.history.current and not criteria)):
        old, new = choose(space, joined, [criteria] if isinstance(criteria, str) else criteria)
        rulers = chosen = [old] if old is new else [old, new]
        marks = [mark_files(space, ruler, joined) for ruler in rulers]
    drifted = drift(old, marks[0], joined) if old is new and not joined.is_unchanged else ""
    if drifted and not criteria:
        return compare(space, as_two_judges(tables, old, drifted), criteria, fail_on, output)
    identical = joined.identical(Crossed(joined.tasks, marks[0], marks[-1]))
    if joined.is_unchanged and (old is not new or not joined.judges_twins_alike(marks[0])):
        # With the same outputs, any difference between the files is one between two rulers.
        rulers = list(aged(old, new)) if old is new else rulers
        marks = [joined.lent(marks[0], 0), joined.lent(marks[-1], 1)]
    crossed = Crossed(joined.tasks, marks[0], marks[-1], joined.is_unchanged)
    sides = [crossed.system(*side) for side in joined.sides.items()]
    outputs = joined.bridged(crossed)
    entrants = joined.entrants() if joined.is_many else {}
    ranked = [outputs.crossed.system(*one) for one in entrants.items()] or sides
    found = cross(sides, ranked, outputs)

    differing = outputs.rows[outputs.crossed.differing[outputs.rows]]
    rows = []
    for name, part in zip(joined.sides if len(tables) == 2 else [""], joined.parts, strict=True):
        at = differing[(part[0] <= differing) & (differing <= part[-1])]
        rows += _disagreements(outputs.crossed, joined.rows, at, joined.open_labels(at), name)
    backs = {} if old.is_labels or new.is_labels else _labels_back(rows)
    declared, declared_rows = _declared(space, chosen, joined)
    rows += declared_rows
    if output is not None and not space.is_dry_run:
        write_records(output, map(asdict, rows))

    changed = new.criterion.changed_parts(old.criterion) or ["rule"] * (old is not new)
    checks = [condition.check(found, sides or [outputs], ranked) for condition in asked]
    told = wording.Account(
        found, joined, rulers, crossed, changed, declared.get("bridge"), drifted, identical
    )
    headline, evidence = told.answer()
    return Comparison(
        **asdict(found),
        summary=f"{headline}: {evidence}.",
        headline=headline,
        rulers=[
            RulerInfo(ruler.name, ruler.hash, its.kind, _objective(joined, its, changed))
            for ruler, its in zip(rulers, marks, strict=True)
        ],
        changed=changed,
        differences=list(differences(old, new)),
        identical=identical,
        unjoined=Pair(sides[0].score(0), sides[-1].score(1)) if told.is_partial else None,
        layers=declared,
        disagreements=len(differing),
        labels_back=backs,
        history=history(space),
        checks=checks,
        failed=[check.condition for check in checks if check.holds is not False],
        unproven=list(told.unproven(len(entrants), has_labels=bool(backs))),
        cost=space.spent,
        next=list(told.steps(criteria, wants_rows=bool(rows) and output is None)),
        rows=rows,
    )


def _disagreements(
    crossed: Crossed,
    rows: Sequence[Row],
    at: Positions,
    labels: Sequence[Verdict | None],
    file: str = "",
    layer: str = "",
) -> list[Disagreement]:
    old, new = crossed.rulers
    is_paired = old.kind == "pairwise"
    said = zip(old.verdicts(at), new.verdicts(at), old.reasons[at], new.reasons[at], strict=True)
    return [
        Disagreement(
            row.id,
            row.task,
            row.system or file,
            layer,
            row.case.input,
            row.case.outputs[0],
            row.case.outputs[1] if is_paired else None,
            *verdicts,
            label,
        )
        for row, verdicts, label in zip(
            map(rows.__getitem__, at.tolist()), said, labels, strict=True
        )
    ]


def _labels_back(rows: Sequence[Disagreement]) -> dict[str, int]:
    labelled = [row for row in rows if row.label is not None]
    backs = {
        "old": sum(row.old == row.label for row in labelled),
        "new": sum(row.new == row.label for row in labelled),
    }
    return backs if any(backs.values()) else {}


def _declared(
    space: Workspace, rulers: Sequence[Ruler], joined: Joined
) -> tuple[dict[str, Layer], list[Disagreement]]:
    if not space.vault.layer_counts():
        return {}, []
    stored = space.vault.open_cases(0)
    # The other outputs for their tasks matter only to a rule that consults them.
    consults = any(ruler.criterion.rule.needs.peers for ruler in rulers)
    tasks = {case.row.task for case in stored if case.layer and consults}
    stored = [case for case in stored if case.layer or case.row.task in tasks]
    rows, names = [case.row for case in stored], [case.layer for case in stored]
    marks = [mark_declared(space, ruler, joined, rows) for ruler in rulers]
    crossed = Crossed(coded(row.task for row in rows)[0], marks[0], marks[-1])
    found = {name: one for name, one in layers(crossed, rows, names).items() if one.cases}
    differing = []
    for name in found:
        at = np.flatnonzero(crossed.differing & [one == name for one in names])
        differing += _disagreements(crossed, rows, at, [rows[one].label for one in at], "", name)
    return found, differing


def _objective(joined: Joined, marks: Marks, changed: Sequence[str]) -> float | None:
    """A cost of errors moves no verdict. It shows only against labels."""
    if "aggregation" not in changed or marks.kind not in {table.kind for table in joined.tables}:
        return None
    judged = np.flatnonzero(marks.ok)
    labels = joined.open_labels(judged)
    at = judged[[label is not None for label in labels]]
    known = [label for label in labels if label is not None]
    anchor = Labels(marks.kind, known, at.tolist(), marks.criterion.aggregation.miss_cost)
    return anchor.score(marks.verdicts(at)).estimate if anchor.vary else None
