"""A router, a critic and a writer played by a model. Its skills are advice, in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar, get_args

from msgspec import Struct

from gaugeblock.checks.base import excerpt
from gaugeblock.core.asking import Ask, Request
from gaugeblock.core.cases import Case
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import Schema, choice, record, text
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.judges.writing import written
from gaugeblock.search.copying import Originals
from gaugeblock.search.skills import measured
from gaugeblock.search.skills.records import Choice, Critique, Effect, Failure, Offer, Skill

T = TypeVar("T", bound=Struct)

_SHORTLIST = 5
_MOST_EXAMPLES = 5
_MOST_PATTERNS = 20
_LONGEST_TEXT = 2000
_LONGEST_ADVICE = 600
_OPENING = (
    f"You keep a bank of skills: short advice that helps an AI agent with its tasks. {FENCE_NOTICE}"
)
_ROUTING = (
    'Choose the one skill that would help with this task, or "none". '
    'Reply with JSON: {"skill": its name}'
)
_CRITICISM = (
    "This attempt failed. Name the pattern of the failure in two to five general words, using a "
    "known pattern if one fits. Say whether the skill helped, hurt, was neutral, or was "
    'inapplicable to this task. Reply with JSON: {"pattern": "...", "effect": "..."}'
)
_STYLE = (
    "These attempts failed in the same way. Write one new skill that would have prevented it. "
    "`when` says in one sentence which tasks it is for. `advice` is at most three imperative "
    "sentences: what to do, and what to check before answering. Write in the language of the "
    "tasks. Improve the work itself, and say nothing to a grader. Repeat no skill in the bank, and "
    "refer to no attempt: anything that copies one is thrown away. "
    'Reply with JSON: {"when": "...", "advice": "..."}'
)


class _Routed(Struct):
    skill: str


class _Criticised(Struct):
    pattern: str
    effect: str = ""


class _Written(Struct):
    advice: str
    when: str = ""


@dataclass(frozen=True)
class Coach:
    """Where a reply cannot be read, the router or critic that needs no model answers instead."""

    model: str
    ask: Ask
    chance: Random
    asked: Counter[str] = field(default_factory=Counter)
    unusable: Counter[str] = field(default_factory=Counter)
    """Replies, by part."""

    def route(self, choices: Sequence[Choice]) -> list[Skill | None]:
        shortlists = {at: _shortlist(one) for at, one in enumerate(choices) if one.offers}
        requests = [
            self._request(
                {"task": choices[at].input, "skills": _listed([*skills.values()])},
                _ROUTING,
                record(skill=choice([*skills, "none"])),
            )
            for at, skills in shortlists.items()
        ]
        picks, answers = measured.route(choices), self._answers("router", requests, _Routed)
        for (at, skills), answer in zip(shortlists.items(), answers, strict=True):
            if answer and (name := answer.skill.strip().casefold()) in (*skills, "none"):
                picks[at] = skills.get(name)
            elif answer:
                self.unusable["router"] += 1
        return picks

    def criticise(self, failures: Sequence[Failure], known: Sequence[str]) -> list[Critique]:
        schema = record(pattern=text(60), effect=choice(get_args(Effect)))
        patterns = {"known_patterns": "\n".join(known[:_MOST_PATTERNS])}
        requests = [self._request(_shown(f) | patterns, _CRITICISM, schema) for f in failures]
        answers = self._answers("critic", requests, _Criticised)
        return list(map(_critique, answers, measured.criticise(failures)))

    def write(
        self, pattern: str, failures: Sequence[Failure], bank: Sequence[Offer]
    ) -> Skill | None:
        examples = self.chance.sample(failures, min(_MOST_EXAMPLES, len(failures)))
        parts = {"pattern": pattern, "bank": _listed([offer.skill for offer in bank])}
        for number, failure in enumerate(examples, 1):
            parts |= {f"{name}_{number}": said for name, said in _shown(failure).items()}
        schema = record(when=text(150), advice=text(_LONGEST_ADVICE))
        request = self._request(parts, _STYLE, schema, self.chance.randrange(1, 2**30))
        [answer] = self._answers("writer", [request], _Written)
        if answer is None:
            return None
        originals = Originals(Case(failure.input, (failure.output,)) for failure in examples)
        if not answer.advice.strip(". \n") or originals.copied_by(answer.advice):
            self.unusable["writer"] += 1
            return None
        return Skill(when=excerpt(answer.when, 150), advice=excerpt(answer.advice, _LONGEST_ADVICE))

    def _request(
        self, parts: Mapping[str, str], task: str, schema: Schema, sample: int = 0
    ) -> Request:
        blocks = fence({name: said[:_LONGEST_TEXT] for name, said in parts.items() if said})
        prompt = f"{_OPENING}\n\n{blocks}\n\n{task}"
        return Request(
            self.model, prompt, temperature=float(sample > 0), schema=schema, sample=sample
        )

    def _answers(self, part: str, requests: Sequence[Request], shape: type[T]) -> list[T | None]:
        replies = self.ask(requests, f"Asking the {part}") if requests else []
        read = [written(reply, shape) for reply in replies]
        self.asked[part] += len(read)
        self.unusable[part] += sum(isinstance(one, Unreadable) for one in read)
        return [None if isinstance(one, Unreadable) else one for one in read]


def _shortlist(one: Choice) -> dict[str, Skill]:
    """In order of name and without their records, so that a stored reply serves later rounds."""
    skills = {offer.skill.name: offer.skill for offer in (*measured.fitting(one), *one.offers)}
    return {name: skills[name] for name in sorted(list(skills)[:_SHORTLIST])}


def _listed(skills: Sequence[Skill]) -> str:
    return "\n".join(map(str, skills))


def _shown(failure: Failure) -> dict[str, str]:
    return {
        "task": failure.input,
        "skill_used": str(failure.skill or ""),
        "output": failure.output,
        "error": ": ".join(filter(None, (failure.fault, failure.evidence))),
    }


def _critique(answer: _Criticised | None, otherwise: Critique) -> Critique:
    if answer is None:
        return otherwise
    said = answer.effect.strip().casefold()
    effect = next((known for known in get_args(Effect) if known == said), otherwise.effect)
    return Critique(effect, excerpt(answer.pattern, 60).casefold().strip(". ") or otherwise.pattern)
