"""The sections on an audit: what it found, how well the judge agrees, and where it leans."""

from collections.abc import Iterator

from msgspec.structs import asdict

from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine.audit.position import Position
from gaugeblock.engine.audit.report import Audit
from gaugeblock.report.blocks import (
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
    tile,
)
from gaugeblock.report.evidence import Replay
from gaugeblock.report.plots import Dot, Row, calibration_chart, forest

_SHARE = ".1%"
_EXAMPLES = 5


def _agreements(found: Audit | Replay) -> dict[str, Interval]:
    figures = {
        "Closeness to the labels" if found.kind == "graded" else "Accuracy": found.accuracy,
        "Balanced accuracy": found.balanced_accuracy,
        "Order accuracy": found.order_accuracy,
        "Order accuracy within a task": found.order_within_tasks,
    }
    return {name: value for name, value in figures.items() if value}


def headline(found: Audit | Replay) -> Iterator[Tiles]:
    tiles = [tile(*named, _SHARE, "system") for named in _agreements(found).items()][:1]
    if base := found.baseline:
        tiles.append(tile(f"Always answering “{base.answer}”", base.accuracy, _SHARE, "muted"))
    if isinstance(found, Audit):
        if found.position_flips:
            tiles.append(tile("Flips when swapped", found.position_flips, _SHARE, "ruler"))
        if tiles and found.tests:
            tests, count = f"in {plural(found.tests, 'test')}", len(found.findings)
            tiles.append(Tile("Faults found", str(count), tests, "bad" if count else "plain"))
    if tiles:
        yield Tiles(tiles)


def findings(found: Audit) -> Iterator[Block]:
    kept, cut = capped(found.findings)
    entries = []
    for one in kept:
        facts = sentences(
            f"Effect {one.effect:+.2f}" if one.effect else "",
            "" if one.p_value is None else f"Its p-value is {one.p_value:.1g}",
            f"Seen in cases {', '.join(one.cases[:_EXAMPLES])}" if one.cases else "",
        )
        entries.append(Entry(Tag(one.kind.replace("_", " "), "bad"), one.summary, [facts]))
    if entries:
        yield Entries("", entries)
        risk = "Over all of the audit's tests, the chance of a false finding is at most 5%"
        yield Text(sentences(risk, cut), is_aside=True)


def agreement(found: Audit) -> Iterator[Block]:
    rows = [Row(name, [Dot(value, "system")]) for name, value in _agreements(found).items()]
    if base := found.baseline:
        rows.append(Row(f"Always answering “{base.answer}”", [Dot(base.accuracy, "muted")]))
    if people := found.labellers:
        alpha = "" if people.alpha is None else f"Krippendorff's alpha {people.alpha:.2f}"
        rows.append(
            Row(f"Between {people.count} labellers", [Dot(people.agreement, "muted")], alpha)
        )
        if people.judge_agreement:
            rows.append(Row("With one labeller", [Dot(people.judge_agreement, "system")]))
    note = sentences("Lines are 95% intervals", found.accuracy_note)
    yield from forest(f"{found.criterion} against the labels", rows, _SHARE, note=note)
    flattered = "On development labels, so it shows where to look, not how good the judge is"
    caveat = flattered * (found.diagnosed_on == "development")
    for one in found.breakdowns:
        rows = [
            Row(
                group.name,
                [Dot(group.interval or group.rate, "system")],
                plural(group.labels, "label"),
            )
            for group in one.groups
        ]
        title = f"{one.measure.capitalize()} by {one.by}"
        yield from forest(title, rows, _SHARE, note=sentences(one.note, caveat))
    if (fit := found.calibration) and fit.bins:
        slope = "" if fit.slope is None else f", at a slope of {fit.slope:.2f}"
        missed = f"This one misses the labels by {fit.error:.2f} on average{slope}"
        yield calibration_chart(fit, sentences(missed, caveat))


def bias(found: Audit) -> Iterator[Block]:
    yield from _position("Swapping the two outputs", found.position)
    yield from _position("The same, for its model in one order", found.single_order)
    # These two families measure how often a verdict flips, and the others how far a score moves.
    for title, counts_flips in (
        ("Change in score when an output is edited", False),
        ("Extra flips when the wording or the cited evidence is edited", True),
    ):
        rows = [
            Row(one.what, [Dot(one.effect, "ruler")], f"{one.flip_rate:.0%} of {one.cases:,} flip")
            for one in found.probes.interventions
            if one.effect and (one.family in ("wording", "rationale")) == counts_flips
        ]
        yield from forest(title, rows, "+.2f", 0, "Each is net of a control, with its 95% interval")
    if faults := found.probes.faults:
        named = plural(faults.cases, "fault")
        yield Text(f"Of {named} that it named, {faults.matched:.0%} were the real one.")


def _position(title: str, position: Position | None) -> Iterator[Block]:
    if position:
        figures = {
            "Verdicts that change": (position.flips, f"of {plural(position.pairs, 'pair')}"),
            "On an unchanged repeat": (position.repeat_flips, ""),
            "Net of that repeat": (position.net_flips, ""),
            "Lean towards the first shown": (
                position.lean,
                f"{position.first:,} flips that way, {position.second:,} the other",
            ),
        }
        rows = [
            Row(n, [Dot(value, "ruler")], note) for n, (value, note) in figures.items() if value
        ]
        note = "Noise changes verdicts too, but only a bias takes the lean away from zero"
        yield from forest(title, rows, _SHARE, 0, note)


def uncertainty(found: Audit) -> Iterator[Block]:
    sources = asdict(found.uncertainty).items()
    if measured := [(name, one) for name, one in sources if one.spread is not None]:
        yield Grid(
            "What moves its score",
            ["Source", "Standard deviation", "What was varied"],
            [[name.capitalize(), figure(one.spread), one.note] for name, one in measured],
            figures=(1,),
        )
    rows = [Row(one.version, [Dot(one.rate, "system")]) for one in found.abstentions if one.rate]
    yield from forest("Abstentions of each version, on the same cases", rows, _SHARE, 0)
    counts, panel = found.counts, found.channels
    yield from listed(
        "",
        [
            f"It gave {plural(counts.ok, 'verdict')}, {plural(counts.abstain, 'abstention')} "
            f"and {plural(counts.error, 'error')}.",
            f"Outside its scope: {plural(counts.out_of_scope, 'case')}."
            * bool(counts.out_of_scope),
            f"The {panel.judges} {panel.of} are worth {panel.effective:.1f} independent ones. The "
            f"errors of {' and '.join(panel.closest)} correlate most, at {panel.correlation:.2f}."
            if panel
            else "",
        ],
    )


def unmeasured(found: Audit) -> Iterator[str]:
    """What is missing from those sections, and what would fill it."""
    if not _agreements(found):
        yield f"Accuracy: {found.accuracy_note}."
    yield from (f"Abstentions of {a.version}: {a.note}" for a in found.abstentions if not a.rate)
    yield from found.unmeasured()
