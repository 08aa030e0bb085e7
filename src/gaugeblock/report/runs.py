"""The sections on the latest `coevolve` run, from its result in the ledger."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import msgspec

from gaugeblock.core.wording import plural
from gaugeblock.engine.coevolve.dynamics import lineage
from gaugeblock.engine.coevolve.ratchet.results import Ratcheted
from gaugeblock.engine.coevolve.red_queen.run import Ending
from gaugeblock.engine.coevolve.results import Coevolution, Node, Shift
from gaugeblock.engine.workspace import Workspace
from gaugeblock.report import run_plots
from gaugeblock.report.blocks import (
    MISSING,
    Block,
    Entries,
    Entry,
    Grid,
    Tag,
    Text,
    Tile,
    Tiles,
    capped,
    figure,
    listed,
    sentences,
    span,
    tile,
    when,
)
from gaugeblock.report.plots import Dot, Row, forest
from gaugeblock.store.events import Coevolved

AgentRun: TypeAlias = Coevolution | Ratcheted

_MOST_RUNS = 10
_MOST_ANCESTORS = 12
_METHODS = {"rqgm": "Red Queen Gödel Machine", "double-ratchet": "Double Ratchet"}


def latest(space: Workspace) -> tuple[AgentRun | None, bool]:
    """The last run to finish, if it is one to draw, and whether nothing was decided since."""
    for seq, _, event in reversed(space.ledger.of(Coevolved)):
        if event.step == "result":
            if event.method not in _METHODS:
                break
            is_news = all(decided.seq < seq for decided in space.history.all_decisions)
            if event.method == "rqgm":
                return msgspec.convert(space.ledger.detail(seq), Ending).result, is_news
            return msgspec.convert(space.ledger.detail(seq), Ratcheted), is_news
    return None, False


def title(run: AgentRun) -> str:
    faults = dict.fromkeys(one.kind for one in run.dynamics if one.state == "found")
    named = {"cycle": "a cycle", "lag": "a lagging evaluator", "shared source": "a shared source"}
    found = " and ".join(named[kind] for kind in faults)
    return f"The {_METHODS[run.method]} {f'ran into {found}' if found else 'has finished a run'}."


def headline(run: AgentRun) -> Iterator[Block]:
    if isinstance(run, Coevolution):
        tests = [*run.generalist.test.items()][:2]
    else:
        tests = [("the skills", test) for test in (run.outcome, run.metric) if test][:1]
    tiles = [
        tile(f"Gain of {name}, by its outcome check", test.gain, "+.2f", "system")
        if test.evidence == "outcome"
        else tile(f"Gain of {name}, by its evaluator alone", test.gain, "+.2f", "muted")
        for name, test in tests
        if test.gain
    ]
    for name, versions in [*run.evaluators.items()][:2]:
        first, last = versions[0], versions[-1]
        note = f"{last.version}, from {first.anchor_score:.2f} for {first.version}"
        note = note if versions[1:] else f"{last.version} throughout"
        tiles.append(Tile(f"{name}, on open anchors", f"{last.anchor_score:.2f}", note))
    yield Tiles([*tiles, Tile("Evaluations", f"{run.evaluations:,}", f"run {run.run}")])


def findings(run: AgentRun) -> Iterator[Block]:
    tags = {
        "found": Tag("found", "bad"),
        "unchecked": Tag("unchecked", "ruler"),
        "clear": Tag("not found", "muted"),
    }
    kept, cut = capped(run.dynamics)
    entries = [
        Entry(
            Tag(f"{one.kind}: {tags[one.state].text}", tags[one.state].tone),
            one.summary,
            [one.remedy],
        )
        for one in kept
    ]
    if entries:
        yield Entries("", entries)
    if cut:
        yield Text(cut, is_aside=True)


def search(run: AgentRun) -> Iterator[Block]:
    if isinstance(run, Coevolution):
        agents = [role for role in run.specialists if role not in run.evaluators]
        yield from (run_plots.search_curve(run, role) for role in capped(agents, 6)[0])
        shifts = [
            _shift(shift, f"{ruling.before} → {ruling.after}, after {one.evaluations:,}")
            for one in run.checkpoints
            for shift in one.shifts
            for ruling in one.rulings
            if ruling.slot == run.course.graded_by[shift.role]
        ]
        note = "The system is the change of leader under the old evaluator"
    else:
        yield from run_plots.skill_curve(run)
        names = [versions[at].version for versions in run.evaluators.values() for at in (0, -1)]
        shifts = [_shift(run.shift, " → ".join(names))] if run.shift else []
        note = "The system is the gain from the skills under the first metric"
    ruler = "The ruler is the change of evaluator on the same outputs. They add up to the whole"
    yield from forest("System or ruler?", shifts, "+.2f", 0, sentences(note, ruler))
    gains = [
        Row(
            one.role,
            [Dot(one.internal, "plain", "by its evaluator"), Dot(one.anchor, "good", "outside")],
        )
        for one in run.dynamics
        if one.internal and one.anchor
    ]
    yield from forest("The gain on test tasks, inside and out", gains, "+.2f", 0)
    yield from _evaluators(run)


def _shift(shift: Shift, name: str) -> Row:
    whole = f"{shift.cells['old_old']:.2f} to {shift.cells['new_new']:.2f}"
    dots = [Dot(shift.system, "system", "system"), Dot(shift.ruler, "ruler", "ruler")]
    return Row(name, dots, f"{shift.role}: {whole}, on {plural(shift.tasks, 'task')}")


def _evaluators(run: AgentRun) -> Iterator[Block]:
    rulings = [(one, ruling) for one in run.checkpoints for ruling in one.rulings]
    made = {r.after: (one, r) for one, r in rulings if r.decision == "promoted"}
    rows = []
    for version in (one for versions in run.evaluators.values() for one in versions):
        since, basis, gain = "the start", MISSING, MISSING
        if version.evidence and version.version in made:
            checkpoint, ruling = made[version.version]
            since, basis = f"evaluation {checkpoint.evaluations:,}", f"{version.evidence} evidence"
            basis += f"; a return to {ruling.cycle.returns_to}" if ruling.cycle else ""
            if ruling.gain:
                gain = f"{figure(ruling.gain.estimate, '+.2f')} ({span(ruling.gain, '+.2f')})"
        name = f"{version.slot} {version.version}"
        rows.append([name, since, basis, f"{version.anchor_score:.2f}", gain])
    if rows:
        kept, cut = capped(rows)
        heads = ["Evaluator", "Since", "Promoted on", "Open anchors", "Gain at the gate (95%)"]
        held = (
            f"{plural(len(run.checkpoints), 'checkpoint')} made {plural(len(made), 'replacement')}"
        )
        yield Grid("Evaluators", heads, kept, sentences(held, cut), figures=(3, 4))


def archive(run: AgentRun) -> Iterator[Block]:
    if not isinstance(run, Coevolution):
        return
    nodes, best = run.course.nodes, run.generalist.node
    yield run_plots.archive_tree(nodes, best)
    line = lineage(nodes, best)
    changes = ["the starting workspace", *(_change(nodes[a], nodes[b]) for a, b in pairwise(line))]
    rows = [
        [
            f"node {n}",
            change,
            f"{nodes[n].born:,}",
            f"{nodes[n].records:,}",
            f"{nodes[n].belief:.2f}",
        ]
        for n, change in zip(line, changes, strict=True)
    ]
    kept, cut = capped(rows[::-1], _MOST_ANCESTORS)
    heads = ["Node", "What it changed", "Born after", "Records", "Belief"]
    note = sentences("Belief is a lower bound on a node's score, under the last evaluators", cut)
    yield Grid("The chosen lineage, newest first", heads, kept, note, figures=(2, 3, 4))


def _change(parent: Node, child: Node) -> str:
    """Parameters that are too long to read are only named."""
    moved = [
        said if len(said := f"{name}: {parent.parameters.get(name)} → {value}") < 60 else name
        for name, value in child.parameters.items()
        if value != parent.parameters.get(name)
    ]
    edited = [line[1:] for line in child.change.splitlines() if line.startswith("+")]
    return "; ".join(moved) or " ".join(edited).removeprefix("++ ") or "removed text"


def bank(run: AgentRun) -> Iterator[Block]:
    if not isinstance(run, Ratcheted):
        return
    fates = "".join(f", {count:,} {state}" for state, count in run.fates.items())
    yield Text(f"{plural(sum(run.fates.values()), 'skill')} born{fates}.")
    kept, cut = capped(sorted(run.skills, key=lambda one: -one.routed))
    rows: Sequence[Sequence[str]] = [
        [
            str(one.skill),
            one.skill.pattern,
            f"{figure(one.contribution, '+.2f')} on {one.trials:,}",
            f"{one.routed:,}",
            figure(one.lost, ","),
        ]
        for one in kept
    ]
    if rows:
        heads = ["Skill", "Written for", "Contribution", "Test tasks", "Lost in the audit"]
        note = "Contribution is on the training tasks that a skill was kept for, so it flatters"
        yield Grid("The chosen bank", heads, rows, sentences(note, cut), figures=(2, 3, 4))
    if run.audit and run.skills:
        yield from listed("The final audit", [run.audit.summary, *run.audit.findings])


def others(space: Workspace, shown: AgentRun | None) -> Iterator[Block]:
    """Unfinished runs too."""
    last = {
        e.run: (at, e) for _, at, e in space.ledger.of(Coevolved) if not shown or e.run != shown.run
    }
    kept, cut = capped([*last.values()][::-1], _MOST_RUNS)
    rows = [
        [
            event.run,
            f"{_METHODS.get(event.method, event.method)}, {when(at)} UTC",
            event.summary
            if event.step == "result"
            else f"Unfinished. Its last step: {event.step}.",
        ]
        for at, event in kept
    ]
    if rows:
        yield Grid("", ["Run", "Method", "Result"], rows, cut)
