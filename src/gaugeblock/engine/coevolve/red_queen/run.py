"""A whole run of the Red Queen Gödel Machine: the search, then the test, then the report."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.decisions import Step
from gaugeblock.core.wording import plural
from gaugeblock.engine.coevolve import dynamics
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.red_queen.epochs import Epochs
from gaugeblock.engine.coevolve.red_queen.population import Population
from gaugeblock.engine.coevolve.results import (
    Coevolution,
    Course,
    Finding,
    Node,
    Pick,
    Tested,
    Work,
)
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import SHARES, Problem
from gaugeblock.engine.coevolve.testing import in_words, tested
from gaugeblock.methods.rqgm import RedQueen
from gaugeblock.search.archive import Record

_CURVE_POINTS = 64
_LONGEST_CHANGE = 2000
_LATEST_OUTPUTS = 1000


class Ending(Struct, frozen=True):
    """The detail of a run's last event."""

    result: Coevolution
    records: list[Record]
    """Those made since the last checkpoint."""


def red_queen(run: Run) -> Coevolution:
    config, chance = run.config, np.random.default_rng(run.config.seed)
    population = Population(run, chance)
    run.checkpoints.outputs = partial(_graded, run, population)
    epochs, due = Epochs(run, population), 0.0
    for spent in RedQueen(population.archive, epochs, config.search, chance).search(config.budget):
        run.space.progress("Evaluating", spent, config.budget)
        if spent >= due:
            epochs.mark()
            due = spent + min(spent / 8, config.budget / _CURVE_POINTS)
    epochs.mark()
    result = _Report(run, population, epochs).result()
    since = epochs.checkpoints[-1].evaluations if epochs.checkpoints else 0
    run.record("result", result.summary, Ending(result, population.records[since:]))
    return replace(result, cost=run.space.spent)


def _graded(run: Run, population: Population, slot: Slot) -> list[tuple[Problem, str]]:
    """The latest validation outputs, which are all in the journal."""
    outputs = []
    for agent in run.graded_by(slot.name):
        met = {
            (r.node, r.task): None for r in population.records if r.measure == agent.slot_measure
        }
        problems, latest = population.problems[agent.name], list(met)[-_LATEST_OUTPUTS:]
        work = [(population.snapshots[node], problems[task]) for node, task in latest]
        made = zip(work, population.bench.attempts(agent, work), strict=True)
        outputs += [(problem, one.output) for (_, problem), one in made if one.output]
    return outputs


class _Report:
    """Made once the search is over, so that nothing on the test set can steer it."""

    def __init__(self, run: Run, population: Population, epochs: Epochs) -> None:
        self._run, self._population, self._epochs = run, population, epochs
        self._archive, self._last = population.archive, epochs.curve[-1]
        self._tests: dict[int, dict[str, Tested]] = {}
        self._successes: dict[tuple[str, int], list[bool | None]] = {}
        points = epochs.curve if run.config.search.test_leaders else [self._last]
        for name, agent in run.agents.items():
            led = (one.node for p in points for one in (p.generalist, p.specialists[name]))
            for node, test in self._test(agent, sorted({0, *led})):
                self._tests.setdefault(node, {})[name] = test

    def _test(self, agent: Agent, nodes: list[int]) -> Iterator[tuple[int, Tested]]:
        bench, snapshots = self._population.bench, self._population.snapshots
        problems = bench.splits[agent.name]["test"]
        grade, start = bench.by_outcome if agent.outcome else bench.by_slot, None
        for done, node in enumerate(nodes if problems else ()):
            self._run.space.progress(f"Testing {agent.name}", done, len(nodes))
            marks = grade(agent, [(snapshots[node], problem) for problem in problems])
            successes = self._successes[agent.name, node] = [mark.success for mark in marks]
            yield node, tested("outcome" if agent.outcome else "internal", successes, start)
            start = start or successes

    def result(self) -> Coevolution:
        run, epochs = self._run, self._epochs
        generalist, course = self._pick(None), self._course()
        found = self._findings(course.nodes, generalist.node)
        specialists = {role: self._pick(role) for role in self._archive.roles}
        return Coevolution(
            summary=self._summary(generalist),
            method="rqgm",
            run=run.id,
            evaluations=self._last.evaluations,
            nodes=len(self._archive),
            generalist=generalist,
            specialists=specialists,
            evaluators={name: slot.versions for name, slot in run.slots.items()},
            checkpoints=epochs.checkpoints,
            work=self._work(),
            course=course,
            dynamics=dynamics.findings(
                run, epochs.checkpoints, found, {"meta-agent": [run.meta_model]}
            ),
            unproven=[*self._unproven(generalist), *run.unproven()],
            next=list(self._next()),
        )

    def _findings(self, nodes: list[Node], best: int) -> Iterator[Finding]:
        run, bench, snapshots = self._run, self._population.bench, self._population.snapshots
        for slot in run.slots.values():
            for agent in run.graded_by(slot.name):
                problems = bench.splits[agent.name]["test"]
                marks = (
                    bench.by_slot(agent, [(snapshots[n], p) for p in problems]) for n in (0, best)
                )
                internal = dynamics.Scores(*([mark.success for mark in one] for one in marks))
                tests = dynamics.Scores(
                    *(self._successes.get((agent.name, n), []) for n in (0, best))
                )
                yield dynamics.lag(agent, slot, internal, tests if agent.outcome else None)
                yield from dynamics.kinship(run, agent, slot, nodes, best)

    def _pick(self, role: str | None) -> Pick:
        leader = self._last.specialists[role] if role else self._last.generalist
        snapshot = self._population.snapshots[leader.node]
        folder = self._run.export(f"specialist-{role}" if role else "generalist", snapshot)
        tests = {n: t for n, t in self._tests.get(leader.node, {}).items() if role in (None, n)}
        return Pick(leader.node, leader.belief, leader.utility, str(folder), snapshot.values, tests)

    def _work(self) -> Work:
        population, records = self._population, self._population.records
        return Work(
            evaluations=dict(population.spent),
            erased=sum(checkpoint.erased for checkpoint in self._epochs.checkpoints),
            judged_again=len(records) - len({(r.node, r.measure, r.task) for r in records}),
            unjudged=sum(record.success is None for record in records),
            outputs={split: self._run.journal.count(f"output {split} ") for split in SHARES},
            edits=population.edits,
            failed_edits=dict(population.failed_edits.most_common(5)),
        )

    def _course(self) -> Course:
        run, archive, snapshots = self._run, self._archive, self._population.snapshots
        nodes = [
            Node(
                parent,
                self._population.born[node],
                snapshots[node].hash,
                snapshots[parent or 0].diff(snapshots[node])[:_LONGEST_CHANGE],
                snapshots[node].values,
                sum(1 for _ in archive.records(node)),
                archive.belief(node),
                {role: archive.utility(node, role) for role in archive.roles},
                self._tests.get(node, {}),
            )
            for node, parent in enumerate(archive.parents)
        ]
        agents = run.agents.values()
        models = {agent.name: agent.model for agent in agents} | {"meta-agent": run.meta_model}
        return Course(
            nodes=nodes,
            curve=self._epochs.curve,
            verdicts={v: found for s in run.slots.values() for v, found in s.verdicts.items()},
            graded_by={a.name: slot for a in agents if (slot := a.settings.graded_by)},
            models={name: model for name, model in models.items() if model},
        )

    def _summary(self, best: Pick) -> str:
        spent, said = plural(self._last.evaluations, "evaluation"), list[str]()
        for name, test in best.test.items():
            start = self._tests[0][name]
            # Rates over different tasks cannot be set side by side.
            rate = None if start.unjudged or test.unjudged else start.rate
            said += filter(None, [in_words(name, test, "evaluator", rate)])
        if len(self._archive) == 1 and self._population.edits:
            said = ["no edit gave a valid workspace"]
        elif not said:
            said = [
                f"node {best.node} leads" if best.node else "the starting workspace still leads"
            ]
        for name, slot in self._run.slots.items():
            times = len(slot.versions) - 1
            said.append(
                f"{name} was replaced {'once' if times == 1 else f'{times} times'}"
                if times
                else f"{name} stays at {slot.version}"
            )
        return f"After {spent}, {'; '.join(said)}."

    def _unproven(self, best: Pick) -> Iterator[str]:
        run, work = self._run, self._work()
        for name, agent in run.agents.items():
            if not (test := best.test.get(name)):
                yield f"{name} has no test tasks, so its only score is the one it was chosen on."
            elif not agent.outcome:
                yield (
                    f"Only {agent.settings.graded_by} has scored {name}, and the search was out to "
                    "satisfy it. An `outcome` check, or `final-audit`, would be outside evidence."
                )
            elif test.rate and not test.rate.estimate:
                yield f"No output of {name} passed the outcome check, which may itself be at fault."
            elif test.gain and test.gain.low <= 0:
                yield f"{plural(test.tasks, 'test task')} do not show that {name} improved."
        for name, slot in run.slots.items():
            if any(version.evidence == "development" for version in slot.versions):
                yield (
                    f"{name} was replaced by best belief on anchors that the search selected on. "
                    "That rule often swaps judges on noise."
                )
        if run.slots and not self._epochs.checkpoints:
            yield "The budget was too small for a checkpoint, so no evaluator was challenged."
        if run.slots:
            yield "No task score shows that an evaluator is accurate; only its anchors can."
        if not run.config.search.erasure and self._last.versions != self._epochs.curve[0].versions:
            yield "With erasure off, utilities mix the scores of different evaluators."
        if work.unjudged:
            yield f"The judge gave no verdict in {plural(work.unjudged, 'evaluation')}."
        if self._last.evaluations < run.config.budget:
            yield "It stopped early: every node had met every task, and no edit gave a new node."

    def _next(self) -> Iterator[Step]:
        rulings = [ruling for one in self._epochs.checkpoints for ruling in one.rulings]
        for name, slot in self._run.slots.items():
            waiting = [r for r in rulings if r.before == slot.version and r.candidate]
            if waiting and waiting[-1].decision == "undecided":
                yield Step(f"gaugeblock label {waiting[-1].candidate} --name {name}", "settle it")
            elif waiting and waiting[-1].decision == "needs_approval":
                yield Step(f"gaugeblock show {waiting[-1].candidate} --name {name}", "review it")
            yield Step(f"gaugeblock audit --name {name}", f"find where {slot.version} is wrong")
        yield Step("gaugeblock log", "list the run's checkpoints and decisions")
