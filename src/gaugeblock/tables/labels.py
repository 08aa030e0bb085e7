"""A column of labels, and the kind of judging that it implies.

A message quotes only the label at fault, because the others may be sealed.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeAlias

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
from gaugeblock.tables.sheet import Sheet, quoted

_Sort: TypeAlias = Literal["word", "preference", "binary", "grade", "unsure", "unknown"]

_PASS_FAIL = ("pass", "fail")
_PREFERENCES = ("a", "b", "tie")
_BINARY: dict[Verdict | None, Verdict] = {1.0: "pass", 0.0: "fail"}
_SORTS: dict[Verdict | None, _Sort] = {
    **dict.fromkeys(_PASS_FAIL, "word"),
    **dict.fromkeys(_PREFERENCES, "preference"),
    **dict.fromkeys(_BINARY, "binary"),
}
CHOICES: dict[Kind, tuple[str, ...]] = {"pass_fail": _PASS_FAIL, "pairwise": _PREFERENCES}
UNSURE = "cannot tell"
_UNSURE = regex(
    r"\W*(can[\W_]*(no)?t[\W_]*(tell|say)|do[\W_]*n[o\W]?t[\W_]*know|not[\W_]*sure|un(sure|clear))\W*",
    re.IGNORECASE,
)


def is_unsure(label: object) -> bool:
    return isinstance(label, str) and bool(_UNSURE.fullmatch(label))


def as_label(verdict: Verdict | None, kind: Kind) -> Verdict:
    """One label, where the kind is known. A `ValueError` says what was wanted."""
    label = _BINARY.get(verdict, verdict) if kind == "pass_fail" else verdict
    if label is None or not (label in CHOICES[kind] if kind in CHOICES else type(label) is float):
        raise ValueError(", ".join(CHOICES.get(kind, ["a number"])))
    return label


def settled(verdict: Verdict | None, kind: Kind | None) -> Verdict | None:
    """A label of a column that has been found to be of this kind."""
    if verdict is None or _sort_of(verdict) == "unsure":
        return None
    return _BINARY.get(verdict, verdict) if kind == "pass_fail" else verdict


def _sort_of(verdict: Verdict) -> _Sort:
    if verdict in _SORTS:
        return _SORTS[verdict]
    return "grade" if isinstance(verdict, float) else "unsure" if is_unsure(verdict) else "unknown"


class Labels:
    """A sheet's label column, whose verdicts are checked against each other."""

    def __init__(self, sheet: Sheet, heading: object, verdicts: Iterable[Verdict | None]) -> None:
        self._sheet, self._heading = sheet, heading
        self._counts = Counter[_Sort]()
        self._first: dict[_Sort, int] = {}
        for index, verdict in enumerate(verdicts):
            if verdict is not None and (sort := _sort_of(verdict)) != "unsure":
                self._counts[sort] += 1
                self._first.setdefault(sort, index)

    def kind_of_pairs(self) -> Kind:
        remedy = "Label each pair a, b or tie, or leave the cell empty."
        for sort, index in self._first.items():
            if sort in ("binary", "grade"):
                problem = "is ambiguous for a pair: some count outputs from 0, and some from 1"
                raise self._error(index, problem, remedy)
            if sort != "preference":
                raise self._error(index, "does not say which output is better", remedy)
        return "pairwise"

    def kind_of_single_outputs(self, hint: Kind | None) -> Kind | None:
        for sort, index in self._first.items():
            if sort == "preference":
                raise self._error(
                    index,
                    "compares two outputs, but there is only one",
                    "Use pass, fail or a number, or name the outputs output_a and output_b.",
                )
            if sort == "unknown":
                raise self._error(
                    index,
                    "is not a known spelling or an unambiguous number",
                    "Use pass or fail, a number such as 4.5, or an empty cell for no label. "
                    "To ignore the column, pass `--column label=`.",
                )
        counts = self._counts
        if not (counts["grade"] or (counts["binary"] and hint == "graded")):
            return "pass_fail" if counts else None
        if counts["word"]:
            raise self._mixture()
        return "graded"

    def _mixture(self) -> InputError:
        remedy = "Use one kind of label throughout: pass and fail, or numbers."
        if 0 < self._counts["grade"] <= self._counts["word"]:
            return self._error(self._first["grade"], "is a grade among pass/fail labels", remedy)
        return self._error(self._first["word"], "is a pass/fail label among grades", remedy)

    def _error(self, index: int, problem: str, remedy: str) -> InputError:
        cell = quoted(self._sheet.records[index][self._heading])
        return self._sheet.error(index, f"has the label {cell}, which {problem}", remedy)
