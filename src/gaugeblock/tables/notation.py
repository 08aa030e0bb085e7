"""Numbers as a spreadsheet displays them: 1,234.5 in one country and 1.234,5 in the next."""

from collections.abc import Iterable

from gaugeblock.core.lazy import regex

# No leading zeros, no plus and no bare exponent: 007, +4420 and 12e4 are codes.
_WHOLE = "0|[1-9][0-9]*"
_EXPONENT = "([eE][+-][0-9]{1,3})?"
_GROUPERS = ". \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"

_WITH_POINT = regex(
    rf"-?(({_WHOLE})(\.[0-9]+)?{_EXPONENT}|[1-9][0-9]{{0,2}}(,[0-9]{{3}})+\.[0-9]+)"
)
_WITH_COMMA = regex(
    rf"-?({_WHOLE}|[1-9][0-9]{{0,2}}([{_GROUPERS}][0-9]{{3}})+)(,[0-9]+)?{_EXPONENT}"
)
_COMMA_TO_POINT = str.maketrans(",", ".", _GROUPERS)
_MAYBE_THOUSANDS = regex(r"-?[1-9][0-9]{0,2},[0-9]{3}")


def read_number(word: str, decimal_commas: bool) -> float | None:
    if decimal_commas and _WITH_COMMA.fullmatch(word):
        return float(word.translate(_COMMA_TO_POINT))
    return float(word.replace(",", "")) if _WITH_POINT.fullmatch(word) else None


def is_local(word: str) -> bool:
    """Whether it would read otherwise in a column that has decimal commas."""
    return not word.isdigit() and bool(_WITH_COMMA.fullmatch(word))


def has_decimal_commas(words: Iterable[str]) -> bool:
    """Whether a column holds only such numbers, and one of them, unlike `1,234`, settles it."""
    settled = False
    for word in words:
        if not _WITH_COMMA.fullmatch(word):
            return False
        settled = settled or ("," in word and not _MAYBE_THOUSANDS.fullmatch(word))
    return settled
