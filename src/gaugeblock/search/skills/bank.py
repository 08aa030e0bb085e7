"""The skills that have been written, and what each has contributed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random
from statistics import fmean
from typing import Literal, TypeAlias

from msgspec.structs import replace

from gaugeblock.search.skills.practice import Practice
from gaugeblock.search.skills.records import Job, Offer, Skill

State: TypeAlias = Literal["active", "retired", "evicted", "rolled back"]

_DOUBT = 20
"""Imagined trials with no gain, which keep a lucky newcomer behind a proven skill."""
_SPREAD = 0.4
"""About the standard deviation of one task's gain."""


def ranked(offers: Iterable[Offer]) -> list[Offer]:
    return sorted(offers, key=lambda offer: -offer.merit)


def drawn(offer: Offer, chance: Random) -> Offer:
    """Thompson sampling: a skill that has had few trials is sometimes taken for the best."""
    return replace(offer, merit=chance.gauss(offer.merit, _SPREAD / (offer.trials + 1) ** 0.5))


@dataclass
class Entry:
    skill: Skill
    born: int
    state: State = "active"
    uses: int = 0
    tasks: set[str] = field(default_factory=set)
    """The training tasks that were routed to it."""
    barred: set[str] = field(default_factory=set)
    """Those to which the critic found it inapplicable."""


class Bank:
    def __init__(self, practice: Practice) -> None:
        self._practice = practice
        self.entries: dict[str, Entry] = {}

    @property
    def active(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.state == "active"]

    def offer(self, entry: Entry) -> Offer:
        """Each task is set against itself with no skill, so easy tasks earn a skill nothing."""
        passes = self._practice.passes
        gains = [passes(Job(task, entry.skill)) - passes(Job(task)) for task in entry.tasks]
        merit = sum(gains) / (len(gains) + _DOUBT)
        return Offer(entry.skill, len(gains), fmean(gains) if gains else None, merit)

    def offers(self) -> list[Offer]:
        return ranked(map(self.offer, self.active))

    def has(self, skill: Skill) -> bool:
        """Whatever became of it, so that a skill that was thrown out is not written again."""
        return any(
            (entry.skill.key, entry.skill.when) == (skill.key, skill.when)
            for entry in self.entries.values()
        )

    def admit(self, skill: Skill, born: int) -> Skill:
        skill = replace(skill, name=f"s{len(self.entries) + 1}")
        self.entries[skill.name] = Entry(skill, born)
        return skill
