"""The Red Queen's epochs: challenges, erasures and adversarial pools, each put in the ledger."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.checkpoint import Challenger, found_by
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.red_queen.pool import Pool
from gaugeblock.engine.coevolve.red_queen.population import Population
from gaugeblock.engine.coevolve.results import Checkpoint, Leader, Point, Ruling, Shift
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.testing import shift
from gaugeblock.methods import PROPOSERS
from gaugeblock.rules import Criterion
from gaugeblock.search.archive import Record
from gaugeblock.search.development import judge_roles

_SHORTLIST = 5
_BRIDGE_TASKS = 30


class Period(Struct, frozen=True):
    """The detail of a checkpoint's event."""

    checkpoint: Checkpoint
    records: list[Record]
    """Those made since the checkpoint before."""
    erased: list[Record]


class Epochs:
    """With its population, the `World` of the search."""

    def __init__(self, run: Run, population: Population) -> None:
        self._run, self._population, self._archive = run, population, population.archive
        self.expand, self.evaluate = population.expand, population.evaluate
        self.checkpoints: list[Checkpoint] = []
        self.curve: list[Point] = []
        self._rulings: list[Ruling] = []
        self._shifts: list[Shift] = []
        self._pools: dict[str, Pool] = {}
        self._last_leaders = dict.fromkeys(run.agents, 0)

    def mark(self) -> None:
        """Add the search as it stands to the curve."""
        archive, records, run = self._archive, self._population.records, self._run

        def leader(role: str | None) -> Leader:
            node = archive.ranking(role)[0]
            return Leader(node, archive.belief(node, role), archive.utility(node, role))

        by_agents = sum(n for role, n in self._population.spent.items() if role in run.agents)
        versions = {name: slot.version for name, slot in run.slots.items()}
        specialists = {role: leader(role) for role in archive.roles}
        point = Point(len(records), by_agents, versions, leader(None), specialists)
        self.curve += [point] if [point] != self.curve[-1:] else []

    def challenge(self, is_last: bool) -> list[str]:
        run, spent = self._run, len(self._population.records)
        self.mark()
        if run.config.search.replacement:
            key = str(len(self.checkpoints))
            self._rulings = run.checkpoints.hold(key, self._challengers, is_last)
        replaced = {r.slot: r.before for r in self._rulings if r.decision == "promoted"}
        self._shifts = []
        for name, before in replaced.items():
            slot, old = run.slots[name], naming.resolve(run.space, before).criterion
            run.space.progress(f"After {spent:,} evaluations, {slot.version} replaces {before}.")
            self._shifts += filter(None, [self._shift(agent, old) for agent in run.graded_by(name)])
        return list(replaced)

    def begin_epoch(self, erased: Sequence[Record]) -> None:
        population, records = self._population, self._population.records
        step, pooled = f"checkpoint {len(self.checkpoints) + 1}", {}
        for ruling in self._rulings:
            if pool := Pool.after(ruling, self._run, population, step):
                self._pools[ruling.slot], pooled[ruling.slot] = pool, len(pool.outputs)
        since = self.checkpoints[-1].evaluations if self.checkpoints else 0
        checkpoint = Checkpoint(len(records), self._rulings, len(erased), self._shifts, pooled)
        self.checkpoints.append(checkpoint)
        self.mark()
        states = [f"{r.slot} {r.decision.replace('_', ' ')}" for r in self._rulings]
        self._run.record(
            step,
            ", ".join([plural(len(records), "evaluation"), *states, f"{len(erased):,} erased"]),
            Period(checkpoint, records[since:], list(erased)),
        )

    def _challengers(self, slot: Slot) -> Iterator[Challenger]:
        run, pool = self._run, self._pools.get(slot.name)
        offered = [*islice(self._of_archive(slot), _SHORTLIST), *self._of_methods(slot)]
        for one in offered:
            bonus = pool.bonus(Criterion.from_toml(one.criterion)) if pool else 0.0
            yield replace(one, bonus=bonus, exposure=run.exposure if one.odds is None else "")

    def _of_archive(self, slot: Slot) -> Iterator[Challenger]:
        """The nodes' own evaluators, most believed first."""
        run, seen = self._run, {slot.criterion.hash}
        proposer = {"proposer": run.meta_model} if run.meta_model else {}
        for node in self._archive.ranking(slot.name) if slot in self._population.evolving else ():
            criterion = run.evaluators[slot.name](self._population.snapshots[node])
            if criterion.hash not in seen:
                seen.add(criterion.hash)
                roles = judge_roles(criterion.rule.needs.models) | proposer
                yield Challenger(f"node {node} of run {run.id}", criterion.to_toml(), roles)

    def _of_methods(self, slot: Slot) -> Iterator[Challenger]:
        """The anchors do not change, so each method searches once for each incumbent."""
        for name in slot.settings.methods:
            search = partial(found_by, slot, name, PROPOSERS[name], self._run.config.seed)
            key = f"found {slot.name} {slot.version} {name}"
            yield from self._run.journal.once(key, list[Challenger], search)

    def _shift(self, agent: Agent, old: Criterion) -> Shift | None:
        """Both leaders under both evaluators, on tasks that were fixed before either led."""
        population, name = self._population, agent.name
        nodes = self._last_leaders[name], self._archive.ranking(name)[0]
        self._last_leaders[name] = nodes[1]
        problems = population.bench.splits[name]["validation"][:_BRIDGE_TASKS]
        columns = [
            population.bench.by_slot(agent, [(population.snapshots[node], p) for p in problems], c)
            for c in (old, None)
            for node in nodes
        ]
        return shift(name, nodes, [[mark.success for mark in marks] for marks in columns])
