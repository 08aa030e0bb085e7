"""Why weights that fit the labels may still not be what the labellers meant."""

from collections.abc import Iterator, Sequence
from itertools import combinations, compress
from math import log

import numpy as np

from gaugeblock.core.cases import Case
from gaugeblock.core.wording import plural
from gaugeblock.rules.expressions import Numbers
from gaugeblock.rules.values import Values, margin
from gaugeblock.search.values.testimony import Testimony
from gaugeblock.stats.agreement import correlation

_ALIKE, _NEARLY_THE_SAME = 0.5, 0.9
_CLEAR_ODDS = 20
_MOST_NAMED = 3


def cautions(said: Testimony, values: Values, cases: Sequence[Case]) -> Iterator[str]:
    names, told = said.readings.names, said.exercised()
    for name, tasks, is_told in zip(names, said.exercises, told, strict=True):
        if not is_told:
            how = (
                f"is exercised in only {plural(int(tasks), 'task')}"
                if tasks
                else "is never exercised"
            )
            yield f"{name} {how}, so any weight or veto on it fits. The search keeps its share."
    design, names = said.design(values)[:, told], tuple(compress(names, told))
    figures = dict(zip(names, design.T, strict=True))
    alike = {both: correlation(*map(figures.__getitem__, both)) for both in combinations(names, 2)}
    for one, other in sorted(alike, key=alike.__getitem__, reverse=True)[:_MOST_NAMED]:
        if alike[one, other] >= _NEARLY_THE_SAME:
            yield (
                f"{one} and {other} nearly repeat each other (r = {alike[one, other]:.2f}), "
                "so what they share counts twice."
            )
    credit, rulings = said.credit(values), values.rulings(said.readings)
    unruled = np.full(len(rulings), np.nan)

    def adds(extra: Numbers, known: Numbers, ruled: Numbers) -> bool:
        """Whether the labels clearly rise with a figure, beyond what is known."""
        more = said.fit(np.column_stack([known, extra]), ruled, credit).log_evidence
        return more - said.fit(known, ruled, credit).log_evidence > log(_CLEAR_ODDS)

    for name in names:
        if adds(-figures[name], design[:, :0], unruled):
            yield f"The labels favour a lower {name}, and no weight can be negative. Reverse it."
    sizes = np.log1p([[len(output) for output in cases[at].outputs] for at in said.positions]).T
    length = margin(sizes / (np.ptp(sizes) or 1))
    for word, figure in (("longer", length), ("shorter", -length)):
        if adds(figure, design, rulings):
            yield f"The labels favour {word} outputs, beyond what the dimensions explain."
        for place, name in enumerate(names):
            r = correlation(figures[name], figure)
            if r >= _ALIKE and adds(figure, np.delete(design, place, axis=1), rulings):
                yield (
                    f"Length confound: {word} outputs have a higher {name} (r = {r:.2f}), and "
                    "length could stand in for it. Label cases in which the two disagree."
                )
