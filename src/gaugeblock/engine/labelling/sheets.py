"""Cases written out for labelling elsewhere."""

import shlex
from math import ceil, floor
from pathlib import Path

from msgspec.structs import replace

from gaugeblock import tables
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling import replies, returns
from gaugeblock.engine.labelling.desk import Asked, Desk
from gaugeblock.engine.labelling.matching import texts_of, ticket
from gaugeblock.engine.labelling.report import USES, Labelling, report
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Added, Answered
from gaugeblock.tables import form, workbook
from gaugeblock.tables.cells import as_text
from gaugeblock.tables.labels import CHOICES, UNSURE
from gaugeblock.tables.marks import KEY
from gaugeblock.tables.writing import check_replaceable

_USUAL_COUNT = 20
# A test may end long before its estimate, and the tasks that a sheet went through are used up.
_MOST_UNASKED = 60
_MOST_CHOICES = 11
_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".xlsx")
_OPTIONAL = ("context", "reference", "database", "labeller")


def check(space: Workspace, path: Path) -> None:
    """Refuse before anything is drawn. Only a sheet with nothing left to add is written over."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise InputError(
            f"Cases cannot be written to {path}.", "Name a .jsonl, .csv or .xlsx file."
        )
    check_replaceable(path)
    if not path.exists() or not path.stat().st_size:
        return
    sheet = _as_sheet(space, path)
    if sheet is None:
        raise InputError(
            f"{path} exists, and holds more than an exported sheet and its answers.",
            "Export to another name.",
        )
    said = space.draws.answers()
    given = (replies.as_answer(reply, "") for reply in sheet.replies)
    if unadded := sum(not replies.is_in(one, said.get(one.key, [])) for one in given):
        raise InputError(
            f"{path} has {plural(unadded, 'answer')} that the project does not have yet.",
            f"Run `{_adding(path)}` first, or export to another name.",
        )


def _as_sheet(space: Workspace, path: Path) -> tables.Table | None:
    try:
        table = tables.read_table(path, kind=space.history.kind, answers=True)
        sheet, marks = returns.sort_out(space, table), table.marks
    except InputError:
        return None
    gave_cases = any(e.source == path.name and e.cases for _, _, e in space.ledger.of(Added))
    is_ours = marks and not marks.has_other_columns and (KEY in marks or not gave_cases)
    is_whole = marks and len(sheet.replies) == len(marks) and not workbook.has_several_sheets(path)
    return sheet if is_ours and is_whole else None


def export(desk: Desk, path: Path, count: int | None, by: str) -> Labelling:
    cases = desk.cases(count or min(desk.standing().more_labels or _USUAL_COUNT, _MOST_UNASKED))
    if not cases:
        result = report(desk)
        why = "the test is over" if desk.decision else "no task is left to draw a case from"
        return replace(result, summary=f"Nothing was exported: {why}. {result.summary}")
    records, notes = _records(cases, by), []
    if path.suffix.lower() == ".xlsx":
        form.write_form(path, records, [*_choices(desk), UNSURE], desk.kind != "graded")
        if cut := sum(form.is_too_long(text) for one in records for text in one.values()):
            notes.append(f"Excel cannot hold {plural(cut, 'cell')} whole; a .jsonl file can.")
    else:
        tables.write_records(path, records)
    if desk.kind == "graded" and not desk.space.history.kind:
        # Or else a first sheet with only the grades 0 and 1 would be read as fails and passes.
        with desk.lock():
            desk.space.record(Answered(desk.space.user, "graded", 0))
    if count and len(cases) < count:
        notes.append("No more are left to draw. For more, add unlabelled outputs on new tasks.")
    result = report(desk)
    use = f"to test {desk.candidate}" if desk.need == "gate" else f"to label {USES[desk.need][0]}"
    return replace(
        result,
        summary=f"Wrote {plural(len(cases), 'case')} to {path}, {use}. "
        f"Fill in `label` from the top, with {_wanted(desk)} or “{UNSURE}”.",
        exported=len(cases),
        challenge=None,
        notes=[*notes, *result.notes],
        next=[Step(_adding(path), "take the labels back; --by NAME says who gave them")],
    )


def _records(cases: list[Asked], by: str) -> list[dict[str, str]]:
    records = [
        {"id": one.id, **texts_of(one.case)}
        | {"reference": as_text(one.case.columns.get("reference")), "database": one.case.database}
        | {"label": "", "note": "", "labeller": by.strip(), KEY: ticket(one.key)}
        for one in cases
    ]
    unused = {name for name in _OPTIONAL if not any(record[name] for record in records)}
    return [{name: one[name] for name in one if name not in unused} for one in records]


def _choices(desk: Desk) -> list[str]:
    if not desk.scale:
        return list(CHOICES[desk.kind])
    whole = range(ceil(desk.scale[0]), floor(desk.scale[1]) + 1)
    return [str(grade) for grade in whole] if len(whole) <= _MOST_CHOICES else []


def _wanted(desk: Desk) -> str:
    return (
        "a grade from {:g} to {:g}".format(*desk.scale) if desk.scale else ", ".join(_choices(desk))
    )


def _adding(path: Path) -> str:
    return f"gaugeblock add {shlex.quote(str(path))}"
