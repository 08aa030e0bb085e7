"""An evaluator's place in a run: the version that is frozen, its anchors, and how it grades."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from gaugeblock.agents.lockstep import Wait, together
from gaugeblock.checks.ahead import prepare
from gaugeblock.core.cases import Case, Row, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.work import Work
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.config import Evaluator
from gaugeblock.engine.coevolve.results import Version
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.engine.sample import Anchored, Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.store.vault import Stored

Item: TypeAlias = Stored | tuple[Problem, str]
"""An anchor, or an agent's output."""

_TRAIN_EVERY = 4


class Question(NamedTuple):
    """A criterion, and a case in the pool that it is judged with."""

    key: tuple[str, ...]
    criterion: Criterion
    pool: list[Case]
    at: int


class Slot:
    def __init__(
        self,
        space: Workspace,
        settings: Evaluator,
        version: str,
        peers: Sequence[Row],
        keeps_train: bool,
    ) -> None:
        """`space` is under the slot's name. `keeps_train` sets anchors aside for a meta-agent."""
        self.space, self.settings, self.name = space, settings, space.history.name
        self.version, self.criterion = naming.resolve(space, version)
        self._peers: dict[str, list[str]] = defaultdict(list)
        for row in peers:
            self._peers[row.task or row.case.input].append(row.case.output)
        self._judged: dict[tuple[str, ...], list[Judgment]] = {}
        stored = [s for s in space.vault.open_cases(0) if not self.criterion.exclusion(s.row.case)]
        self._siblings: dict[str, dict[str, Case]] = defaultdict(dict)
        for key, row, _ in stored:
            self._siblings[row.task][key] = row.case
        undeclared = {s.row.task for s in stored} - {s.row.task for s in stored if s.layer}
        train = set(sorted(undeclared, key=digest)[1::_TRAIN_EVERY] if keeps_train else ())
        self.train: list[Stored] = [s for s in stored if s.row.task in train]
        self.validation: list[Stored] = [s for s in stored if s.row.task not in train]
        self.sample = Sample(space, self.validation)
        kind, cost = self.criterion.rule.gives, self.criterion.aggregation.miss_cost
        self.anchors = Anchored(self.sample, [True] * len(self.validation), kind, cost)
        if not self.anchors.labels.vary:
            raise InputError(
                f"The open anchors of {self.name} cannot tell one evaluator from another: "
                f"there are {len(self.anchors.labels)}, and no two labels differ.",
                "Give `anchors` labelled outputs, both good and bad.",
            )
        self.versions = [self._describe(is_new=False)]
        self.verdicts = {self.version: self.sample.verdicts(self.criterion)}

    @property
    def has_peers(self) -> bool:
        return bool(self._peers)

    def peers_of(self, problem: Problem) -> list[str]:
        return self._peers.get(problem.id) or self._peers.get(problem.task.input, [])

    def freeze(self, version: str) -> None:
        """Begin an epoch under a version that `challenge` has promoted."""
        self.version, self.criterion = naming.resolve(self.space, version)
        self.versions.append(self._describe(is_new=True))
        self.verdicts[version] = self.sample.verdicts(self.criterion)

    def _describe(self, is_new: bool) -> Version:
        history = self.space.history
        frozen, made = history.frozen(self.version), history.versions[self.version].event
        return Version(
            self.name,
            self.version,
            made.outcome.evidence if is_new else None,
            frozen.proposer if frozen else "",
            self.anchors.score(self.criterion),
            list(self.criterion.rule.needs.models),
        )

    @cached_property
    def pass_at(self) -> float:
        given = self.settings.pass_at
        return max(map(float, self.anchors.labels.values)) if given is None else given

    def accepts(self, verdict: Verdict | None) -> bool | None:
        """Whether a verdict, or a label, is a success."""
        if verdict is None:
            return None
        return verdict == "pass" if isinstance(verdict, str) else verdict >= self.pass_at

    def grade(
        self, outputs: Sequence[tuple[Problem, str]], criterion: Criterion | None = None
    ) -> list[Judgment]:
        """Under the frozen version, unless another criterion is given."""
        return self.judge([self.ask_about(criterion or self.criterion, one) for one in outputs])

    def ask_about(self, criterion: Criterion, item: Item) -> Question:
        """An anchor is met among its task's anchors, and an output among its task's fixed peers.

        So no verdict depends on what else happens to be judged.
        """
        compares = criterion.rule.needs.peers
        if isinstance(item, Stored):
            pool = self._siblings[item.row.task] if compares else {item.key: item.row.case}
            key = (criterion.hash, *pool)
            return Question(key, criterion, list(pool.values()), list(pool).index(item.key))
        problem, output = item
        case = problem.case(output)
        peers = self.peers_of(problem) if compares else []
        # An output that equals a peer takes its place, rather than vote for itself.
        texts = peers if output in peers else [output, *peers]
        cases = [replace(case, outputs=(text,)) for text in texts]
        key = (criterion.hash, problem.id, case.input, *texts)
        return Question(key, criterion, cases, texts.index(output))

    def judge(self, questions: Sequence[Question]) -> list[Judgment]:
        """All at once, whatever their criteria."""
        groups: dict[str, dict[tuple[str, ...], Question]] = defaultdict(dict)
        for question in questions:
            if question.key not in self._judged:
                groups[question.criterion.hash][question.key] = question
        together([partial(self._judge, list(g.values())) for g in groups.values()], "Judging")
        return [self._judged[question.key][question.at] for question in questions]

    def _judge(self, questions: Sequence[Question], wait: Wait) -> None:
        criterion = questions[0].criterion
        frame = criterion.frame(
            [case for question in questions for case in question.pool],
            [at for at, question in enumerate(questions) for _ in question.pool],
            lambda jobs, step: wait(self.space.run, jobs),
            lambda requests, step: wait(self.space.ask, requests),
            criterion.granted,
        )
        prepare(
            frame.batch.bench,
            criterion.rule.detectors(),
            lambda works: iter(wait(self._spread, list(works))),
        )
        judgments = iter(frame.judge(criterion.applied))
        for question in questions:
            self._judged[question.key] = list(islice(judgments, len(question.pool)))

    def _spread(self, works: Sequence[Work[object]], step: str) -> list[object]:
        return list(self.space.workers.spread(works))
