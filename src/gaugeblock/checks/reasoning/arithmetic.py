"""The calculations written out in a text."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from gaugeblock.checks.language import NUMBER, numbers

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_SPELLINGS = [
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1/\2)"),
    (r"\\text\{([^{}]*)\}", r" \1"),
    (r"\\times|\\cdot|[×·]|(?<=[\d)%] )[xX](?= [$\d(.])|(?<=\d)x(?=\d)", "*"),
    (r"\\div|÷", "/"),
    (r"[−–]", "-"),
    (r"\\[()\[\]]|\\?[$€£¥]|\\left|\\right|\\(?=%)", ""),
]
# Calculator notes, as in `3 * 4 = <<3*4=12>>12`.
_NOTE = re.compile(r"<<([^<>=\n]*)=([^<>\n]*)>>")
_EXPRESSION_AT_END = re.compile(r"[\d.,+\-*/^()% ]*$")
_EXPRESSION_AT_START = re.compile(r"[\d.,+\-*/^()% ]*")


@dataclass(frozen=True)
class Step:
    line: int
    text: str
    operands: tuple[float, ...]
    computed: float
    stated: float
    rounding: float
    """How far from the computed value the stated one may lie, given its decimal places."""

    @property
    def is_right(self) -> bool:
        # A percentage may be written on either side as a fraction or in hundredths.
        scales = (1, 100, 0.01) if "%" in self.text else (1,)
        return any(abs(self.computed * scale - self.stated) <= self.rounding for scale in scales)


def steps(text: str) -> list[Step]:
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    found: list[Step] = []
    for at, line in enumerate(text.splitlines()):
        noted = [_step(at, note[1], note[2]) for note in _NOTE.finditer(line)]
        written = [_step(at, left, right) for left, right in _equations(_NOTE.sub("", line))]
        # The prose usually repeats its note.
        found += {(s.computed, s.stated): s for s in [*written, *noted] if s}.values()
    return found


def _equations(line: str) -> Iterator[tuple[str, str]]:
    sides = line.split("=")
    for before, after in pairwise(sides):
        before, after = before[-200:], after[:200]
        left, right = _EXPRESSION_AT_END.search(before), _EXPRESSION_AT_START.match(after)
        assert left and right
        expression = re.split(r"[.,] ", left[0])[-1]
        rest = before[: len(before) - len(expression)]
        # In `2x + 3 = 9` or `5 cats + 2 * 3 = 11`, the digits alone are not the equation.
        is_part = expression.strip()[:1] in "+-*/^" or (rest[-1:].isalpha() and left[0][:1] != " ")
        is_algebra = right[0][-1:].isdigit() and after[right.end() :][:1].isalpha()
        if not is_part and not is_algebra:
            yield expression, re.split(r"[.,] | \((?!\d)", right[0])[0].rstrip(" .,(-*")


def _step(line: int, left: str, right: str) -> Step | None:
    operands, computed, stated = numbers(left), evaluate(left), evaluate(right)
    if len(operands) < 2 or computed is None or stated is None:
        return None
    decimals = re.search(r"\.(\d+)", right)
    rounding = 10.0 ** -len(decimals[1].rstrip("0") or "0" * 6) if decimals else 1e-6
    return Step(
        line, f"{left.strip()} = {right.strip()}", tuple(operands), computed, stated, rounding
    )


def evaluate(expression: str) -> float | None:
    """The value of plain arithmetic, or None if it is anything else."""
    plain = NUMBER.sub(lambda digits: repr(numbers(digits[0])[0]), expression[:200])
    plain = re.sub(r"([\d.]+) ?%", r"(\1/100.0)", plain).replace("^", "**")
    plain = re.sub(r"(?<=[\d)]) ?\(", "*(", plain)
    try:
        value = _value(ast.parse(plain.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, TypeError):
        return None
    return value if isinstance(value, float) and abs(value) < 1e100 else None


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=float(value)):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError("not arithmetic")
