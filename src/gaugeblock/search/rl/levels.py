"""Where levels come from, and which of them may be played."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from gaugeblock.core.errors import InputError
from gaugeblock.search.rl.episodes import Environment, Episode

Level: TypeAlias = dict[str, Any]
"""The keyword arguments of an environment. Elsewhere a level goes by its JSON, as text."""

_TRIES = 100


class Played(NamedTuple):
    level: str
    regret: float
    ease: float
    """The return less the regret."""
    is_solved: bool


Editor: TypeAlias = Callable[[Sequence[Played], np.random.Generator], Iterable[object]]
"""Gives a level for each parent, or a text that says why it has none."""


def as_text(level: object) -> str:
    if not isinstance(level, Mapping):
        raise TypeError(f"a level is a dict of keyword arguments, not {type(level).__name__}")
    return msgspec.json.encode(level, order="sorted", enc_hook=lambda v: v.tolist()).decode()


def each(edit: Callable[[Level, np.random.Generator], Level]) -> Editor:
    """The function gets a copy, which it may change."""
    return lambda parents, chance: [edit(msgspec.json.decode(p.level), chance) for p in parents]


def has_succeeded(episode: Episode) -> bool:
    """As Gymnasium's goal environments report it, or else whether it ended on a reward."""
    return bool(episode.info.get("is_success", episode.terminated and episode.rewards[-1] > 0))


@dataclass
class Levels:
    make: Callable[..., Environment]
    generate: Callable[[np.random.Generator], Level]
    editor: Editor | None = None
    valid: Callable[[Level], object] | None = None
    solved: Callable[[Episode], object] = has_succeeded
    held_out: Collection[str] = ()
    refused: Counter[str] = field(default_factory=Counter)
    """How many levels were not played, by cause."""

    def environment(self, level: str) -> Environment:
        return self.make(**msgspec.json.decode(level))

    def fresh(self, count: int, chance: np.random.Generator) -> list[str]:
        drawn = (self.generate(chance) for _ in range(_TRIES * count))
        if not (found := list(islice(self.playable(drawn), count))):
            [(why, _)] = self.refused.most_common(1)
            raise InputError(
                f"None of {_TRIES * count:,} generated levels can be played; mostly, {why}.",
                "Correct `generate` or `valid`.",
            )
        return found

    def edited(self, parents: Sequence[Played], chance: np.random.Generator) -> list[str]:
        assert self.editor
        return list(self.playable(self.editor(parents, chance)))

    def playable(self, levels: Iterable[object]) -> Iterator[str]:
        for level in levels:
            try:
                why = level if isinstance(level, str) else self._fault(as_text(level))
            except Exception as error:
                why = f"{type(error).__name__}: {error}"[:100].rstrip(".")
            if why:
                self.refused[why] += 1
            else:
                yield as_text(level)

    def _fault(self, level: str) -> str | None:
        if level in self.held_out:
            return "it is a held-out level"
        if self.valid and not self.valid(msgspec.json.decode(level)):
            return "it is not valid"
        with closing(self.environment(level)) as environment:
            environment.reset(seed=0)
        return None
