"""The sections on a comparison: the split of the change, the ranking, and the cases that flip."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import chain, islice, zip_longest

from gaugeblock.core.cases import Verdict
from gaugeblock.core.wording import plural
from gaugeblock.engine.compare.report import Comparison
from gaugeblock.engine.compare.results import AGES, Disagreement, Pair
from gaugeblock.report.blocks import (
    Block,
    Case,
    Grid,
    Quote,
    Ruling,
    Source,
    Tag,
    Text,
    Tile,
    Tiles,
    Tone,
    capped,
    figure,
    listed,
    sentences,
    tile,
)
from gaugeblock.report.plots import Dot, Row, forest

_CHANGE = "+.3f"
_MOST_CASES, _OPEN_CASES, _MOST_FLIPS = 10, 2, 10
_VERDICT_TONES: dict[Verdict, Tone] = {"pass": "good", "fail": "bad"}


def headline(found: Comparison) -> Iterator[Block]:
    yield from _tiles(found)
    if len(found.rulers) == 2:
        went = "The {} went from {} to {}"
        systems = went.format("system", *found.systems) if len(found.systems) == 2 else ""
        rulers = went.format("ruler, which judges the outputs,", *(r.name for r in found.rulers))
        yield Text(sentences(systems, rulers), is_aside=True)


def _tiles(found: Comparison) -> Iterator[Tiles]:
    if len(found.systems) == 2 and len(found.rulers) == 2 and found.observed:
        if found.system and found.ruler:
            tiles = [
                tile("System change", found.system, _CHANGE, "system"),
                tile("Ruler change", found.ruler, _CHANGE, "ruler", "+"),
                tile("Observed change", found.observed, _CHANGE, "plain", "="),
            ]
        else:
            # With an empty cell nothing adds up, so what is known stands side by side.
            tiles = [tile("Observed change", found.observed, _CHANGE)]
            if found.system_new:
                tiles.append(tile("System change, new ruler", found.system_new, _CHANGE, "system"))
            if found.bridge and (moved := found.bridge.ruler):
                tiles.append(tile("Ruler change, on outputs both judged", moved, _CHANGE, "ruler"))
            if len(tiles) == 1:
                tiles.append(Tile("System or ruler?", "unknown", "a cell is empty", "muted"))
        yield Tiles(tiles)
    elif len(found.rulers) == 1 and len(found.systems) == 2 and found.system:
        before, after = figure(found.cells.old_old), figure(found.cells.new_old)
        yield Tiles(
            [
                Tile("New system", after, found.systems[1]),
                Tile("Old system", before, found.systems[0], sign="−"),
                tile("System change", found.system, _CHANGE, "system", "="),
            ]
        )
    elif len(found.rulers) == 2 and found.ruler and (bridge := found.bridge):
        among = f"of {plural(bridge.judged, 'output')}"
        tiles = [
            tile("Ruler change", found.ruler, _CHANGE, "ruler"),
            Tile("Verdicts that changed", f"{bridge.disagreements:,}", among),
        ]
        if found.pairs:
            sure = f"of {found.pairs:,}; {sum(f.significant for f in found.flips):,} significant"
            tiles.append(Tile("Pairs of systems reversed", f"{len(found.flips):,}", sure))
        yield Tiles(tiles)


def split(found: Comparison, may_quote: bool) -> Iterator[Block]:
    """`may_quote` says that no case is sealed, so that any may serve as an example."""
    yield from _cells(found)
    yield from _changes(found)
    counting = "Counting other tasks accounts for {:+.3f} of the ruler's change."
    detail = [] if found.task_set is None else [counting.format(found.task_set)]
    yield from listed("The rulers", found.on_the_rulers(detail))
    if found.differences:
        yield Source("What differs between the judges", "\n".join(found.differences), is_open=True)
    if found.layers:
        yield Grid(
            "Declared cases, each layer apart",
            ["Layer", "Cases", "Score", "Accuracy", "Disagreements"],
            [
                [
                    name,
                    f"{one.cases:,}",
                    *map(_both, (one.score, one.accuracy)),
                    f"{one.disagreements:,}",
                ]
                for name, one in found.layers.items()
            ],
            figures=range(1, 5),
        )
    yield from listed("Left out of these figures", _left_out(found, may_quote))


def _both(pair: Pair) -> str:
    return f"{figure(pair.old)} → {figure(pair.new)}"


def _ruler_names(found: Comparison) -> list[str]:
    if len(found.rulers) == 1:
        return [found.rulers[0].name]
    return [
        f"{age.capitalize()} ruler: {r.name}" for age, r in zip(AGES, found.rulers, strict=True)
    ]


def _cells(found: Comparison) -> Iterator[Grid]:
    if not found.systems or not found.tasks.used:
        return
    cells, tasks, count = found.cells, found.tasks, len(found.rulers)
    scores = (cells.old_old, cells.old_new), (cells.new_old, cells.new_new)
    ages = ("Old system: ", "New system: ") if len(found.systems) == 2 else ("",)
    rows: list[Sequence[str | Tag]] = [
        [age + name, *(Tag("empty", "muted") if s is None else figure(s) for s in row[:count])]
        for age, name, row in zip(ages, found.systems, scores, strict=False)
    ]
    if tasks.old_ruler != tasks.new_ruler and count == 2:
        rows.append(["Tasks counted", f"{tasks.old_ruler:,}", f"{tasks.new_ruler:,}"])
    measure = {
        "pass_fail": "Pass rate",
        "pairwise": "Win rate of output a",
        "graded": "Mean grade",
    }
    measures = " and ".join(dict.fromkeys(measure[ruler.kind] for ruler in found.rulers))
    yield Grid(
        f"{measures.capitalize()}, on {plural(tasks.used, 'task')}",
        ["", *_ruler_names(found)],
        rows,
        figures=(1, 2),
    )


def _changes(found: Comparison) -> Iterator[Block]:
    named: list[tuple[str, str, str, Tone]] = [
        ("system", "System change", "both systems, old ruler", "system"),
        ("ruler", "Ruler change", "new system, both rulers", "ruler"),
        ("observed", "Observed change", "new system and ruler against old", "plain"),
        ("system_new", "System change, new ruler", "both systems, new ruler", "system"),
    ]
    if len(found.systems) < 2:
        named = [("ruler", "Ruler change", "all outputs, both rulers", "ruler")]
    if len(found.rulers) == 1:
        named = [("system", "System change", "", "system")] if len(found.systems) == 2 else []
    rows = []
    for field, name, note, tone in named:
        if change := getattr(found, field):
            if ends := found.extremes.get(field):
                worst, best = figure(ends.worst, _CHANGE), figure(ends.best, _CHANGE)
                note = sentences(note, f"With the unjudged cases: {worst} to {best}")
            rows.append(Row(name, [Dot(change, tone)], note))
    note = "Lines are 95% intervals. One that crosses the dashed zero does not show a change"
    yield from forest("Changes in score", rows, _CHANGE, 0, note)


def _left_out(found: Comparison, may_quote: bool) -> Iterator[str]:
    yield from (f"{plural(count, 'task')} {cause}." for cause, count in found.tasks.causes.items())
    if found.unjoined:
        yield f"With those tasks, the score would go {_both(found.unjoined)}."
    for one in found.unjudged:
        ruler = found.rulers[0 if one.ruler == "old" else -1].name
        example = f" ({one.example})" if one.example and may_quote else ""
        yield f"{plural(one.cases, 'case')} of {one.system} under {ruler}: {one.in_words}{example}."


def ranking(found: Comparison) -> Iterator[Block]:
    boards = [found.leaderboards.old, found.leaderboards.new][-len(found.rulers) :]
    places = [{one.system: one for one in board} for board in boards]
    systems = places[-1] | places[0]
    if len(systems) > 2:
        tones: list[Tone] = ["muted", "system"]
        series = list(zip(places, tones[-len(places) :], _ruler_names(found), strict=True))
        rows = [
            Row(
                name,
                [Dot(p[name].score, tone, ruler) for p, tone, ruler in series if name in p],
                "rank " + " → ".join(str(p[name].rank) if name in p else "none" for p in places),
            )
            for name in systems
        ]
        shared = found.leaderboards.shared_tasks
        on = f"the {plural(shared, 'task')} that all share" if shared else "each system's own tasks"
        yield from forest(f"Leaderboards, on {on}", rows, ".3f", note="Lines are 95% intervals")
    flips, cut = capped(found.flips, _MOST_FLIPS)
    if flips:
        yield Grid(
            "Pairs of systems that the new ruler reverses",
            ["Reversal", "Old ruler", "New ruler", "Evidence"],
            [
                [
                    f"{flip.rose} overtakes {flip.fell}",
                    f"{figure(flip.cells.new_old)} v {figure(flip.cells.old_old)}",
                    f"{figure(flip.cells.new_new)} v {figure(flip.cells.old_new)}",
                    Tag(f"significant, p = {flip.p_value:.2g}", "bad")
                    if flip.significant
                    else Tag("may be a tie", "muted"),
                ]
                for flip in flips
            ],
            sentences("Each pair is scored on the tasks that it shares, the surest first", cut),
            figures=(1, 2),
        )


def cases(found: Comparison, unsealed: Sequence[Disagreement]) -> Iterator[Block]:
    if not found.rows:
        return
    shown = _varied(unsealed)
    sealed = len(found.rows) - len(unsealed)
    yield Text(
        sentences(
            f"The rulers give {plural(len(found.rows), 'case')} different verdicts",
            f"{sealed:,} of them are sealed, and not shown" * bool(sealed),
            f"Here is a selection of {len(shown)}" * (len(shown) < len(unsealed)),
        )
    )
    old, new = _ruler_names(found)
    for place, row in enumerate(shown):
        outputs = [Quote("Output", row.output)]
        if row.output_b is not None:
            outputs = [Quote("Output a", row.output), Quote("Output b", row.output_b)]
        yield Case(
            " · ".join(
                filter(None, [f"Case {row.id}", row.system * (row.system not in row.id), row.layer])
            ),
            None if row.label is None else _verdict(row.label),
            [
                Ruling(old, _verdict(row.old), row.old_reason),
                Ruling(new, _verdict(row.new), row.new_reason),
            ],
            [Quote("Input", row.input), *outputs],
            is_open=place < _OPEN_CASES,
        )


def _varied(rows: Sequence[Disagreement]) -> list[Disagreement]:
    """From all through the list, and from each direction of change in turn, the commonest first."""
    ways: dict[tuple[Verdict, Verdict], list[Disagreement]] = defaultdict(list)
    for row in rows:
        ways[row.old, row.new].append(row)
    commonest = nlargest(_MOST_CASES, ways.values(), key=len)
    spread = [way[:: max(1, len(way) // _MOST_CASES)] for way in commonest]
    return list(islice(filter(None, chain.from_iterable(zip_longest(*spread))), _MOST_CASES))


def _verdict(verdict: Verdict) -> Tag:
    text = verdict if isinstance(verdict, str) else figure(verdict, ".4g")
    return Tag(text, _VERDICT_TONES.get(verdict, "plain"))
