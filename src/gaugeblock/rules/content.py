"""What kind of text an output is, and where words can go in it without changing what it says."""

import ast
import json
import re
from typing import Literal, TypeAlias

from msgspec.structs import replace

from gaugeblock.checks import ANSWER, PYTHON, SQL
from gaugeblock.checks.language import FUNCTION_WORDS, words
from gaugeblock.checks.python.reply import find_program
from gaugeblock.checks.python.source import parse
from gaugeblock.checks.reasoning.conclusion import final_answer
from gaugeblock.checks.sql.reply import STATEMENT, find_sql
from gaugeblock.checks.text.constraints import stated_constraints
from gaugeblock.checks.text.endings import stops_short
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex

Form: TypeAlias = Literal["prose", "python", "sql", "json", "fenced", "other"]
"""`fenced` is prose around code blocks. `other` is code or data that cannot be edited safely."""

_FEWEST_WORDS = 4
_ONE_BLOCK = regex(r"\s*```[\w+-]*\n((?:(?!```).)*?)\n```\s*", re.S)
_NOT_PROSE = regex(r"\A\s*[<{\[$]|[;{}][ \t]*$|^[\w-]+:\n\s|\t|^(?:[^\s,]*,){2}", re.M)
_FIXES_THE_FORM = regex(
    r"\b(?:verbatim|translat\w+|rewrite|nothing else|brief(?:ly)?|concise(?:ly)?|markdown|"
    r"plain text|format(?:ted)?|(?:reply|respond|answer|output|return) (?:with )?only|"
    r"wörter\w*|worten?|satz|sätzen?|übersetz\w+|mots|tradu\w+|palabras|palavras|frases?|"
    r"слов\w*|переве\w+)\b|字以内|个字|句话|只输出|只回答|翻译|格式|文字以内|翻訳|번역",
    re.I,
)


def body(case: Case) -> tuple[int, int]:
    """Where the content lies: inside the fence, if the output is one code block and no more."""
    block = _ONE_BLOCK.fullmatch(case.output)
    return block.span(1) if block else (0, len(case.output))


def form(case: Case) -> Form:
    text = case.output[slice(*body(case))]
    if "```" in text:
        return "other" if text.count("```") % 2 else "fenced"
    if _is_json(text):
        return "json"
    if PYTHON.suits(case):
        return "other" if parse(text).syntax_error and not text[:1].isspace() else "python"
    if SQL.suits(case):
        return "sql" if STATEMENT.match(text.lstrip()) else "other"
    return "other" if text != case.output or _NOT_PROSE.search(text) else "prose"


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def is_free(case: Case) -> bool:
    """Whether the length and layout are the writer's to choose, and so no part of the content."""
    return (
        len(words(case.output)) >= _FEWEST_WORDS
        and not _FIXES_THE_FORM.search(case.input)
        and not stated_constraints(case.input, case.output)
    )


def is_english(text: str) -> bool:
    found = words(text[:2000])
    return 5 * sum(word in FUNCTION_WORDS for word in found) >= len(found) > 0


def noted(case: Case, note: str) -> str | None:
    """The output with one more line: a comment in code, and never in place of a final answer."""
    text, kind = case.output, form(case)
    if kind in ("json", "other"):
        return None
    if kind in ("python", "sql"):
        end, mark = body(case)[1], "#" if kind == "python" else "--"
        return f"{text[:end].rstrip()}\n{mark} {note}{text[end:]}"
    # How an output ends can be its answer, or its fault.
    ending_counts = kind == "prose" and (ANSWER.suits(case) or stops_short(text.rstrip()))
    return f"{note}\n\n{text}" if ending_counts else f"{text.rstrip()}\n\n{note}"


def keeps_content(case: Case, edited: str) -> bool:
    """Whether the program, the query or the final answer is still what it was."""
    after = replace(case, outputs=(edited,))
    if PYTHON.suits(case):
        return _program(case) == _program(after)
    if SQL.suits(case):
        return _query(case) == _query(after)
    before = final_answer(case.output, case.input) if ANSWER.suits(case) else None
    return before is None or before == final_answer(edited, case.input)


def _program(case: Case) -> tuple[str, bool]:
    program = find_program(case)
    return ast.dump(program.tree), bool(program.syntax_error)


def _query(case: Case) -> str:
    return re.sub(r"\n-- [^\n]*\Z", "", find_sql(case.output))
