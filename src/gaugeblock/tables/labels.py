"""A column of labels, and the kind of judging that it implies.

A message quotes only the label at fault, because the others may be sealed.
"""

import re
from collections.abc import Sequence

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.tables.sheet import Sheet, quoted

_PASS_FAIL = ("pass", "fail")
_PREFERENCES = ("a", "b", "tie")
_BINARY: dict[Verdict | None, Verdict] = {1.0: "pass", 0.0: "fail"}
CHOICES: dict[Kind, tuple[str, ...]] = {"pass_fail": _PASS_FAIL, "pairwise": _PREFERENCES}
UNSURE = "cannot tell"
_UNSURE = re.compile(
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


class Labels:
    """The verdicts in a sheet's label column, to be checked against each other."""

    def __init__(self, sheet: Sheet, heading: object, verdicts: list[Verdict | None]) -> None:
        self._sheet = sheet
        self._heading = heading
        self._verdicts = verdicts = [None if is_unsure(one) else one for one in verdicts]
        self._given = {i: verdict for i, verdict in enumerate(verdicts) if verdict is not None}

    def of_pairs(self) -> tuple[Sequence[Verdict | None], Kind]:
        remedy = "Label each pair a, b or tie, or leave the cell empty."
        for index, verdict in self._given.items():
            if isinstance(verdict, float):
                problem = "is ambiguous for a pair: some count outputs from 0, and some from 1"
                raise self._error(index, problem, remedy)
            if verdict not in _PREFERENCES:
                raise self._error(index, "does not say which output is better", remedy)
        return self._verdicts, "pairwise"

    def of_single_outputs(self, hint: Kind | None) -> tuple[Sequence[Verdict | None], Kind | None]:
        words = [i for i, verdict in self._given.items() if isinstance(verdict, str)]
        grades = [i for i, verdict in self._given.items() if isinstance(verdict, float)]
        for index in words:
            self._check_pass_fail(index)
        if hint != "graded" and all(self._given[index] in _BINARY for index in grades):
            verdicts = [_BINARY.get(verdict, verdict) for verdict in self._verdicts]
            return verdicts, "pass_fail" if self._given else None
        if words and grades:
            raise self._mixture(words, grades)
        return self._verdicts, "graded" if grades else "pass_fail" if words else None

    def _check_pass_fail(self, index: int) -> None:
        if self._given[index] in _PREFERENCES:
            raise self._error(
                index,
                "compares two outputs, but there is only one",
                "Use pass, fail or a number, or name the outputs output_a and output_b.",
            )
        if self._given[index] not in _PASS_FAIL:
            raise self._error(
                index,
                "is not a known spelling or an unambiguous number",
                "Use pass or fail, a number such as 4.5, or an empty cell for no label. "
                "To ignore the column, pass `--column label=`.",
            )

    def _mixture(self, words: list[int], grades: list[int]) -> InputError:
        remedy = "Use one kind of label throughout: pass and fail, or numbers."
        beyond_binary = [index for index in grades if self._given[index] not in _BINARY]
        if beyond_binary and len(beyond_binary) <= len(words):
            return self._error(beyond_binary[0], "is a grade among pass/fail labels", remedy)
        return self._error(words[0], "is a pass/fail label among grades", remedy)

    def _error(self, index: int, problem: str, remedy: str) -> InputError:
        cell = quoted(self._sheet.records[index][self._heading])
        return self._sheet.error(index, f"has the label {cell}, which {problem}", remedy)
