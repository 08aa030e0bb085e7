"""A replay of recorded systems, in which an agent draws outputs, checks them and chooses one.

The agent's tools read no label, and see only the outputs that it drew. Hidden labels say whether
its choice was right.
"""

import random
from collections import Counter, defaultdict
from contextlib import closing
from functools import lru_cache
from itertools import chain, islice, permutations, product
from typing import NamedTuple

import numpy as np
from protocol import load

from gaugeblock.checks import CHECKS, Reading
from gaugeblock.checks.python.trial import trials
from gaugeblock.checks.sql.results import results
from gaugeblock.core.cases import Case
from gaugeblock.core.progress import silent
from gaugeblock.rules import Criterion
from gaugeblock.rules.batch import Batch
from gaugeblock.store.runs import CachedRunner

DRAWS = [f"draw_{n}" for n in range(1, 6)]
CHECKING = ["nothing", "basic", "strict"]
CHOOSING = ["first", "shortest", "vote"]
TEST_SHARE, TRAIN_TASKS = 0.4, 10
OPEN_TASKS, SEALED_TASKS, LABELS_A_TASK = 100, 100, 2

# The basic checks are also the starting evaluator.
_BASIC = {
    "python": ["python.syntax_error", "python.fails_examples"],
    "sql": ["sql.syntax_error", "sql.fails_to_run", "sql.empty_result"],
}
_STRICT = {
    "python": ["python.undefined_names", "python.crashes", "python.hangs", "python.changes_type"],
    "sql": ["sql.absent_values", "sql.unrelated_joins", "sql.unasked_aggregates"],
}


class Split(NamedTuple):
    train: list[str]
    validation: list[str]
    test: list[str]
    sealed: list[str]
    """For the gate's anchors. No agent meets them."""


class World:
    """Arrays have a row for each of `tasks` and a column for each of `systems`."""

    def __init__(self, path, cache):
        """`cache` is a file of sandbox runs, which holds no label, so every run may share it."""
        rows, self.path, self.cache = load(path), path, cache
        self.domain = "sql" if "database" in rows[0] else "python"
        self.systems, self.rows = _complete(rows)
        self.tasks = list(self.rows)
        self._place = {task: at for at, task in enumerate(self.tasks)}
        flat = [row for task in self.rows.values() for row in task]
        self._labels = {(row["task"], row["output"]): row["label"] == "pass" for row in flat}
        self.passes = self._table([row["label"] == "pass" for row in flat])
        self._lengths = self._table([len(row["output"]) for row in flat])
        cases = [Case(r["input"], (r["output"],), database=r.get("database", "")) for r in flat]
        with closing(CachedRunner(self.cache, silent)) as run:
            self._batch = Batch(cases, [row["task"] for row in flat], run)
            bench = self._batch.bench
            basic, strict = (self._fires(bench, by[self.domain]) for by in (_BASIC, _STRICT))
            answers = self._table(_answers(bench, self.domain))
        self.faults = {"nothing": 0 * basic, "basic": basic, "strict": 2 * basic + strict}
        self._agreement = np.array([[[len(a & b) for a in row] for b in row] for row in answers])
        self._picks = lru_cache(4096)(self.picks)

    def _table(self, cells):
        return np.array(cells).reshape(len(self.tasks), -1)

    def _fires(self, bench, checks):
        readings = zip(*(CHECKS[check].read(bench) for check in checks), strict=True)
        return self._table(
            [int(any(isinstance(r, Reading) and r.value > 0 for r in one)) for one in readings]
        )

    @property
    def parameters(self):
        """The values that each of an agent's parameters may take."""
        draws = {draw: [*self.systems, "none"] for draw in DRAWS} | {DRAWS[0]: self.systems}
        return draws | {"check": CHECKING, "choose": CHOOSING}

    def first_agent(self, seed):
        """One draw from a system picked at random, taken as it comes."""
        draws = dict.fromkeys(DRAWS, "none") | {DRAWS[0]: random.Random(seed).choice(self.systems)}
        return draws | {"check": "nothing", "choose": "first"}

    def plan(self, agent):
        """An agent's parameters as the arguments of `picks`."""
        drawn = dict.fromkeys(agent[draw] for draw in DRAWS if agent[draw] != "none")
        return tuple(map(self.systems.index, drawn)), agent["check"], agent["choose"]

    def every_plan(self):
        systems = range(len(self.systems))
        draws = (drawn for n in range(len(DRAWS)) for drawn in permutations(systems, n + 1))
        return product(draws, CHECKING, CHOOSING)

    def picks(self, drawn, check, choose):
        """For each task, the system chosen among those that check best. Ties go to the earlier."""
        drawn = np.array(drawn)
        faults = self.faults[check][:, drawn]
        kept = faults == faults.min(axis=1, keepdims=True)
        if choose == "vote":
            merit = np.einsum("tab,tb->ta", self._agreement[:, drawn[:, None], drawn], kept)
        else:
            merit = -self._lengths[:, drawn] * (choose == "shortest")
        return drawn[np.where(kept, merit, -np.inf).argmax(axis=1)]

    def solve(self, task, agent):
        """The output that an agent, given as a dict of its parameters, hands in for a task."""
        return self.rows[task][self._picks(*self.plan(agent))[self._place[task]]]["output"]

    def is_right(self, task, output):
        return self._labels[task, output]

    def pass_rate(self, agent, tasks):
        return float(np.mean([self.is_right(task, self.solve(task, agent)) for task in tasks]))

    def split(self, seed):
        """Tasks worded alike stay together, so that none is in the test set and outside it."""
        alike = defaultdict(list)
        for task, rows in self.rows.items():
            alike[rows[0]["input"]].append(task)
        groups = random.Random(seed).sample(list(alike.values()), len(alike))
        sizes = round(TEST_SHARE * len(groups)), SEALED_TASKS, TRAIN_TASKS, len(groups)
        rest = iter(groups)
        test, sealed, train, validation = (list(chain(*islice(rest, size))) for size in sizes)
        return Split(train, validation, test, sealed)

    def task_rows(self, seed):
        """The tasks as a role is given them, each with its split."""
        return [
            _only(self.rows[task][0], "task", "input", "database") | {"split": split}
            for split, tasks in self.split(seed)._asdict().items()
            if split != "sealed"
            for task in tasks
        ]

    def recorded(self, tasks):
        """Every system's output for these tasks, with no label."""
        columns = "id", "task", "system", "input", "output", "database"
        return [_only(row, *columns) for task in tasks for row in self.rows[task]]

    def anchors(self, seed, labels_a_task=LABELS_A_TASK):
        """Outputs for tasks outside the test set. A few of each task's are labelled, at random."""
        chance, split, rows = random.Random(seed), self.split(seed), []
        for task in (split.train + split.validation)[:OPEN_TASKS] + split.sealed:
            labelled = chance.sample(self.rows[task], labels_a_task)
            for row, whole in zip(self.recorded([task]), self.rows[task], strict=True):
                label = whole["label"] if whole in labelled else None
                rows.append(
                    row | {"label": label, "split": "gate" if task in split.sealed else "dev"}
                )
        return rows

    @property
    def first_evaluator(self):
        """A criterion's TOML: "passes the example in the prompt", or "runs and returns rows"."""
        detectors = ", ".join(
            f'{{ kind = "detector", check = "{check}", at_least = 1 }}'
            for check in _BASIC[self.domain]
        )
        return f'[rule]\nkind = "pass_fail"\nexpression = {{ kind = "any", of = [{detectors}] }}\n'

    @property
    def detectors(self):
        """The first evaluator's, and every check of the domain at its stock thresholds."""
        stock = {
            (check.name, bar): {"kind": "detector", "check": check.name, "at_least": bar}
            for check in CHECKS.values()
            if check.family.name == self.domain
            for bar in check.fires_at
        }
        first = [one for one in stock.values() if one["check"] in _BASIC[self.domain]]
        return {"value": first, "options": list(stock.values())}

    def verdicts(self, criterion):
        """Those of a criterion's TOML, by the id of each recorded output."""
        judgments = Criterion.from_toml(criterion).rule.judge(self._batch)
        ids = (row["id"] for rows in self.rows.values() for row in rows)
        return {name: judged.verdict for name, judged in zip(ids, judgments, strict=True)}


opened = lru_cache(World)


def callables(path, cache):
    """A role's `run` and `outcome`. A run hashes all that they hold, so that is only two paths."""
    return {
        "run": lambda task, parameters: opened(path, cache).solve(task.id, parameters),
        "outcome": lambda task, output: opened(path, cache).is_right(task["task"], output),
    }


def _only(row, *columns):
    return {column: row[column] for column in columns if column in row}


def _complete(rows):
    """The systems that answered nine tasks in ten, and their rows for each task that all did."""
    by_task = defaultdict(dict)
    for row in rows:
        by_task[row["task"]][row["system"]] = row
    answered = Counter(row["system"] for row in rows)
    systems = sorted(system for system, n in answered.items() if n >= 0.9 * len(by_task))
    return systems, {
        task: [found[system] for system in systems]
        for task, found in by_task.items()
        if found.keys() >= set(systems)
    }


def _answers(bench, domain):
    """What each output gives: a query's rows, or a program's values on mutated examples."""
    if domain == "sql":
        return [{answer.digest} if answer else set() for answer in bench.analyse(results)]
    return [
        {(call, o.value) for call, o in trial.mutated.items() if o.status == "returned"}
        if trial
        else set()
        for trial in bench.analyse(trials)
    ]
