"""Whether a proposal copies a labelled case, which would be memory passing for a rule."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gaugeblock.core.cases import Case

# Scripts without spaces count a character as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
_RUN = 8
_SHORTEST_WHOLE = 4
_CASES_THAT_MAKE_A_HABIT = 3


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _runs(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (words[at : at + _RUN] for at in range(len(words) - _RUN + 1))


class Originals:
    """`allowed` is the user's own wording, which a proposal may repeat whatever else does."""

    def __init__(self, cases: Iterable[Case], allowed: str = "") -> None:
        holders: dict[tuple[str, ...], set[str]] = defaultdict(set)
        wholes = set()
        for case in cases:
            for words in map(_words, (case.input, case.context, *case.outputs)):
                wholes.add(words)
                for run in _runs(words):
                    holders[run].add(case.input)
        own = _words(allowed)
        rare = {run for run, inputs in holders.items() if len(inputs) < _CASES_THAT_MAKE_A_HABIT}
        self._runs = rare.difference(_runs(own))
        spelt = (_spelt(words) for words in wholes if len(words) >= _SHORTEST_WHOLE)
        self._wholes = [whole for whole in spelt if whole not in _spelt(own)]

    def copied_by(self, proposal: str) -> bool:
        words = _words(proposal)
        spelt = _spelt(words)
        return not self._runs.isdisjoint(_runs(words)) or any(w in spelt for w in self._wholes)


def _spelt(words: tuple[str, ...]) -> str:
    return f" {' '.join(words)} "
