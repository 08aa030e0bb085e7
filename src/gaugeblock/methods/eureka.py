"""Eureka (Ma et al., 2024): sample reward programs, train on each, keep the fittest, reflect."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple, TypeAlias

from msgspec import Meta, Struct

from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.search.rewards.league import Entry, League, ranked

Propose: TypeAlias = Callable[[Sequence[Entry], int], list[str]]
"""So many new programs, in the light of how all the earlier ones did."""

_FINALISTS = 3


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    rounds: Annotated[int, Meta(ge=0, le=100)] = 3
    samples: Annotated[int, Meta(ge=1, le=256)] = 8
    seeds: Annotated[int, Meta(ge=1, le=100)] = 3
    """Trainings for each program. The best few then get twice as many again."""
    fresh_seeds: Annotated[int, Meta(ge=6, le=10_000)] = 30
    """Pairs of trainings that confirm the winner."""


class Found(NamedTuple):
    winner: str
    entries: list[Entry]
    history: list[str]


def seeds(count: int, *purpose: object) -> list[int]:
    return [int(digest(*purpose, at), 16) for at in range(count)]


def search(
    league: League, propose: Propose, start: Sequence[str], plan: Settings, seed: int, say: Progress
) -> Found:
    """`start` is the incumbent, then any programs that the user wrote."""
    dealt, history = seeds(3 * plan.seeds, "search", seed), []
    entries = league.table(start, dealt[: plan.seeds], "Training")
    for number in range(1, plan.rounds + 1):
        sources = [*(entry.source for entry in entries), *propose(entries, plan.samples)]
        entries = league.table(sources, dealt[: plan.seeds], f"Round {number}, trainings")
        history.append(f"Round {number}: {_standing(entries)}")
        say(history[-1])
    # The best of many on a few seeds was partly lucky, so the leaders meet again on more.
    leaders = [entry.source for entry in ranked(entries[1:])[:_FINALISTS]]
    final = league.table([start[0], *leaders], dealt, "Play-off, trainings") if leaders else []
    history += [f"Play-off: {_standing(final)}"] if final else []
    # A fitter policy may have turned up since, and shown more of them to be hacked.
    entries = league.table([entry.source for entry in entries], dealt[: plan.seeds], "Checking")
    latest = {entry.source: entry for entry in (*entries, *final)}
    return Found(next((e.source for e in ranked(final)), start[0]), [*latest.values()], history)


def _standing(entries: Sequence[Entry]) -> str:
    old, *new = entries
    crashed, hacked = (sum(bool(getattr(e, fault)) for e in new) for fault in ("crash", "hack"))
    best = "".join(f"the best has fitness {e.fitness:.2f} and " for e in ranked(new)[:1])
    return (
        f"{len(new)} tried, {crashed} crashed, {hacked} hacked; "
        f"{best}the incumbent has {old.fitness:.2f}."
    )
