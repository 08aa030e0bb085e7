"""The worked examples in a coding task: asserts, doctests, `call -> result` lines and samples."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from gaugeblock.checks.python.hints import typical_arguments
from gaugeblock.checks.python.literals import expression, is_literal, literal, values
from gaugeblock.checks.python.samples import samples
from gaugeblock.checks.python.source import parse
from gaugeblock.core.lazy import regex

ENTRY = "solution"
"""Stands for the function under test in an example that does not name it."""
MOST_EXAMPLES = 8

_MOST_CANDIDATES = 4 * MOST_EXAMPLES
_MOST_LINES = 12
_LONGEST_EXAMPLE = 5000
_HOLE = "__arguments__"
_ASSERT = regex(r"\bassert\b")
_DOCTEST = regex(
    r"^[ \t]*>>> ?(.+(?:\n[ \t]*\.\.\. .*)*)((?:\n(?![ \t]*(?:>>>|\"\"\"|'''|```))[ \t]*\S.*)*)",
    re.M,
)
_GIVES = r"(?:==>|==|=>|->|➞|→|returns?|gives|(?:should|must) (?:return|be|give|equal))"
_RESULT = r" {0,3}`?(?=([^`\n]{1,1000}))"
_ARROW = regex(
    rf"(?<!def )(?<![\w.])([\w.]{{1,80}}\(.{{0,500}}?\))`? {{0,3}}(?:# ?)?{_GIVES}{_RESULT}"
)
_PROSE = regex(rf"\b[Ff]or `?(\w+ ?=.{{1,500}}?)`?,? the (?:output|result) {_GIVES}{_RESULT}")
_REMARK = regex(r"[.;] | #|,? (?:and (?=`|\w+\()|because |since )|, (?=\w+\()")


@dataclass(frozen=True)
class Example:
    subject: str
    """The expression to evaluate. Without `written`, it is true of code that is right."""
    written: str = ""
    """What the task shows that it gives or prints."""
    call: str = ""
    """The call under test, with a hole for its arguments, inside any wrapper such as `set()`."""
    arguments: tuple[object, ...] = ()
    keywords: tuple[str, ...] = ()
    """The arguments' names, if the example gives them."""
    setup: tuple[str, ...] = ()
    """The statements of a doctest that come between the last example and this one."""
    formal: bool = False
    """Whether it is written as code, which makes its names and its result binding."""
    anonymous: bool = False
    """Whether it calls `ENTRY`."""

    @property
    def test(self) -> str:
        return f"{self.subject} == {self.written}" if self.written else self.subject

    def call_with(self, arguments: tuple[object, ...]) -> str:
        texts = list(map(literal, arguments))
        if self.keywords and not self.anonymous:
            texts = list(map("{}={}".format, self.keywords, texts))
        return self.call.replace(_HOLE, ", ".join(texts))


@lru_cache(maxsize=1024)
def examples(prompt: str) -> tuple[Example, ...]:
    """The examples in the most exact style that the task uses."""
    for style in (_formal, _arrows, _unnamed, _hinted):
        if found := tuple(islice(style(prompt), MOST_EXAMPLES)):
            return found
    return ()


def _formal(prompt: str) -> Iterator[Example]:
    for test in dict.fromkeys(_asserts(prompt)):
        # An assert that calls nothing on literals is part of some code, not an example.
        if (example := _example(test, formal=True)) and example.call:
            yield example
    yield from _doctests(prompt)


def _asserts(prompt: str) -> Iterator[str]:
    for found in islice(_ASSERT.finditer(prompt), _MOST_CANDIDATES):
        lines = prompt[found.start() : found.start() + _LONGEST_EXAMPLE].splitlines()
        spans = ["\n".join(lines[:end]) for end in range(1, min(len(lines), _MOST_LINES) + 1)]
        for span in [*spans, lines[0].partition("`")[0], lines[0].rpartition(". ")[0]]:
            match parse(span.rstrip(" .")).tree.body:
                case [ast.Assert(test=test)]:
                    yield ast.unparse(test)
                    break


def _doctests(prompt: str) -> Iterator[Example]:
    setup: list[str] = []
    for found in islice(_DOCTEST.finditer(prompt), 4 * _MOST_CANDIDATES):
        code = re.sub(r"\n[ \t]*\.\.\. ", "\n", found[1])
        written = "\n".join(line.strip() for line in found[2].strip().splitlines())
        node = expression(code)
        if isinstance(node, ast.Compare) and not written.startswith(("True", "False")):
            example = _example(code, formal=True)
        elif node and written and not written.startswith("Traceback"):
            example = _example(code.partition("  #")[0], written, formal=True)
        else:
            example = None
        if example:
            yield replace(example, setup=tuple(setup))
        setup = [] if example else [*setup, code]


def _arrows(prompt: str) -> Iterator[Example]:
    for call, rest in islice(dict.fromkeys(_ARROW.findall(prompt)), _MOST_CANDIDATES):
        if (written := _result(rest)) and (example := _example(call, written)) and example.call:
            yield example


def _unnamed(prompt: str) -> Iterator[Example]:
    """Examples that give arguments and a result, but no function."""
    pairs = [(sample.input, sample.outputs[0].partition("\n")[0]) for sample in samples(prompt)]
    for given, rest in islice([*pairs, *_PROSE.findall(prompt)], _MOST_CANDIDATES):
        listed = re.sub(r",?\n(?=[ \t]*\w+ ?=)", ", ", given.replace("`", ""))
        written = _result(rest.strip("`"))
        if written and (example := _example(f"{ENTRY}({listed})", written)) and example.call:
            example = replace(example, anonymous=True)
            yield replace(example, subject=example.call_with(example.arguments))


def _hinted(prompt: str) -> Iterator[Example]:
    """A call with nothing to test, from which mutations can start."""
    if arguments := typical_arguments(prompt):
        yield Example("", call=f"{ENTRY}({_HOLE})", arguments=arguments, anonymous=True)


def _result(text: str) -> str | None:
    """The literal that the text consists of, but for a closing remark."""
    ends = [len(text), *(remark.start() for remark in islice(_REMARK.finditer(text), 4))]
    return next(filter(is_literal, (text[:end].rstrip(" .,") for end in ends)), None)


def _example(subject: str, written: str = "", formal: bool = False) -> Example | None:
    if not (root := expression(subject)):
        return None
    example = Example(subject, written, formal=formal)
    calls = [
        (side, node, arguments)
        for side in ([root.left, *root.comparators] if isinstance(root, ast.Compare) else [root])
        for node in ast.walk(side)
        if isinstance(node, ast.Call) and all(keyword.arg for keyword in node.keywords)
        if (arguments := values(node.args or [keyword.value for keyword in node.keywords]))
    ]
    if not calls:
        return example
    side, call, arguments = min(calls, key=lambda found: _is_builtin(found[1]))
    keywords: tuple[str, ...] = ()
    if not call.args:
        keywords, call.keywords = tuple(str(keyword.arg) for keyword in call.keywords), []
    call.args = [ast.Name(_HOLE)]
    wrapped = isinstance(side, ast.Call) and _is_builtin(side) and len(side.args) == 1
    holed = ast.unparse(side if wrapped else call)
    return replace(example, call=holed, arguments=arguments, keywords=keywords)


def _is_builtin(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and hasattr(builtins, call.func.id)
