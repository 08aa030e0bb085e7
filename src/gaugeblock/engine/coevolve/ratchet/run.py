"""A run of the Double Ratchet: the skill loop, given an agent, a slot and a journal."""

from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from gaugeblock.agents import Assignment
from gaugeblock.core.cases import Row, first_tasks
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.coevolve.checkpoint import Challenger, found_by
from gaugeblock.engine.coevolve.ratchet.audit import Audit
from gaugeblock.engine.coevolve.ratchet.report import Report
from gaugeblock.engine.coevolve.ratchet.results import Ratcheted
from gaugeblock.engine.coevolve.ratchet.staff import hire
from gaugeblock.engine.coevolve.results import Checkpoint
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.judging import tiers_of
from gaugeblock.methods.double_ratchet import DoubleRatchet
from gaugeblock.methods.skill_loop import alternate
from gaugeblock.search.ratchet import Settings
from gaugeblock.search.skills.loop import Loop
from gaugeblock.search.skills.practice import Practice, Work
from gaugeblock.search.skills.prompted import Coach
from gaugeblock.search.skills.records import Job, Mark
from gaugeblock.store.vault import Stored

_SHARES = {"train": 0.4, "validation": 0.25, "test": 0.35}
_MOST_UNLABELLED = 500
_MOST_UNLABELLED_FOR_MODELS = 60


def double_ratchet(run: Run) -> Ratcheted:
    if len(run.agents) > 1:
        raise InputError(
            f"The Double Ratchet teaches one agent, and the config has {len(run.agents)} roles.",
            'Give each a config of its own, or use method = "rqgm".',
        )
    result = _Ratchets(run).turn()
    run.record("result", result.summary, result)
    return replace(result, cost=run.space.spent)


class _Ratchets:
    def __init__(self, run: Run) -> None:
        self._run, config = run, run.config
        [self._agent] = run.agents.values()
        self._slot = run.slots.get(self._agent.settings.graded_by or "")
        self._problems = {problem.id: problem for problem in self._agent.problems}
        splits = run.deal(self._agent, _SHARES)
        self._training, self._validation, self._test = (
            [problem.id for problem in splits[name]] for name in _SHARES
        )
        if empty := [name for name in _SHARES if not splits[name]]:
            raise InputError(
                f"No task of {self._agent.name} is left for {empty[0]}.",
                "Add tasks that have no anchor, or fill in their `split`.",
            )
        if config.budget <= (bare := len(self._training) + len(self._validation)):
            raise InputError(
                f"The budget is {config.budget:,}, and running with no skill takes {bare:,}.",
                f"Raise `budget`; {20 * bare:,} would be a start.",
            )
        inputs = {name: problem.task.input for name, problem in self._problems.items()}
        self._practice = Practice(inputs, self._solve, self._grade)
        self._checkpoints: list[Checkpoint] = []
        run.checkpoints.outputs = lambda _: [
            (self._problems[task], output) for task, output in self._practice.marks
        ]

    def turn(self) -> Ratcheted:
        run, practice, settings = self._run, self._practice, self._run.config.skills
        coach = Coach(run.model(None), run.space.ask, Random(run.config.seed))
        staff = hire(run, coach, practice, self._training)
        test = [self._problems[task] for task in self._test]
        audit = Audit(run, self._slot, test)
        loop = Loop(practice, self._training, self._validation, staff, settings, coach.chance)
        bare = ((self._problems[task], practice.work(Job(task)).output) for task in self._training)
        run.try_outcome(self._agent, bare)
        best = alternate(
            loop, settings.schedule, self._evolve_metric, run.config.budget, run.space.progress
        )
        report = Report(run, self._agent, self._slot, test, loop, best, coach)
        return report.result(audit, self._checkpoints)

    def _solve(self, jobs: Sequence[Job]) -> list[Work]:
        def attempt(due: Sequence[Job]) -> list[Work]:
            skills = {skill.key: skill for _, skill in due if skill}
            edited = {key: root.edited(values=skill.settings) for key, skill in skills.items()}
            assignments = [
                Assignment(edited[skill.key], self._problems[task].task, skill.advice, seed)
                if skill
                else Assignment(root, self._problems[task].task, sample=seed)
                for task, skill in due
            ]
            return [Work(one.output or "", one.error) for one in self._agent.role(assignments)]

        root, seed = self._run.root, self._run.config.seed
        return self._run.journal.each({f"work {job.key}": job for job in jobs}, Work, attempt)

    def _grade(self, outputs: Sequence[tuple[str, str]]) -> list[Mark]:
        version = self._slot and self._slot.version
        steps = {f"mark {digest(version, *pair)}": pair for pair in outputs}
        return self._run.journal.each(steps, Mark, self._marks)

    def _marks(self, outputs: Sequence[tuple[str, str]]) -> list[Mark]:
        """Where the search may use both the metric and the outcome, an output must pass both."""
        slot, outcome = self._slot, self._agent.outcome
        given, marks = [(self._problems[task], output) for task, output in outputs], []
        if slot:
            marks.append([_mark(slot.accepts(j.verdict), j) for j in slot.grade(given)])
        if outcome and self._agent.settings.searches_outcome:
            marks.append([_mark(j.verdict == "pass", j) for j in outcome(given)])
        worst_first = (False, None, True)
        return [
            min(found, key=lambda mark: worst_first.index(mark.passed))
            for found in zip(*marks, strict=True)
        ]

    def _evolve_metric(self, rounds: int) -> bool:
        """The metric loop proposes, from labels and outputs alone, and `challenge` decides."""
        if not self._slot:
            return False
        config, phase = self._run.config, len(self._checkpoints)
        method = DoubleRatchet(Settings(rounds=rounds))

        def challengers(slot: Slot) -> list[Challenger]:
            found = found_by(
                slot, config.method, method, config.seed + phase, self._unlabelled(slot)
            )
            # The search read the agent's outputs, and so whatever the agent could.
            return [replace(one, exposure=self._run.exposure) for one in found]

        [ruling] = self._run.checkpoints.hold(
            str(phase),
            challengers,
            is_last=phase + 1 == sum(due > 0 for due, _ in config.skills.schedule),
        )
        is_replaced = ruling.after != ruling.before
        erased = len(self._practice.marks) * is_replaced
        self._checkpoints.append(Checkpoint(self._practice.runs, [ruling], erased))
        return is_replaced

    def _unlabelled(self, slot: Slot) -> list[Stored]:
        """The training outputs that are not anchors already, each among its peers."""
        space, problems = self._run.space, [self._problems[task] for task in self._training]
        tiers = tiers_of(space, [Row(problem.case(""), problem.id) for problem in problems])
        unsealed = {
            p.id: p for p, tier in zip(problems, tiers, strict=True) if tier in (None, "dev")
        }
        known = {(one.row.case.input, one.row.case.output) for one in slot.validation}
        pools: dict[str, dict[str, None]] = {}
        for task, output in self._practice.marks:
            if (problem := unsealed.get(task)) and (problem.task.input, output) not in known:
                pools.setdefault(task, dict.fromkeys(slot.peers_of(problem)))[output] = None
        most = _MOST_UNLABELLED_FOR_MODELS if space.judges else _MOST_UNLABELLED
        return [
            Stored(digest(task, output), Row(self._problems[task].case(output), task, digest(task)))
            for task in first_tasks(pools, {task: len(pool) for task, pool in pools.items()}, most)
            for output in pools[task]
        ]


def _mark(is_accepted: bool | None, judgment: Judgment) -> Mark:
    passed = is_accepted if judgment.status == "ok" else None
    fault = next((fired.detector for fired in judgment.fired), "")
    evidence = "; ".join(fired.on for fired in judgment.fired if fired.on)
    return Mark(passed, fault, evidence or judgment.note)
