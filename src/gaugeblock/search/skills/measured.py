"""A router, a critic and a writer that need no model. Their skills are settings of parameters."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from random import Random
from typing import Any

from gaugeblock.checks.language import FUNCTION_WORDS, content_stems, stem, words
from gaugeblock.search.skills.practice import Practice
from gaugeblock.search.skills.records import Choice, Critique, Failure, Job, Offer, Skill

_DRAFTS = 4
_PROBES = 8
"""Failures that each draft is tried on, beside as many other tasks."""
_MOST_FAILURES = 24
_MOST_CHANCE = 0.05


def fitting(choice: Choice) -> list[Offer]:
    """The skills that are for any task, or whose `when` shares a word with this one."""
    stems = content_stems(choice.input)
    return [o for o in choice.offers if not o.skill.when or stems & content_stems(o.skill.when)]


def route(choices: Sequence[Choice]) -> list[Skill | None]:
    """The fitting skill of the greatest merit, if that is better than using none."""
    return [next((o.skill for o in fitting(choice) if o.merit > 0), None) for choice in choices]


def criticise(failures: Sequence[Failure], known: Sequence[str] = ()) -> list[Critique]:
    """The pattern is what fired. A skill hurt if the task passes without it."""
    return [
        Critique("hurt" if failure.passes_bare else "neutral", failure.fault or "failed")
        for failure in failures
    ]


@dataclass(frozen=True)
class Tuner:
    """Varies the settings that the failures would be routed to, and keeps what repairs most."""

    practice: Practice
    training: Sequence[str]
    mutate: Callable[[Mapping[str, Any], Random], dict[str, Any]]
    chance: Random

    def __call__(self, _: str, failures: Sequence[Failure], bank: Sequence[Offer]) -> Skill | None:
        [(parent, _count)] = Counter(
            skill and skill.name for skill in route([Choice(f.input, bank) for f in failures])
        ).most_common(1)
        start = next((offer.skill for offer in bank if offer.skill.name == parent), None)
        failed = self._some([failure.task for failure in failures], _MOST_FAILURES)
        # Tried on failures alone, any change would look like a repair.
        probes = [*failed[:_PROBES], *self._some(self.training, _PROBES)]
        settings = start.settings if start else {}
        drafts = [Skill(settings=self.mutate(settings, self.chance)) for _ in range(_DRAFTS)]
        # The start comes first, so a tie keeps it.
        best = max([start, *drafts], key=lambda skill: len(self._passed(probes, skill)))
        if best is None or best is start:
            return None
        return Skill(when=self._cue(self._passed(failed, best)), settings=best.settings)

    def _some(self, tasks: Sequence[str], most: int) -> list[str]:
        return self.chance.sample(tasks, min(most, len(tasks)))

    def _passed(self, tasks: Sequence[str], skill: Skill | None) -> list[str]:
        marks = self.practice.run([Job(task, skill) for task in tasks])
        return [task for task, mark in zip(tasks, marks, strict=True) if mark.passed]

    def _cue(self, repaired: Sequence[str]) -> str:
        """A word that all the repaired tasks have, if chance would seldom have given them one."""
        inputs = self.practice.inputs
        holders = Counter(s for task in self.training for s in content_stems(inputs[task]))
        had = [content_stems(inputs[task]) for task in repaired]
        if not had or not (shared := set.intersection(*had)):
            return ""
        rarest, size = min(sorted(shared), key=holders.__getitem__), len(had)
        as_rare = sum(comb(count, size) for count in holders.values() if count <= holders[rarest])
        if as_rare > _MOST_CHANCE * comb(len(self.training), size):
            return ""
        spelt = (word for word in words(inputs[repaired[0]]) if word not in FUNCTION_WORDS)
        return next(word for word in spelt if stem(word) == rarest)
