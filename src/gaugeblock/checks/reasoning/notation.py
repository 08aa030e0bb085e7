"""Mathematics in Markdown or LaTeX, rewritten as plain text, and its value."""

import ast
import operator
import re
from collections.abc import Callable
from functools import lru_cache

from gaugeblock.checks.language import NUMBER, numbers
from gaugeblock.core.lazy import regex

_GROUP = r"\{([^{}]*)\}"
_DEEPEST_NESTING = 3
_COMMANDS = [
    (r"\{,\}|(?<=\d)(?:,\\!|\\,)(?=\d{3})", ","),
    (rf"\\(?:text\w{{0,2}}|math\w\w|mbox){_GROUP}", r" \1"),
    (r"(?<=\d) ?\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
    (r"\\[dt]?frac\{([\w.]+)\}\{([\w.]+)\}", r"(\1/\2)"),
    (rf"\\[dt]?frac{_GROUP}{_GROUP}", r"((\1)/(\2))"),
    (rf"\\sqrt{_GROUP}", r"√(\1)"),
    (r"\^\{?\\circ\}?", "°"),
    (r"\^\{(\w+)\}", r"^\1"),
    (rf"\^{_GROUP}", r"^(\1)"),
    (rf"\\boxed{_GROUP}", r"\1"),
]
_SYMBOLS = [
    (r"\\\\", "\n"),
    (r"\\[()\[\]]|\\?[$€£¥]|\\left|\\right|\\(?=%)|&(?= ?=)|\\(?:begin|end)\{[\w*]+\}", ""),
    (r"\\[,;! ]|\\q?quad", " "),
    (r"(?<=[\d)])( ?)\*\*\1(?=[\d(])", "^"),
    (r"[ \t]+", " "),
    (r"(?m)\*\*|`|^ ?[-*+•] ", ""),
    (r"\\times|\\cdot|[×·]", "*"),
    (r"\\div|÷", "/"),
    (r"\\approx", "≈"),
    (r"\\pi\b", "π"),
    (r"[−–]", "-"),
    (r" +", " "),
]
_MIXED_NUMBER = regex(r"(?<![\d./])(\d+) (\d+/\d+)")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """The text without emphasis, bullets, currency signs or LaTeX."""
    # A command matches only once those inside it are gone.
    commands = _COMMANDS * _DEEPEST_NESTING if "{" in text or "\\" in text else []
    for spelling, replacement in commands + _SYMBOLS:
        text = re.sub(spelling, replacement, text)
    return text


@lru_cache(maxsize=4096)
def evaluate(expression: str) -> float | None:
    """The value of plain arithmetic, or None if it is anything else."""
    code = _MIXED_NUMBER.sub(r"(\1+\2)", expression[:200])
    code = NUMBER.sub(lambda digits: repr(numbers(digits[0])[0]), code)
    code = re.sub(r"([\d.]+) ?%", r"(\1/100.0)", code).replace("^", "**")
    code = re.sub(r"(?<=[\d)]) ?\(", "*(", code)
    if not re.fullmatch(r"[-+*/(). \de]+", code):
        return None
    try:
        value = _value(ast.parse(code.strip(), mode="eval").body)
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
