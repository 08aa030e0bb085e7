"""The adversarial pool: outputs that a replaced evaluator accepted, for its successors to reject.

No label says that they are bad. So the pool is a revision of the evaluator's goal, made on a named
person's authority. It steers the search and the choice of a nominee, and never reaches the gate.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, TypeAlias

from gaugeblock.agents import Mutation, Snapshot
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.red_queen.bench import Bench
from gaugeblock.engine.coevolve.red_queen.population import Population
from gaugeblock.engine.coevolve.results import Ruling
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.rules import Criterion
from gaugeblock.store.events import Revised

Outputs: TypeAlias = dict[str, tuple[Problem, str]]

# Against the anchors' score, so that the pool is a quarter of the whole.
_WEIGHT = 1 / 3


class Pool(NamedTuple):
    slot: Slot
    outputs: Outputs

    @staticmethod
    def after(ruling: Ruling, run: Run, population: Population, step: str) -> "Pool | None":
        """Gather it, record the revision, and only then let it count."""
        slot = run.slots[ruling.slot]
        if ruling.decision != "promoted" or not (terms := slot.settings.adversarial_pool):
            return None
        old, snapshots = naming.resolve(run.space, ruling.before).criterion, population.snapshots
        outputs: Outputs = {}
        for_training: Outputs = {}
        for agent in run.graded_by(slot.name):
            validated = [
                (snapshots[record.node], population.problems[agent.name][record.task])
                for record in population.records
                if (record.measure, record.version) == (agent.slot_measure, ruling.before)
            ]
            outputs |= _accepted(population.bench, agent, validated, old)
            if not isinstance(run.meta, Mutation):
                trained = [work for one in snapshots for work in population.training(agent, one)]
                for_training |= _accepted(population.bench, agent, trained, old)
        if not (outputs := {key: outputs[key] for key in sorted(outputs)[: terms.size]}):
            return None
        change = (
            f"it is also to reject {plural(len(outputs), 'output')} that {ruling.before} passed"
        )
        event = Revised(terms.by, run.id, step, slot.name, change, terms.why, terms.gives_up)
        if event not in (entry.event for entry in run.space.ledger.of(Revised)):
            run.space.record(event, [(problem.id, text) for problem, text in outputs.values()])
        population.offer_pool(slot, outputs, list(for_training.values()))
        return Pool(slot, outputs)

    def bonus(self, criterion: Criterion) -> float:
        judgments = self.slot.grade(list(self.outputs.values()), criterion)
        return _WEIGHT * fmean(self.slot.accepts(one.verdict) is False for one in judgments)


def _accepted(
    bench: Bench, agent: Agent, work: Sequence[tuple[Snapshot, Problem]], old: Criterion
) -> Outputs:
    """Less those that an outcome, if the search may use one, shows to be good."""
    if agent.settings.searches_outcome:
        truths = zip(work, bench.by_outcome(agent, work), strict=True)
        work = [one for one, truth in truths if not truth.success]
    return {
        digest(problem.id, mark.output): (problem, mark.output)
        for (_, problem), mark in zip(work, bench.by_slot(agent, work, old), strict=True)
        if mark.success
    }
