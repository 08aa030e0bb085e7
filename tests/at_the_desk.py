"""Labelling made-up rows as the page does, five at a time."""

from contextlib import contextmanager, nullcontext

from gaugeblock.core.progress import silent
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.workspace import workspace
from gaugeblock.store.draws import Answer


@contextmanager
def desk_of(project, need="dev", **options):
    with workspace(project.path, project.name, silent, "read", {}) as space:
        yield Desk(space, nullcontext, need, **options)


def label(desk, rows, count, note=""):
    """The rows that were asked for."""
    by_id, asked = {row["id"]: row for row in rows}, []
    while len(asked) < count and (cases := desk.cases(5)):
        desk.answer([Answer(c.key, "Ana", "given", by_id[c.id]["label"], note) for c in cases])
        asked += [by_id[case.id] for case in cases]
    return asked
