"""The numbers that an output states and its source does not, however each writes them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from gaugeblock.checks.language import SCALES, numbers, spelled_numbers
from gaugeblock.core.lazy import regex

_SCALES = SCALES | {"k": 1e3, "m": 1e6, "mio": 1e6, "b": 1e9, "bn": 1e9, "mrd": 1e9}
_SCALES |= {"万": 1e4, "亿": 1e8, "億": 1e8}
_FIGURE = regex(
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'’]\d{3}){1,5}(?!\d)|\d+(?:[.,]\d+)*)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?",
    re.I,
)


def new_figures(output: str, source: str) -> list[str]:
    given, rounded = _given(source)

    def is_given(figure: re.Match[str]) -> bool:
        readings, parts = _readings(figure), set(numbers(figure[0]))
        is_rounded = figure["scale"] and rounded & (readings - parts)
        # Its parts are numbers in their own right in a list such as "3,4,5".
        return bool(given & readings or is_rounded) or parts <= given

    written = [figure[0] for figure in _FIGURE.finditer(output) if not is_given(figure)]
    # "One" is more often a pronoun than a count.
    spelled = sorted(set(spelled_numbers(output)) - given - {1})
    return list(dict.fromkeys([*written, *map(str, spelled)]))


@lru_cache(maxsize=64)
def _given(source: str) -> tuple[set[float], set[float]]:
    """Its numbers as they stand, and rounded: "4.5 million" is a fair way to say 4,512,000."""
    # Tokenised text writes 1,000.5 as "1, 000. 5".
    joined = re.sub(r"(?<=\d[.,]) (?=\d)", "", source)
    given = {*numbers(source), *spelled_numbers(source)}
    for figure in _FIGURE.finditer(source if joined == source else f"{source}\n{joined}"):
        given.update(_readings(figure))
    return given, {float(f"{value:.{digits}g}") for value in given for digits in (1, 2, 3)}


def _readings(figure: re.Match[str]) -> set[float]:
    """What a figure may mean, with or without its scale: "5 m" may be metres."""
    scale = _SCALES.get((figure["scale"] or "").lower(), 1)
    return {round(value * by, 6) for value in _values(figure["digits"]) for by in (1, scale)}


def _values(digits: str) -> Iterator[float]:
    """The value with a decimal point, and with a decimal comma."""
    for separator in ",.":
        ungrouped = re.sub(rf"[{separator}\s'’](?=\d{{3}}(?!\d))", "", digits)
        with suppress(ValueError):
            yield float(ungrouped.replace(",", ".") if separator == "." else ungrouped)
