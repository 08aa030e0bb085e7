"""Reward programs without a model: weighted sums of terms in whatever a step exposes."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from gaugeblock.rules.reward import SIGNATURE, Tape
from gaugeblock.search.rewards.league import Entry, League, ranked
from gaugeblock.search.rewards.training import Footage

Terms: TypeAlias = dict[str, tuple[float, str]]
"""Each component's weight and expression."""

_LINE = re.compile(r' {8}"(\w+)": (-?[\d.]+(?:e[-+]\d+)?) \* (.+),')
_MOST_SIGNALS = 24
_SIZES = (1 / 3, 1, 3)
_FRESH = 0.25
_CURIOSITY = 0.15
_TRIES = 20


class Term(NamedTuple):
    name: str
    expression: str
    unit: float
    """The weight at which its sum over an episode is about 1."""
    lean: float
    """How that sum correlates with fitness, in the episodes seen."""


class Grammar:
    def __init__(self, league: League, probe: Footage, seed: int) -> None:
        self._league, self._probe, self._chance = league, probe, Random(seed)

    def __call__(self, entries: Sequence[Entry], count: int) -> list[str]:
        terms, chance, worst = self._terms(), self._chance, self._league.ends[0]
        # A reward that has done no better than the worst is nothing to build on.
        parents = [e for e in ranked(entries) if e.fitness > worst and _read(e.source)][:3]
        known, found = {entry.source for entry in entries}, list[str]()
        for _ in range(count * _TRIES):
            is_fresh = not parents or len(entries) == 1 or chance.random() < _FRESH
            child = _written(self._fresh(terms) if is_fresh else self._edited(parents, terms))
            if child not in known and len(found) < count:
                known.add(child)
                found.append(child)
        return found

    def _terms(self) -> dict[str, Term]:
        """Measured on an untrained policy's episodes, and on the fittest one's."""
        fittest = self._league.fittest
        tapes, fitness = self._probe.tapes + fittest.tapes, self._probe.fitness + fittest.fitness
        expressions = dict(_expressions(tapes, self._chance))
        every = _written({name: (1, expression) for name, expression in expressions.items()})
        pays, terms = self._league.trainer.pay(every, tapes), {}
        for name, expression in expressions.items():
            sums = np.array([pay.components[name] for pay in pays])
            varies = np.std(sums) > 1e-12 and np.std(fitness) > 1e-12
            lean = float(np.corrcoef(sums, fitness)[0, 1]) if varies else 0.0
            terms[name] = Term(name, expression, 1 / (float(np.sqrt(np.mean(sums**2))) or 1), lean)
        return terms

    def _fresh(self, terms: dict[str, Term]) -> Terms:
        """Shaping, most often beside a term for how the episode turns out."""
        chance, own = self._chance, terms["own"]
        outcome = chance.choice([{"own": (3 * own.unit, "own")}, self._sized(terms["end"], 3), {}])
        return outcome | {k: v for _ in range(chance.randint(1, 2)) for k, v in self._drawn(terms)}

    def _drawn(self, terms: dict[str, Term]) -> Iterator[tuple[str, tuple[float, str]]]:
        appeal = [_CURIOSITY + abs(term.lean) for term in terms.values()]
        [term] = self._chance.choices(list(terms.values()), appeal)
        yield from self._sized(term, 1).items()

    def _sized(self, term: Term, size: float) -> Terms:
        sign = 1 if self._chance.random() < (1 + term.lean) / 2 else -1
        return {term.name: (sign * size * self._chance.choice(_SIZES) * term.unit, term.expression)}

    def _edited(self, parents: Sequence[Entry], terms: dict[str, Term]) -> Terms:
        """One step of the advice that a model is given, read off the components' traces."""
        chance = self._chance
        parent = min(chance.choices(parents, k=2), key=parents.index)
        child, traces = _read(parent.source), parent.trainings[0].components
        size = {name: float(np.abs(traces[name]).mean()) for name in child}
        flattest = min(child, key=lambda name: float(np.ptp(traces[name])) / (size[name] or 1))
        match chance.choice(["add", "replace", "shrink", "grow", "cross"]):
            case "add":
                child.update(self._drawn(terms))
            case "replace":
                del child[flattest]
                child.update(self._drawn(terms))
            case "cross":
                child = _read(chance.choice(parents).source) | child
            case move:
                pick, factor = (max, 1 / 4) if move == "shrink" else (min, 4)
                name = pick(child, key=size.__getitem__)
                child[name] = factor * child[name][0], child[name][1]
        return child


def _expressions(tapes: Sequence[Tape], chance: Random) -> Iterator[tuple[str, str]]:
    yield from {"own": "own", "end": "terminated", "time": "1"}.items()
    for at, centre in _moving([row for tape in tapes for row in tape.observations], chance):
        now, was = (f"{seen}[{at}] {'-+'[centre < 0]} {abs(centre):.3g}" for seen in _SEEN)
        yield f"obs{at}_level", f"({now})"
        yield f"obs{at}_distance", f"abs({now})"
        yield f"obs{at}_rise", f"(next_obs[{at}] - obs[{at}])"
        yield f"obs{at}_outward", f"(abs({now}) - abs({was}))"
        yield f"obs{at}_motion", f"abs(next_obs[{at}] - obs[{at}])"
    for at, _ in _moving([row for tape in tapes for row in tape.actions], chance):
        yield f"action{at}_level", f"action[{at}]"
        yield f"action{at}_effort", f"action[{at}] ** 2"
    infos = [info for tape in tapes for info in tape.infos]
    keys = sorted({key for info in infos for key in info})
    for at, _ in _moving([[info.get(key, 0) for key in keys] for info in infos], chance):
        name = re.sub(r"\W", "_", keys[at])
        yield f"info_{name}", f"info.get({keys[at]!r}, 0)"


_SEEN = "next_obs", "obs"


def _moving(rows: Sequence[Sequence[float]], chance: Random) -> list[tuple[int, float]]:
    """Columns that are finite and vary, with their medians. Of many, each round draws others."""
    table = np.array(rows, float)
    usable = [at for at, one in enumerate(table.T) if np.abs(one).max() < 1e5 and np.ptp(one)]
    drawn = sorted(chance.sample(usable, min(len(usable), _MOST_SIGNALS)))
    return [(at, float(np.median(table[:, at]))) for at in drawn]


def _written(terms: Terms) -> str:
    lines = [f'        "{name}": {w:.3g} * {text},' for name, (w, text) in sorted(terms.items())]
    return "\n".join([SIGNATURE, "    return {", *lines, "    }", ""])


def _read(source: str) -> Terms:
    """Nothing, for a program that is not of this form."""
    terms = {name: (float(weight), text) for name, weight, text in _LINE.findall(source)}
    return terms if _written(terms) == source else {}
