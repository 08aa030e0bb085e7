"""Comparison with a reference answer, in a column that the criterion's policy names."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from gaugeblock.checks.base import CHECKS, Check, Family, Reading, Result, Trust, excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.python import PYTHON
from gaugeblock.checks.reasoning import ANSWER
from gaugeblock.checks.sql import SQL
from gaugeblock.checks.text import TEXT

REFERENCE = Family("reference", suits=lambda case: False)


def _read(dissent: Check, bench: Bench, column: str) -> Sequence[Result]:
    """Dissent from a pool whose only other member is the reference."""
    given = {at: str(c.columns[column]) for at, c in enumerate(bench.cases) if column in c.columns}
    outputs = [bench.cases[at] for at in given]
    references = [replace(bench.cases[at], outputs=(text,)) for at, text in given.items()]
    results = dissent.read(Bench([*outputs, *references], 2 * list(given), bench.run))
    readings = {
        at: Reading(result.value, f"the {column} is “{excerpt(given[at])}”")
        for at, result in zip(given, results, strict=False)
        if isinstance(result, Reading)
    }
    return [readings.get(at) for at in range(len(bench))]


for _family in (PYTHON, SQL, ANSWER, TEXT):
    _dissent = CHECKS[f"{_family.name}.dissent"]
    REFERENCE.add(
        _family.name,
        f"How far the output differs from a reference, as `{_dissent.name}` measures it.",
        partial(_read, _dissent),
        failure="wrong result",
        trust=Trust.STRONG,
        needs=tuple(need for need in _dissent.needs if need != "peers"),
        settings={"column": str},
    )
