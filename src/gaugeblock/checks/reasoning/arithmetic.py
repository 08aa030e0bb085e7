"""The calculations written out in a text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from gaugeblock.checks.language import SCALES, content_stems, numbers
from gaugeblock.checks.reasoning.notation import evaluate, plain
from gaugeblock.core.lazy import regex

_LONGEST_SIDE = 200
# Calculator notes, as in `3 * 4 = <<3*4=12>>12`.
_NOTE = regex(r"<<([^<>=\n]*)=([^<>\n]*)>>")
_NOUN = r"(?!(?:and|or|is|are|so|to|then|for|in|at|with)\b)[^\W\d]{2,20}"
# The words between a number and the next operator. A lone letter is more likely a variable.
_UNIT = regex(
    rf"(?<=[\d%)])(?: ?{_NOUN}| [mghsL]|(?=/))(?:(?: ?/ ?| |-){_NOUN}){{0,3}}"
    r"(?= ?(?:[-+*/x] ?[\d(.]|\)|$))"
)
_TIMES = regex(r"(?<=[\d)%])(?: [xX] |x)(?=[\d(.])|(?<=%) of (?=[\d(.])")
_JOINED = regex(r"[a-zA-Zπ√!_]$|\d:$")
_REMAINDER = regex(r",? ?\(?(?:with )?(?:a )?(?:remainder|rem\b|R ?\d|\d+ left)", re.I)
# Words that carry part of a calculation, as in `half of 10 + 2 = 7`.
_OPERATOR_WORD = regex(
    r"(?:(?:half|third|quarter|\d\)?(?: \w+)?) of|twice|times|plus|minus| x) $", re.I
)
_SCALED = {"%": 100, "percent": 100, "cent": 100, "dozen": 12, **SCALES}
_CONVERSIONS = (2, 3, 4, 7, 12, 16, 24, 52, 60, 100, 365, 1000, 3600)


@dataclass(frozen=True)
class Step:
    line: int
    text: str
    operands: tuple[float, ...]
    results: tuple[float, ...]
    """The numbers after the equals sign: several, if it only simplifies the expression."""
    computed: float
    stated: float
    is_right: bool


def lines(text: str) -> list[str]:
    """The plain lines of a text, with an equation that runs over several joined into one."""
    joined = "\n".join(filter(None, map(str.strip, plain(text).splitlines())))
    return joined.replace("\n=", " =").splitlines()


def without_units(side: str) -> str:
    """`20 tickets x 12/ticket` as `20*12`."""
    return _TIMES.sub("*", _UNIT.sub("", side.rstrip()))


def steps(text: str) -> list[Step]:
    """The calculations that are right, and those that are surely wrong."""
    found: list[Step] = []
    for at, line in enumerate(lines(text)):
        sides = [*pairwise(_NOTE.sub("", line).split("=")), *_NOTE.findall(line)]
        read = [_step(at, left[-_LONGEST_SIDE:], right[:_LONGEST_SIDE]) for left, right in sides]
        # The prose usually repeats its note.
        found += {(step.computed, step.stated): step for step in read if step}.values()
    return found


def _step(line: int, before: str, after: str) -> Step | None:
    left, right = _ending(without_units(before)), _opening(without_units(after))
    operands, computed, stated = numbers(left), evaluate(left), evaluate(right)
    if len(operands) < 2 or computed is None or stated is None:
        return None
    results, rest = numbers(right), after.strip().removeprefix(right)
    if _REMAINDER.match(rest):
        computed = float(math.floor(computed))
    # In `3 + 4 = 7 * 2 = 14`, the first sign means "and then".
    if results[0] == computed:
        stated = computed
    decimals = re.search(r"\.(\d+)", right)
    rounding = 10.0 ** -len(decimals[1].rstrip("0") or "0" * 6) if decimals else 1e-6
    scales = _scales(f"{left} {right} {rest[:10]}")
    is_right = any(abs(computed * scale - stated) <= rounding for scale in scales)
    text = f"{left} = {right}"
    step = Step(line, text, tuple(operands), tuple(results), computed, stated, is_right)
    return step if is_right or not _words_may_explain(step, before, after) else None


def _ending(side: str) -> str:
    """The arithmetic that a text ends with, unless it is only part of an expression."""
    run = _leading(side[::-1])[::-1]
    expression = re.split(r"[.,] ", run)[-1]
    lead = side.removesuffix(expression)
    expression = expression.strip()
    # In `2x + 3 = 9`, the digits alone are not the equation.
    is_part = expression[:1] in "+-*/^" or (side[len(lead) :][:1] != " " and _JOINED.search(lead))
    if is_part:
        return ""
    return expression[1:] if expression.count("(") > expression.count(")") else expression


def _opening(side: str) -> str:
    """The arithmetic that a text opens with, unless it is a coefficient."""
    run = _leading(side)
    if run[-1:].isdigit() and _JOINED.match(side[len(run) :][:1]):
        return ""
    expression = re.split(r"[.,] | \((?!\d)", run)[0].strip().rstrip(" .,(-*/")
    return expression.removesuffix(")") if "(" not in expression else expression


def _leading(text: str) -> str:
    return text[: len(text) - len(text.lstrip("0123456789.,+-*/^()% "))]


def _scales(text: str) -> Iterator[float]:
    """The factors by which two sides may differ, as `0.5` does from `50%` or `50 cents`."""
    yield 1
    for name, scale in _SCALED.items():
        if name in text:
            yield from (scale, 1 / scale)


def _words_may_explain(step: Step, before: str, after: str) -> bool:
    """Whether the sides may be equal after all, as in `2 hours + 30 minutes = 150 minutes`."""
    left = step.text.partition(" = ")[0]
    if _OPERATOR_WORD.search(without_units(before).removesuffix(left)):
        return True
    units = [frozenset(content_stems(unit)) for unit in _UNIT.findall(before.rstrip()) if unit]
    if not units:
        return False
    result = content_stems(" ".join(after.split()[1:2]))
    # Terms must all be in one unit. Factors may hide a conversion, or yield a new unit.
    if "*" not in left or "+" in left or "-" in left:
        return len(units) < len(step.operands) or set(units) != {frozenset(result)}
    return not result <= frozenset.union(*units) or any(
        math.isclose(step.computed * factor**power, step.stated)
        for factor in (*_CONVERSIONS, *SCALES.values())
        for power in (1, -1)
    )
