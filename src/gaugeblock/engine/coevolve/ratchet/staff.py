"""Who plays the router, the critic and the writer: a model, measurement or the user's functions."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from random import Random
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from gaugeblock.agents.broker import raise_if_outage
from gaugeblock.core.errors import InputError
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.search.skills import measured
from gaugeblock.search.skills.loop import Staff
from gaugeblock.search.skills.practice import Practice
from gaugeblock.search.skills.prompted import Coach
from gaugeblock.search.skills.records import Choice, Critique, Failure, Offer, Skill

T = TypeVar("T")


def hire(run: Run, coach: Coach, practice: Practice, training: Sequence[str]) -> Staff:
    root, settings = run.root, run.config.skills

    def mutate(given: Mapping[str, Any], chance: Random) -> dict[str, Any]:
        first, moved = root.values, root.edited(values=given).mutated(chance).values
        return {name: value for name, value in moved.items() if value != first[name]}

    tuner = measured.Tuner(practice, training, mutate, coach.chance)
    built_in = {
        "model": Staff(coach.route, coach.criticise, coach.write),
        "measured": Staff(measured.route, measured.criticise, tuner),
    }
    own = _Own(run)
    parts = {}
    for part in Staff._fields:
        given = getattr(settings, part) or ("model" if coach.model else "measured")
        if given == "model" and not coach.model:
            raise InputError(f"The {part} is to be a model, and none is named.", "Pass --model.")
        if part in run.staff:
            parts[part] = getattr(own, part)
        elif str(given) in built_in:
            parts[part] = getattr(built_in[given], part)
        else:
            raise InputError(
                f"There is no {part} called {given!r}.", "Use model, measured or FILE.py:NAME."
            )
    if parts["writer"] is tuner and not root.declared:
        raise InputError(
            "Nothing can write a skill.",
            "Pass --model, declare [parameters] for skills to set, or give [skills] a `writer`.",
        )
    return Staff(**parts)


class _Own:
    """The user's functions. Their answers are checked, and kept so that a killed run resumes."""

    def __init__(self, run: Run) -> None:
        self._run, self._turns = run, count()

    def router(self, choices: Sequence[Choice]) -> list[Skill | None]:
        def pick(choice: Choice) -> Skill | None:
            skills = {offer.skill.name: offer.skill for offer in choice.offers}
            name = self._answer("router", str | None, *choice) if skills else None
            if name and name not in skills:
                raise _misanswered("router", f"{name!r} is not among the offers")
            return skills[name] if name else None

        return self._once(list[Skill | None], lambda: list(map(pick, choices)))

    def critic(self, failures: Sequence[Failure], known: Sequence[str]) -> list[Critique]:
        def criticise(failure: Failure, usual: Critique) -> Critique:
            said = self._answer("critic", str | Critique, failure)
            return replace(usual, pattern=said) if isinstance(said, str) else said

        usual = measured.criticise(failures)
        return self._once(list[Critique], lambda: list(map(criticise, failures, usual)))

    def writer(
        self, pattern: str, failures: Sequence[Failure], bank: Sequence[Offer]
    ) -> Skill | None:
        def write() -> list[Skill]:
            said = self._answer("writer", str | Skill | None, pattern, failures, bank)
            skill = Skill(advice=said or "") if not isinstance(said, Skill) else said
            try:
                self._run.root.edited(values=skill.settings)
            except ValueError as fault:
                raise _misanswered("writer", str(fault)) from fault
            return [skill] if skill.advice or skill.settings else []

        return next(iter(self._once(list[Skill], write)), None)

    def _answer(self, part: str, shape: Any, *arguments: object) -> Any:
        try:
            said = self._run.staff[part](*arguments)
        except Exception as error:
            raise_if_outage(error, f"Your {part}")
            raise _misanswered(part, f"it raised {error!r}") from error
        try:
            return msgspec.convert(said, shape)
        except msgspec.ValidationError as fault:
            raise _misanswered(part, str(fault)) from fault

    def _once(self, kind: type[T], compute: Callable[[], T]) -> T:
        return self._run.journal.once(f"staff {next(self._turns)}", kind, compute)


def _misanswered(part: str, why: str) -> InputError:
    return InputError(
        f"Your {part} gave no usable answer: {why}.",
        "docs/methods/double-ratchet.md says what it takes and returns.",
    )
