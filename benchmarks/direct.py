"""Calling a method without a project, to look inside its search."""

from gaugeblock.core.progress import silent
from gaugeblock.rules import Standard
from gaugeblock.search.development import Development
from gaugeblock.store.runs import CachedRunner
from gaugeblock.tables import read_table


def development(rows, cache=None):
    table = read_table(rows)
    cases, tasks = [row.case for row in table.rows], [row.task for row in table.rows]
    batch = Standard().frame(cases, tasks, CachedRunner(cache, silent)).batch
    return Development(table.kind, batch, [row.label for row in table.rows])
