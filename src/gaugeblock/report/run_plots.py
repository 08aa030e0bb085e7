"""The geometry of a `coevolve` run: its archive tree and its curves."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil, log
from statistics import fmean

from gaugeblock.core.wording import plural
from gaugeblock.engine.coevolve.dynamics import lineage
from gaugeblock.engine.coevolve.ratchet.results import Ratcheted
from gaugeblock.engine.coevolve.results import Coevolution, Node
from gaugeblock.report.blocks import figure, sentences
from gaugeblock.report.plots import Axis, Chart, Label, Line, Point, Trace

_MOST_NODES = 2000
_MOST_NAMED = 24
_MOST_NAMED_IN_LINEAGE = 14
_MOST_DOTS = 150
_MOST_TESTS = 16
_LABEL_WIDTH = 4


def _path(*strokes: Iterable[tuple[float, float]]) -> str:
    return "".join("M" + " ".join(f"{x:g},{100 - y:.2f}" for x, y in one) for one in strokes)


def _heights(nodes: Sequence[Node], kept: Sequence[int]) -> dict[int, float]:
    """Leaves are spaced evenly, and a parent lies midway between its outer children."""
    children: dict[int | None, list[int]] = {}
    for node in kept:
        children.setdefault(nodes[node].parent, []).append(node)
    leaves, waiting = [], [0]
    while waiting:
        if (node := waiting.pop()) in children:
            waiting += children[node]
        else:
            leaves.append(node)
    heights = {leaf: 100 * (at + 0.5) / len(leaves) for at, leaf in enumerate(leaves)}
    for node in reversed(kept):
        if own := children.get(node):
            heights[node] = fmean((heights[own[0]], heights[own[-1]]))
    return heights


def archive_tree(nodes: Sequence[Node], best: int) -> Chart:
    """A child is always numbered after its parent, so the first nodes make a whole tree."""
    line = lineage(nodes, best)
    kept = sorted({*range(min(len(nodes), _MOST_NODES)), *line})
    heights, depths = _heights(nodes, kept), {0: 0}
    for node in kept[1:]:
        depths[node] = depths[nodes[node].parent or 0] + 1
    deepest = max(depths.values())
    place = {n: (round(100 * depths[n] / (deepest or 1), 2), round(heights[n], 2)) for n in kept}
    others = sorted(set(kept) - set(line), key=lambda node: -nodes[node].belief)
    leading = set(others[: len(others) // 10])
    is_small = len(kept) <= _MOST_NAMED

    def edges(ends: Iterable[int]) -> str:
        pairs = ((place[nodes[node].parent or 0], place[node]) for node in ends if node)
        return _path(*([start, (start[0], end[1]), end] for start, end in pairs))

    def point(node: int, style: str) -> Point:
        one = nodes[node]
        tip = f"node {node}: belief {one.belief:.2f}, on {plural(one.records, 'record')}"
        return Point(*place[node], style, tip)

    marked = line[:: -ceil(len(line) / _MOST_NAMED_IN_LINEAGE)][::-1]
    dotted = others if len(kept) <= _MOST_DOTS else []
    specks = [] if dotted else [[place[node]] * 2 for node in others]
    return Chart(
        title="Every workspace that was tried",
        alternative=f"{plural(len(nodes), 'node')}, of which node {best} was chosen.",
        x_ticks=[
            (round(100 * n / (deepest or 1), 2), str(n))
            for n in range(0, deepest + 1, ceil((deepest + 1) / 10))
        ],
        y_ticks=[],
        x_name="Edits from the starting workspace",
        y_name="",
        lines=[],
        traces=[
            Trace(edges(others), "muted twig"),
            Trace(_path(*specks), "muted speck"),
            Trace(_path(*([place[node]] * 2 for node in sorted(leading))), "good bead"),
            Trace(edges(line), "system"),
        ],
        points=[
            *(point(node, "good" if node in leading else "muted") for node in dotted),
            *(point(node, "system") for node in (line if dotted else marked)),
        ],
        labels=[
            Label(*place[node], str(node), "system" if node in line else "muted")
            for node in (kept if is_small else marked)
        ],
        is_tall=not is_small,
        legend={f"the lineage of node {best}, which was chosen": "system"}
        | ({"the most believed tenth of the rest": "good"} if leading else {}),
        note=sentences(
            f"It has {plural(len(nodes), 'node')}, each an edit of the one to its left",
            f"Showing the first {_MOST_NODES:,}, and that lineage" * (len(kept) < len(nodes)),
        ),
    )


class _Doubling:
    """An axis on which checkpoints, which come ever more seldom, lie evenly."""

    def __init__(self, first: int, last: int) -> None:
        self._first, self._width = max(first, 1), log(max(last, 1) / max(first, 1)) or 1.0
        powers = [2**n for n in range(last.bit_length()) if 2**n >= first]
        self.ticks = [(self(n), f"{n:,}") for n in powers[:: -ceil(len(powers) / 6) or 1]]

    def __call__(self, value: int) -> float:
        return round(100 * log(max(value / self._first, 1)) / self._width, 2)


def search_curve(run: Coevolution, role: str) -> Chart:
    """No line crosses a replacement, since scores under two evaluators do not compare."""
    course, slot = run.course, run.course.graded_by.get(role, "")
    x, y = _Doubling(course.curve[0].evaluations, run.evaluations), Axis([0, 1], "%")
    anchors = {one.version: one.anchor_score for one in run.evaluators.get(slot, ())}
    # Just after an erasure, the root leads only because no node has a record.
    curve = [p for p in course.curve if p.specialists[role].utility is not None]
    epochs = [(v, list(ps)) for v, ps in groupby(course.curve, lambda p: p.versions.get(slot, ""))]
    traces, lines, points, labels, figures = [], [], [], [], []
    for version, moments in epochs:
        scores = [(p.evaluations, p.specialists[role].utility) for p in moments]
        left, right = x(scores[0][0]), x(scores[-1][0])
        beliefs = ((x(p.evaluations), y(p.specialists[role].belief)) for p in moments)
        traces.append(Trace(_path(beliefs), "muted dotted"))
        if known := [(at, score) for at, score in scores if score is not None]:
            traces.append(Trace(_path([(x(at), y(score)) for at, score in known]), "plain thin"))
            figures.append(f"after {known[-1][0]:,} evaluations: internal score {known[-1][1]:.2f}")
        if version in anchors:
            level = y(anchors[version])
            traces.insert(0, Trace(_path([(left, level), (right, level)]), "series3 band"))
            lines += [Line(left, 0, left, 100, "reference")] * (left > 0)
            labels += [Label(left, 100, version, "plain")] * (right - left >= _LABEL_WIDTH)
            figures.append(f"{version}: anchor accuracy {anchors[version]:.2f}")
    for checkpoint in run.checkpoints:
        for shift in (one for one in checkpoint.shifts if one.role == role):
            at = x(checkpoint.evaluations)
            steps = pairwise(y(shift.cells[cell]) for cell in ("old_old", "new_old", "new_new"))
            for side, part, (start, end) in zip(
                (-0.6, 0.6), ("system", "ruler"), steps, strict=True
            ):
                lines.append(Line(at + side, start, at + side, end, f"{part} bar"))
    tests = [
        (moment.evaluations, node, test.rate.estimate)
        for node, (*_, moment) in groupby(curve, lambda p: p.specialists[role].node)
        if (test := course.nodes[node].test.get(role)) and test.evidence == "outcome" and test.rate
    ]
    for spent, node, rate in tests[:: -ceil(len(tests) / _MOST_TESTS) or 1][::-1]:
        tip = f"node {node}, leading after {spent:,} evaluations: outcome check {rate:.2f}"
        points.append(Point(x(spent), y(rate), "good", tip))
    has_shifts = any("bar" in line.style for line in lines)
    legend = {
        "the leader's internal score": "plain",
        "its lower bound": "muted",
        f"{slot}'s anchor accuracy": "series3" * bool(anchors),
        "outcome check, on test tasks": "good" * bool(points),
        "system": "system" * has_shifts,
        "ruler": "ruler" * has_shifts,
    }
    return Chart(
        title=f"The search for a better {role}",
        alternative="; ".join(figures),
        x_ticks=x.ticks,
        y_ticks=y.ticks,
        x_name="Evaluations, on a log scale",
        y_name="Score",
        lines=lines,
        traces=traces,
        points=points,
        labels=labels,
        figures=figures,
        legend={name: style for name, style in legend.items() if style},
        note=sentences(
            "The leader was chosen on its internal score, and each evaluator on its open anchors, "
            "so both flatter"
            if anchors
            else "The leader was chosen on its internal score, so that flatters",
            "The bars at a replacement are measured on fixed tasks: what the system gained in the "
            "epoch that ends, then what the new ruler makes of the same outputs" * has_shifts,
        ),
    )


def skill_curve(run: Ratcheted) -> Iterator[Chart]:
    if not run.rounds:
        return
    x, y = Axis([0, max(run.rounds, 5)]), Axis([0, 1], "%")
    chosen = next(one for one in run.course if one.round == run.chosen_round)
    figures = [
        f"round {one.round}: {figure(one.validation, '.2f')}, with {plural(one.skills, 'skill')}"
        for one in run.course[:: ceil(len(run.course) / _MOST_NAMED)]
    ]
    tip = f"the chosen bank, of round {chosen.round}: {chosen.validation:.2f}"
    yield Chart(
        title="The skill bank, round by round",
        alternative=tip,
        x_ticks=x.ticks,
        y_ticks=y.ticks,
        x_name="Round",
        y_name="Validation tasks passed",
        lines=[],
        traces=[Trace(_path([(x(r.round), y(r.validation)) for r in run.course]), "plain thin")],
        points=[Point(x(chosen.round), y(chosen.validation), "system", tip)],
        figures=figures,
        legend={"internal score": "plain", "the chosen bank": "system"},
        note="Every round is scored by the last metric, so the line has no break. The bank was "
        "chosen on this score, so it flatters.",
    )
