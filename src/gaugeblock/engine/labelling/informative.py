"""The development cases whose labels would teach a search the most."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from gaugeblock import sandbox
from gaugeblock.core.cases import Kind, first_tasks
from gaugeblock.core.hashing import digest, uniform
from gaugeblock.engine import naming
from gaugeblock.engine.labelling.pool import fresh_tasks, record_draw
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion, Standard
from gaugeblock.rules.dimensions import read
from gaugeblock.search.choice import Chooser
from gaugeblock.search.development import Brief, Development, Roles
from gaugeblock.search.values.doubt import Narrower
from gaugeblock.store.vault import Stored

_MOST_OF_THE_POOL = 0.45
_TASKS_A_CASE = 2


class Breadth(NamedTuple):
    rows_a_case: int
    """To choose each case from."""
    rows_a_task: int
    cases: int
    """That the first reading provides for."""
    labelled: int
    """Rows of other development tasks to learn from."""


_FREELY, _WITH_A_MODEL = Breadth(6, 16, 100, 1500), Breadth(3, 2, 30, 60)


class Informative:
    """Reads ahead on the first draw, so that no one waits for the later ones."""

    def __init__(self, space: Workspace, kind: Kind) -> None:
        self._space, self._kind = space, kind
        self._breadth = _WITH_A_MODEL if space.judges else _FREELY
        self._provides_for = 0
        self._tasks: set[str] = set()
        self._cases: list[Stored] = []
        self._chooser: Chooser | Narrower | None = None

    def draw(self, count: int) -> None:
        space, needs = self._space, self._space.draws.needs()
        sizes, asked = space.vault.task_sizes(), space.draws.asked()
        taken = {task: sizes[task] for task, need in needs.items() if need == "dev"}
        pool = taken | fresh_tasks(space, "dev")
        done = {*asked, *space.vault.labelled_keys()}
        wanted = count + list(asked.values()).count("dev")
        while True:
            stretch = taken | self._stretch(pool, wanted)
            if wanted > self._provides_for or stretch.keys() - self._tasks:
                self._provides_for = max(2 * wanted, self._breadth.cases)
                self._read(taken | self._stretch(pool, self._provides_for), done)
            cases = enumerate(self._cases)
            among = [at for at, c in cases if c.row.task in stretch and c.key not in done]
            # Cases may be out of scope, or labelled by a file.
            if len(among) >= count or wanted >= sum(pool.values()):
                break
            wanted *= 2
        chosen: dict[str, list[str]] = {task: [] for task in stretch if task not in taken}
        for key, row, _ in islice(self._best(asked, among), count):
            chosen.setdefault(row.task, []).append(key)
        if any(chosen.values()):
            record_draw(space, "dev", chosen)

    def _stretch(self, pool: Mapping[str, int], cases: int) -> dict[str, int]:
        """The first tasks of the pool: under half of it, unless they hold too few cases."""
        breadth = self._breadth
        read = {task: min(size, breadth.rows_a_task) for task, size in pool.items()}
        wide = max(len(first_tasks(pool, read, cases * breadth.rows_a_case)), cases * _TASKS_A_CASE)
        least = len(first_tasks(pool, pool, cases))
        return dict(islice(pool.items(), max(least, min(wide, int(_MOST_OF_THE_POOL * len(pool))))))

    def _best(self, asked: Collection[str], among: list[int]) -> Iterator[Stored]:
        if self._chooser and among:
            keys = [case.key for case in self._cases]
            labels = self._space.vault.open_labels(keys)
            pending = [at for at, key in enumerate(keys) if key in asked]
            among = sorted(among, key=lambda at: uniform(keys[at]))
            found = self._chooser.choices([labels.get(key) for key in keys], pending, among)
            yield from (self._cases[at] for at in found)

    def _read(self, stretch: Mapping[str, int], done: Collection[str]) -> None:
        """Its cases and the labelled ones, as a search would see them."""
        space, breadth = self._space, self._breadth
        by_task: dict[str, list[Stored]] = defaultdict(list)
        others = (case for case in space.vault.open_cases(0) if case.row.task not in stretch)
        for case in (*others, *space.vault.outputs(stretch)):
            by_task[case.row.task].append(case)
        each = _rows_a_task(stretch.values(), breadth.rows_a_task, self._provides_for)
        for task, cases in by_task.items():
            by_task[task] = _some(cases, each, done)
        sizes = {task: len(cases) for task, cases in by_task.items()}
        labelled = first_tasks(sorted(sizes.keys() - stretch, key=digest), sizes, breadth.labelled)
        stored = [case for task in (*labelled, *stretch) for case in by_task[task]]
        weighing = _weighing(space)
        standard, brief = (weighing, Brief()) if weighing else _terms(space)
        _, inside, batch = Sample(space, stored).frame(standard)
        self._tasks, self._cases = set(stretch), [stored[at] for at in inside]
        can_execute = "execute" in standard.scope.permissions and not sandbox.unavailable_reason()
        labels = [case.row.label for case in self._cases]
        data = Development(self._kind, batch, labels, standard=standard, can_execute=can_execute)
        if weighing and inside:
            self._chooser = Narrower(data, read(weighing.rule, batch), weighing.aggregation)
        else:
            self._chooser = Chooser(data, brief) if inside else None


def _rows_a_task(sizes: Collection[int], usual: int, wanted: int) -> int:
    """More than usual, where a few large tasks have to give all the cases."""
    while usual < max(sizes, default=0) and sum(min(size, usual) for size in sizes) < wanted:
        usual *= 2
    return usual


def _some(cases: list[Stored], most: int, done: Collection[str]) -> list[Stored]:
    """Up to `most` that have been asked for or labelled, and as many others."""
    shuffled = sorted(cases, key=lambda case: uniform(case.key))
    parts = ([c.key for c in shuffled if (c.key in done) == is_done] for is_done in (True, False))
    kept = {key for part in parts for key in part[:most]}
    return [case for case in cases if case.key in kept]


def _weighing(space: Workspace) -> Criterion | None:
    """The latest candidate that waits, or else the current version, if it has weights to narrow."""
    latest = [space.history.current, *space.history.waiting][-1]
    criterion = naming.resolve(space, latest).criterion if latest else None
    if criterion and criterion.aggregation.weights:
        return criterion if space.judges or not criterion.rule.needs.models else None
    return None


def _terms(space: Workspace) -> tuple[Standard, Brief]:
    """Those of the next search, as far as they are known."""
    current, judges = naming.current(space), space.judges
    brief = Brief(progress=space.progress)
    if judges:
        current = current and naming.with_judges(space, current)
        brief = replace(brief, cast=Roles(tuple(judges), judges[0], judges[0]))
    if not current:
        return Standard(), brief
    return current.criterion.granting(current.criterion.rule), replace(
        brief, start=current.criterion.rule
    )
