"""The sections that the ledger alone can fill: versions, decisions, and who opened what."""

from collections.abc import Iterator

from gaugeblock.core.wording import plural
from gaugeblock.engine import overview
from gaugeblock.engine.compare.history import Stretch, history
from gaugeblock.engine.workspace import Workspace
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
    Tone,
    capped,
    figure,
    listed,
    sentences,
    span,
    tile,
    when,
)
from gaugeblock.report.plots import history_chart
from gaugeblock.store.events import (
    Decided,
    FinalAudited,
    FinalOpened,
    Opened,
    Revealed,
    TrialOpened,
)

_MOST_DECISIONS = 10
_MOST_ACCESSES = 500
_ACCESSES: dict[type, Tag] = {
    Opened: Tag("gate opened", "system"),
    TrialOpened: Tag("sequential test", "system"),
    Revealed: Tag("reveal", "bad"),
    FinalOpened: Tag("final opened", "ruler"),
    FinalAudited: Tag("final audit", "ruler"),
}
_DECISIONS: dict[str, Tone] = {"promoted": "good", "kept": "muted"}


def latest_promotion(space: Workspace) -> Decided | None:
    made = (entry.event for entry in reversed(space.history.decisions))
    return next((event for event in made if event.outcome.decision == "promoted"), None)


def headline(space: Workspace, status: overview.Status) -> Iterator[Block]:
    tiles = []
    if promoted := latest_promotion(space):
        outcome = promoted.outcome
        how = f"on {outcome.evidence} evidence" if promoted.action == "challenge" else None
        tiles.append(Tile("Current judge", str(status.version), how or f"by {promoted.action}"))
        # A gain on labels that the search saw is no figure to lead with.
        if outcome.gain and outcome.evidence == "sealed":
            tiles.append(tile("Gain on sealed labels", outcome.gain, "+.2f", "system"))
    tiers = ", ".join(f"{count:,} {tier}" for tier, count in status.tiers.items())
    yield Tiles([*tiles, Tile("Labelled tasks", f"{sum(status.tiers.values()):,}", tiers)])
    if promoted:
        yield Text(" ".join(promoted.outcome.reasons))
        is_sequential = any(seq == promoted.opening for seq, _, _ in space.ledger.of(TrialOpened))
        if is_sequential and (gain := promoted.outcome.gain) and gain.low <= 0:
            yield Text(
                "A sequential test stops as soon as it shows that there is a gain, so the size of "
                "the gain is still loosely known, and its two-sided interval takes in zero.",
                is_aside=True,
            )


def versions(space: Workspace) -> Iterator[Block]:
    trials = {entry.seq for entry in space.ledger.of(TrialOpened)}
    if len(stretches := history(space)) > 1:
        yield from history_chart(stretches)
        kept, cut = capped(stretches[::-1])
        heads = ["Version", "Since (UTC)", "Basis", "At its break", "Ruler change (95%)"]
        yield Grid("", heads, [_stretch(one) for one in kept], cut, figures=(4,))
    # A sequential test may be looked at any number of times, and only its last look is told.
    told = {
        one.event.opening if one.event.opening in trials else one.seq: one
        for one in space.history.decisions
    }
    decisions, cut = capped(sorted(told.values(), key=lambda one: -one.seq), _MOST_DECISIONS)
    entries = [
        Entry(
            Tag(o.decision.replace("_", " "), _DECISIONS.get(o.decision, "ruler")),
            o.summary,
            [" ".join(o.reasons), f"{when(at)} UTC · {event.by} · {o.evidence} evidence"],
        )
        for _, at, event in decisions
        for o in [event.outcome]
    ]
    if entries:
        yield Entries("Decisions, newest first", entries)
    if cut:
        yield Text(f"{cut} gaugeblock log lists all.", is_aside=True)


def _stretch(one: Stretch) -> list[str]:
    link, moved = "the first", MISSING
    if gap := one.opened_by:
        changed = f"{gap.disagreements:,} of {plural(gap.cases, 'verdict')} changed"
        link = f"a {gap.change} of {gap.previous}: {changed if gap.cases else 'no case links them'}"
        if gap.ruler:
            moved = f"{figure(gap.ruler.estimate, '+.3f')} ({span(gap.ruler, '+.3f')})"
    basis = f"{one.evidence} evidence" if one.action == "challenge" else one.action
    return [one.version, when(one.at), basis, link, moved]


def access(space: Workspace, status: overview.Status) -> Iterator[Block]:
    entries = [entry for entry in space.ledger.entries() if type(entry.event) in _ACCESSES]
    kept, cut = capped(entries[::-1], _MOST_ACCESSES)
    if kept:
        yield Grid(
            "",
            ["When (UTC)", "Who", "Kind", "What"],
            [[when(at), e.by, _ACCESSES[type(e)], sentences(e.describe())] for _, at, e in kept],
            f"{cut} gaugeblock log lists all." if cut else "",
        )
    else:
        yield Text("No opening of a sealed label, and no final audit, has been recorded.")
    yield from listed(
        "",
        [
            f"A gate set of {plural(one.tasks, 'task')}, opened {plural(one.opened, 'time')}, has "
            f"{one.budget:.2g} of its error budget left."
            for one in status.gate
        ]
        + [f"The sequential test {one.describe()}" for one in status.trials],
    )
