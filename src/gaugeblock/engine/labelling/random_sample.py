"""Cases drawn so that every row is as likely as any other."""

from functools import partial
from statistics import fmean

from gaugeblock.core.cases import Need
from gaugeblock.core.hashing import uniform
from gaugeblock.engine.labelling.pool import fresh_tasks, record_draw
from gaugeblock.engine.workspace import Workspace


def draw(space: Workspace, need: Need, count: int) -> None:
    """A task of the usual size gives one case, since a second would say less than another task."""
    sizes = fresh_tasks(space, need)
    usual = fmean(space.vault.task_sizes().values()) if sizes else 1
    chosen: dict[str, list[str]] = {}
    for task, size in sizes.items():
        if count <= 0:
            break
        keys = sorted((c.key for c in space.vault.outputs([task])), key=partial(uniform, task))
        chosen[task] = keys[: int(size / usual + uniform("task", task))]
        count -= len(chosen[task])
    record_draw(space, need, chosen)
