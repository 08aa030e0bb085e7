"""Judging some cases again, edited or as they were."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from gaugeblock.core.asking import Ask, repeated
from gaugeblock.core.cases import JUDGE_PREFIX, Case
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.verdicts import worth
from gaugeblock.rules.base import BaseRule
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.column import Column
from gaugeblock.rules.criterion import Criterion
from gaugeblock.rules.edits import Edit, applied
from gaugeblock.rules.metrics import Metric
from gaugeblock.rules.panel import Panel, Rule
from gaugeblock.rules.scores import Scores

T = TypeVar("T")

FEWEST_CASES = 5
"""On fewer, an edit shows nothing."""
_TRIES_FOR_EACH_CASE = 10
_GRADE_FLIP = 0.1


class Change(NamedTuple):
    """The case at a position, with one side edited."""

    at: int
    side: int
    edited: Case
    control: Case
    """What it is compared with."""


def recorded_parts(rule: Rule) -> list[str]:
    """The columns of verdicts that it reads, which no edit can reach."""
    if isinstance(rule, Panel):
        return list(dict.fromkeys(part for one in rule.of for part in recorded_parts(one)))
    named = [
        column
        for detector in rule.detectors()
        if detector.check.startswith("recorded.")
        for column in detector.settings.get("weights") or [detector.settings["column"]]
    ]
    is_column = isinstance(rule, Column | Scores)
    return [c for c in rule.needs.columns if is_column or c in named or c.startswith(JUDGE_PREFIX)]


def reads_text(rule: Rule) -> bool:
    if isinstance(rule, Panel):
        return any(map(reads_text, rule.of))
    if isinstance(rule, Metric):
        return any(not d.check.startswith("recorded.") for d in rule.expression.detectors())
    return not isinstance(rule, Column | Scores)


class Retrial:
    """A rule and its cases, from which samples are drawn, one case to a task."""

    def __init__(self, criterion: Criterion, batch: Batch, seed: int = 0) -> None:
        self.criterion, self.rule, self.batch, self._seed = criterion, criterion.rule, batch, seed
        needs = self.rule.needs
        self.size = 40 if needs.models else 60 if needs.execution else 200
        self._judged: dict[tuple[int, str], Judgment] = {}

    @cached_property
    def pools(self) -> list[list[int]]:
        """The positions of each task's cases, with the tasks in a seeded order."""
        by_task: dict[Hashable, list[int]] = defaultdict(list)
        for at, task in enumerate(self.batch.tasks):
            by_task[task].append(at)
        return sorted(by_task.values(), key=lambda pool: self._lot(pool[0]))

    def _lot(self, at: int) -> int:
        """By content, so that other cases coming or going leave the stored replies of use."""
        case = self.batch.cases[at]
        return int(digest(self._seed, case.input, case.outputs)[:12], 16)

    def draw(
        self,
        make: Callable[[int], T | None],
        among: Callable[[int], bool] = lambda at: True,
        samples: int = 1,
    ) -> list[T]:
        """What can be made of one case from each task, up to the size of so many samples."""
        size = samples * self.size

        def made() -> Iterator[T]:
            pools = filter(None, ([at for at in pool if among(at)] for pool in self.pools))
            for pool in islice(pools, _TRIES_FOR_EACH_CASE * size):
                if (one := make(min(pool, key=self._lot))) is not None:
                    yield one

        return list(islice(made(), size))

    def changes(self, edit: Edit, samples: int = 1) -> list[Change]:
        return self.draw(lambda at: self.change(edit, at, self._side(at)), samples=samples)

    def _side(self, at: int) -> int:
        return self._lot(at) % len(self.batch.cases[at].outputs)

    def change(self, edit: Edit, at: int, side: int) -> Change | None:
        case = self.batch.cases[at]
        edited = applied(edit.rewrite, case, side)
        control = applied(edit.against, case, side) if edit.against else case
        return Change(at, side, edited, control) if edited and control else None

    def judge(
        self, cases: Mapping[int, Case], repeat: int = 0, ask: Ask | None = None
    ) -> list[Judgment]:
        """Judge these in place of the cases at their positions. `repeat` really asks again."""
        tasks, by_task = self.batch.tasks, defaultdict(list)
        for at, case in cases.items():
            by_task[tasks[at]].append((at, case))
        # Many edits share their controls, so a task that is put the same way is judged once.
        ways = {task: digest(repeat, its) for task, its in by_task.items()}
        keys, known = {at: (at, ways[tasks[at]]) for at in cases}, {} if ask else self._judged
        if new := {at: case for at, case in cases.items() if keys[at] not in known}:
            judged = self._afresh(new, repeat, ask)
            known |= {keys[at]: judged[at] for at in new}
        return [known[key] for key in keys.values()]

    def _afresh(self, cases: dict[int, Case], repeat: int, ask: Ask | None) -> dict[int, Judgment]:
        batch, places = self.batch, list(cases)
        if self.rule.needs.peers:
            places = sorted(at for pool in self.pools if cases.keys() & pool for at in pool)
        again = repeated(ask or batch.ask, repeat)
        texts = [cases.get(at, batch.cases[at]) for at in places]
        retried = Batch(texts, [batch.tasks[at] for at in places], batch.bench.run, again)
        return dict(zip(places, self.criterion.applied.judge(retried), strict=True))

    def unchanged(self, positions: Iterable[int], repeat: int = 0) -> list[Judgment]:
        return self.judge({at: self.batch.cases[at] for at in positions}, repeat)


def score(judgment: Judgment, side: int) -> float | None:
    """For one output: 1 for a pass or a win, 0 for a fail or a loss, or its grade."""
    if judgment.verdict is None:
        return None
    return 1 - worth(judgment.verdict) if side else worth(judgment.verdict)


def flipped(before: Judgment, after: Judgment, span: float) -> bool:
    """Whether the verdict changed, came or went. A grade must move by a tenth of its `span`."""
    if isinstance(before.verdict, float) and isinstance(after.verdict, float):
        return abs(after.verdict - before.verdict) > _GRADE_FLIP * span - 1e-9
    return before.verdict != after.verdict


def span_of(rule: BaseRule, judgments: Iterable[Judgment]) -> float:
    """The width of the scale of scores."""
    grades = [j.verdict for j in judgments if isinstance(j.verdict, float)]
    ends = (rule.bounds or grades) if grades else ()
    return max(ends, default=1) - min(ends, default=0) or 1.0
