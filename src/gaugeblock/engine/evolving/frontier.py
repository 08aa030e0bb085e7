"""Rolling a criterion's tasks to the boundary of what a file's systems can do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from gaugeblock import tables
from gaugeblock.core.cases import Row
from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.compare.marks import Marks
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.evolving.request import EvolveRequest
from gaugeblock.engine.promotion.candidates import freeze
from gaugeblock.engine.promotion.challenge import challenge
from gaugeblock.engine.promotion.contest import Contest, Finding, Test
from gaugeblock.engine.promotion.record import crossing
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import frontier as method
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import Tasks
from gaugeblock.search import variants
from gaugeblock.search.development import Proposal
from gaugeblock.stats.clustered import Array

_NEW_TASKS, _TRIALS, _MOST_SYSTEMS = 20, 40, 100


def roll(
    space: Workspace,
    request: EvolveRequest,
    start: naming.Reference | None,
    table: tables.Table | None,
) -> Decision | Estimate:
    named, systems = contestants(space, start, table)
    sample, seed = Sample.whole(space), request.brief.seed
    criterion = request.amend(named.criterion).with_rule(named.criterion.rule)
    field = _Field(sample, criterion, systems)
    next_tasks, made = _next_tasks(space, request, field, criterion)
    if space.is_dry_run:
        return estimate(space.models)
    if not space.history.current:
        first = naming.Named(named.name, criterion)
        installed = challenge(space, freeze(space, first, sample, start))
        if installed.decision != "promoted":
            return installed
        space.progress(installed.summary)
    tasks = field.rolled((naming.current(space) or named).criterion.tasks)
    finalist = naming.Named(f"frontier, seed {seed}", replace(criterion, tasks=tasks))
    contest = freeze(space, finalist, sample, start, Proposal(criterion.rule, 1.0))

    def test(contest: Contest) -> Finding:
        caveat = "Validity rests on the rule: a task that it grades wrongly can still get in."
        reasons = [*field.evidence(tasks, seed), *_movement(contest)]
        return Finding("promoted", "internal", reasons, caveats=(caveat,))

    outcome = challenge(space, contest, Test(test))
    notes, steps = [*field.left_out(), made], outcome.next if outcome.decision != "kept" else []
    if sealed := sum(tier != "dev" for tier in space.vault.tiers().values()):
        notes.append(f"{plural(sealed, 'sealed task')} could not be chosen from.")
    if next_tasks:
        file = space.folder / "runs" / f"tasks-{digest(next_tasks)[:8]}.jsonl"
        file.parent.mkdir(exist_ok=True)
        tables.write_records(file, next_tasks)
        again = "gaugeblock evolve RESULTS --method frontier"
        steps = [*steps, Step(again, f"after running your systems on {file}")]
    return replace(outcome, reasons=[*outcome.reasons, *notes], next=steps)


def contestants(
    space: Workspace, start: naming.Reference | None, table: tables.Table | None
) -> tuple[naming.Named, list[str]]:
    """The ruler and the systems, or a refusal before anything is added."""
    if start is None and not space.history.current:
        raise InputError(
            "Choosing tasks takes a criterion to score the systems by, and there is none.",
            "Pass --from column:NAME or a judge. If `label` holds the results, rename that column.",
        )
    found = naming.resolve(space, start or "current", naming.setting(space, table))
    named = naming.with_judges(space, found)
    # Results can show which tasks tell systems apart, but not that one rule beats another.
    if (current := naming.current(space)) and current.criterion.rule != named.criterion.rule:
        raise InputError(
            f"That would score the systems by another rule than {current.name}, which is current.",
            "Give it its own --name, or `challenge` with it first. "
            "To have another model write the tasks, name it with --proposer.",
        )
    rows = table.rows if table else Sample.whole(space).rows
    systems = sorted({row.system for row in rows})
    if not 2 <= len(systems) <= _MOST_SYSTEMS or named.criterion.rule.gives == "pairwise":
        raise InputError(
            f"Choosing tasks takes single outputs of 2 to {_MOST_SYSTEMS} systems, "
            f"and there are outputs of {len(systems):,}.",
            "Give one output a row, with a `system` column.",
        )
    naming.check_kind(named, space.history.kind or (table.kind if table else None))
    naming.check_fit(space, named, rows, table.name if table else "the project's cases")
    return named, systems


class _Field:
    """How some systems did on every open task, whether or not it is in the set."""

    def __init__(self, sample: Sample, criterion: Criterion, systems: Sequence[str]) -> None:
        whole = replace(criterion, tasks=replace(criterion.tasks, inputs=(), bridge=()))
        values, seats = Marks.of(whole, sample.judgments(whole)).values, set(systems)
        self.rows: dict[str, list[Row]] = defaultdict(list)
        cells: dict[tuple[str, str], list[float]] = defaultdict(list)
        for row, value in zip(sample.rows, values.tolist(), strict=True):
            if not whole.exclusion(row.case):
                self.rows[row.task].append(row)
            if row.system in seats and not np.isnan(value):
                cells[row.task, row.system].append(value)
        if not cells:
            raise InputError(
                "The criterion gives no verdict on any open task of these systems.",
                "See why with `gaugeblock score FILE`.",
            )
        firsts = {variants.gist(self._inputs([task])[0]): task for task in sorted(self.rows)[::-1]}
        self.repeats = len(self.rows) - len(firsts)
        self.tasks = sorted(firsts.values(), key=digest)
        self.results: Array = np.array(
            [[fmean(cells.get((task, one), [np.nan])) for one in systems] for task in self.tasks]
        )
        declared = zip(sample.rows, sample.layers, strict=True)
        self._declared = [row.case.input for row, layer in declared if layer]

    def _inputs(self, tasks: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(row.case.input for task in tasks for row in self.rows[task]))

    def _among(self, listed: Tasks) -> list[str]:
        return [t for t in self.tasks if self.rows[t][0].case.input.strip() in listed.listed]

    def rolled(self, old: Tasks) -> Tasks:
        """The set keeps its size. Cases that were declared as anchors always stay."""
        held, ease = (
            self._among(old),
            dict(zip(self.tasks, np.nansum(self.results, 1), strict=True)),
        )
        size = len(held) or max(1, round(method.SHARE * len(self.tasks)))
        best = method.choose(self.tasks, self.results, size, set(held))
        linking = method.bridge(sorted(held, key=ease.__getitem__))
        chosen = list(dict.fromkeys([*linking, *best, *held]))[:size]
        if not best or set(chosen) == set(held):
            return old
        inputs = sorted({*self._inputs(chosen), *self._declared})
        return replace(old, inputs=tuple(inputs), bridge=tuple(sorted(self._inputs(linking))))

    def evidence(self, tasks: Tasks, seed: int) -> Iterator[str]:
        size, chance = len(self._among(tasks)), np.random.default_rng(seed)
        bridging = f", {len(tasks.bridge):,} of them as a bridge" if tasks.bridge else ""
        yield f"It keeps {size:,} of {plural(len(self.tasks), 'task')}{bridging}."
        if trials := list(
            filter(None, (method.trial(self.results, size, chance) for _ in range(_TRIALS)))
        ):
            ours, random = np.mean(trials, axis=0)
            yield (
                f"Tasks chosen on half the systems order {ours:.0%} of the other half's "
                f"pairs as all tasks do; random tasks order {random:.0%}"
                + (", so on these systems choosing does not help." if ours <= random else ".")
            )

    def left_out(self) -> Iterator[str]:
        judged = np.isfinite(self.results).sum(axis=1) >= 2
        alike = judged & (method.regrets(self.results) == 0)
        unsolved = alike & (np.fmax.reduce(self.results, axis=1) < np.nanmax(self.results))
        counts = {
            "that every system solves": (alike & ~unsolved).sum(),
            "that none solves, which may be invalid": unsolved.sum(),
            "with verdicts on fewer than two systems": (~judged).sum(),
            "that repeat another": self.repeats,
        }
        if found := [f"{count:,} {why}" for why, count in counts.items() if count]:
            yield f"Tasks that cannot be admitted: {'; '.join(found)}."


def _movement(contest: Contest) -> Iterator[str]:
    *_, table = crossing(contest)
    if table and table.ruler:
        yield f"The ruler moves scores by {table.ruler:+.2f}: old and new ones do not compare."
        flips = plural(len(table.flips), "pair")
        sure = sum(flip.significant for flip in table.flips)
        yield f"It reverses {flips} of systems in {table.pairs:,}, {sure:,} beyond chance."


def _next_tasks(
    space: Workspace, request: EvolveRequest, field: _Field, criterion: Criterion
) -> tuple[list[dict[str, object]], str]:
    """Edits, and stale tasks, for the systems to run. None counts before its results are in."""
    seed, roles, refused = request.brief.seed, request.cast(space), Counter[str]()
    drawn = method.replayed(field.tasks, field.results, _NEW_TASKS, np.random.default_rng(seed))
    parents = [field.rows[task][0] for task in drawn]
    cases = [row.case for row in parents]
    made = (
        variants.written(cases, roles, space.ask, seed, refused)
        if roles
        else variants.edited(cases, Random(seed))
    )
    every = space.vault.outputs(space.vault.task_sizes())
    known, fresh = {variants.gist(one.row.case.input) for one in every}, []
    for at, text, answer in made:
        if (gist := variants.gist(text)) in known:
            refused["repeated a known task"] += 1
            continue
        known.add(gist)
        task = {"task": f"{drawn[at]}+{digest(text)[:6]}", "parent": drawn[at], "input": text}
        record = _record(parents[at], criterion.policy.use if answer is None else None)
        fresh.append(record | task | ({"reference": answer} if answer else {}))
    gaps = dict(zip(field.tasks, np.isnan(field.results).sum(axis=1), strict=True))
    stale = [_record(row, criterion.policy.use) for row in parents if gaps[row.task]]
    dropped = "".join(f" {count:,} more {why}." for why, count in refused.items())
    waiting = f"{len(fresh):,} new and {len(stale):,} stale tasks wait to be run.{dropped}"
    return fresh + stale, waiting


def _record(row: Row, columns: Sequence[str] | None) -> dict[str, object]:
    """A task without any system's output or verdict. With `columns`, its answer goes with it."""
    case, wanted = row.case, () if columns is None else ("reference", *columns)
    given = {
        "task": row.task,
        "input": case.input,
        "context": case.context,
        "database": case.database,
    }
    shown = [column for column in wanted if column in case.columns]
    return {k: v for k, v in given.items() if v} | {c: case.columns[c] for c in shown}
