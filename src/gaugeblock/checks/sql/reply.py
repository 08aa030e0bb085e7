"""Finding SQL in text: the query in an output, and the tables that a prompt defines."""

import re
from collections.abc import Iterator
from functools import lru_cache

from gaugeblock.checks.language import code_blocks
from gaugeblock.core.lazy import regex

QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*"""
"""Text within which punctuation means nothing."""

_WITH = r"with\s+(?:recursive\s+)?\S{1,80}\s{0,9}(?:\([^()]{0,500}\)\s{0,9})?\bas\b[^(.:]{0,30}\("
_OPENING = rf"(?:select\b|{_WITH})"
_OTHER = r"(?:insert|update|delete|drop|create|alter)\b"
STATEMENT = regex(rf"--|/\*|\(|{_OPENING}|{_OTHER}", re.I)

_QUERY = regex(rf"(?:--[^\n]*\n\s*|/\*.{{0,500}}?\*/\s*)*+\(?{_OPENING}", re.I | re.S)
# From the surest sign of a query's start to the least sure. A line that ends in a colon is prose.
_STARTS = [
    regex(rf"{before}(?={opening})(?![^\n]{{0,300}}:[ \t]*$)", re.I | re.M)
    for before, opening in [
        (r"\A", STATEMENT.pattern),
        (r"^[^\w`]{0,8}(?:sql:?\s{0,9})?", _OPENING),
        (r":[ \t]{1,9}", _OPENING),
        (r"\b", rf"(?-i:(?=SELECT|WITH)){_OPENING}"),
    ]
]
_KEYWORD = (
    r"(?i:select|from|where|group|order|by|having|limit|join|inner|left|right|cross|full|outer"
    r"|on|and|or|not|in|as|asc|desc|like|between|is null|is not|case|when|then|else|end|with"
    r"|union|intersect|except)\b"
)
_SENTENCE = rf"[*#]{{0,4}} ?(?!{_KEYWORD})[A-Z][a-z']{{0,20}}(?::|,? (?!{_KEYWORD})[a-z]+\b[ .,:])"
_END = regex(
    rf"{QUOTED}|(?P<end>(?<=;)(?!\s*(?i:{STATEMENT.pattern}))|\.?\n(?={_SENTENCE})"
    rf"|\n(?=[A-Z][a-z][^\n'\"-]{{0,300}}[.:!]$)|\.(?= {_SENTENCE}|\Z))",
    re.M,
)
_CREATE = regex(r"(?=\bcreate table\s)", re.I)
_TABLE = regex(rf"create table\s+(?:if not exists\s+)?(?:{QUOTED}|[^\s(]+)\s*\(", re.I)
_BRACKET = regex(rf"{QUOTED}|[()]")


@lru_cache(maxsize=4096)
def find_sql(output: str) -> str:
    if blocks := code_blocks(output, "sql", "sqlite", "mysql", "postgresql"):
        blocks = [block.strip() for block in blocks]
        return _final(blocks) or blocks[0]
    text = output.strip()
    starts = [start.search(text) for start in _STARTS]
    if not any(starts[:2]) and (inline := _final(text.split("`")[1::2])):
        return inline
    start = next(filter(None, starts), None)
    return _without_prose(text[start.end() :]) if start else text


def is_query(text: str) -> bool:
    """Whether it is a whole query, rather than a fragment, a schema or a result."""
    return bool(_QUERY.match(text) and re.search(r"\bfrom\b", text, re.I))


def _final(snippets: list[str]) -> str | None:
    """The last query, since drafts come first, unless it only quotes a part of an earlier one."""
    final = whole = None
    for snippet in filter(is_query, snippets):
        words = " ".join(snippet.rstrip(";").split())
        if not whole or not (f"({words})" in whole or f"( {words} )" in whole):
            final, whole = snippet, words
    return final


def _without_prose(text: str) -> str:
    ends = (found.start() for found in _END.finditer(text) if found["end"] is not None)
    return text[: next(ends, None)].strip()


def table_definitions(text: str) -> Iterator[str]:
    """The `CREATE TABLE` statements, each up to the bracket that closes its columns."""
    for part in filter(_TABLE.match, _CREATE.split(text)):
        depth = 0
        for token in _BRACKET.finditer(part):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if token[0] == ")" and not depth:
                yield part[: token.end()]
                break
