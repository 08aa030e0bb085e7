"""Cases written out for labelling elsewhere."""

from pathlib import Path

from msgspec.structs import replace

from gaugeblock import tables
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.labelling.report import Labelling, report
from gaugeblock.tables.names import PAIR


def export(desk: Desk, path: Path, count: int | None) -> Labelling:
    tables.check_writable(path)
    records = [
        {"id": one.id, "input": one.case.input}
        | dict(zip(PAIR if desk.kind == "pairwise" else ["output"], one.case.outputs, strict=True))
        | {"label": "", "note": ""}
        for one in desk.cases(count or 20)
    ]
    tables.write_records(path, records)
    return replace(report(desk), exported=len(records))
