"""Whether a query matches the question that it was written for."""

import re
from typing import Any, NamedTuple

from gaugeblock.checks.base import Result, Trust, count
from gaugeblock.checks.language import content_stems, numbers, spelled_numbers
from gaugeblock.checks.sql.query import SQL, Query, parsed_queries
from gaugeblock.core.lazy import regex

# English words that ask for each aggregate.
_CUES = {
    "count": r"how (?:many|much|often)|count|total|number of|numbers of|frequenc|amount",
    "avg": r"average|mean|avg",
    "sum": r"total|sum|how (?:many|much)|number of|amount|combined",
    "max": r"max|[a-z]est\b|most|last",
    "min": r"min|[a-z]est\b|least|first",
}
# In "the city with the largest number of shops", the number ranks; it is not asked for.
_RANKING = regex(
    r"(?:[a-z]est|most|least|by(?: the)?|order of(?: the)?) (?:number of|count|total|average)"
)


class _Written(NamedTuple):
    """A node as evidence. Writing one out takes as long as all those inside it, so it waits."""

    node: Any

    def __str__(self) -> str:
        try:
            return str(self.node.sql())
        except RecursionError:
            return "a deeply nested expression"


def _selected(query: Query) -> list[Any]:
    return list(getattr(query.tree, "selects", []))


def _name_stems(name: str) -> set[str]:
    return content_stems(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))


@SQL.check(parsed_queries, failure="wrong result", trust=Trust.STRONG, fires_at=(1,))
def unasked_aggregates(query: Query) -> Result:
    """How many counts, sums and the like are returned, beside other columns, unasked."""
    asked = _RANKING.sub("", query.request.lower())
    selected = [column.unalias() for column in _selected(query)]
    uncued = {kind for kind, cue in _CUES.items() if not re.search(cue, asked)}
    unasked = [_Written(column) for column in selected if column.key in uncued]
    return count(unasked if len(unasked) < len(selected) else [], "not asked for")


@SQL.check(parsed_queries, failure="wrong result", trust=Trust.HINT, fires_at=(1,))
def unasked_columns(query: Query) -> Result:
    """How many returned columns share no word with the question."""
    asked = content_stems(query.request)
    columns = [column.unalias() for column in _selected(query)]
    names = [column.name for column in columns if column.key in ("column", "star")]
    unasked = [
        name
        for name in names
        if not _name_stems(name) & asked and not any(s in name.lower() for s in asked if len(s) > 2)
    ]
    return count(unasked, "not mentioned in the question")


@SQL.check(parsed_queries, failure="ignored input", trust=Trust.HINT, fires_at=(1,))
def ignored_values(query: Query) -> Result:
    """How many numbers and quoted values in the question are missing from the query."""
    question = query.question.strip().rpartition("\n")[2]
    # A value that the notes explain may rightly be written another way.
    covered = f"{query.text}\n{query.notes}".lower()
    used = set(numbers(covered))
    missing = [f"{n:g}" for n in numbers(question) if n > 1 and not {n - 1, n, n + 1} & used]
    quoted = re.findall(r"""(?<!\w)["'“‘]([^"'”’]{1,80})["'”’](?!\w)""", question)
    missing += [value for value in quoted if value.strip().lower() not in covered]
    return count(missing, "not in the query")


@SQL.check(parsed_queries, failure="unsupported", trust=Trust.HINT, fires_at=(1,))
def invented_values(query: Query) -> Result:
    """How many numbers in the query's filters are missing from the question."""
    given = {0, 1, *numbers(query.request), *spelled_numbers(query.request)}
    filters = [n for n in query.nodes("literal") if n.is_number and n.parent.key != "round"]
    invented = [n.name for n in filters if not set(numbers(n.name)) <= given]
    return count(invented, "not in the question")


@SQL.check(parsed_queries, failure="wrong result", trust=Trust.HINT, fires_at=(1,))
def loose_conditions(query: Query) -> Result:
    """How many outer joins and alternatives let in rows that the question did not ask for."""
    question = query.request.lower()
    loose: list[object] = []
    if not re.search(r"\b(?:no|not|never|without|even|including|any)\b|n['’]t", question):
        loose += [f"{join.side} JOIN" for join in query.nodes("join") if join.side]
    if not re.search(r"\b(?:or|either)\b", question):
        lists = [node for node in query.nodes("in") if len(node.expressions) > 1]
        loose += map(_Written, [*query.nodes("or"), *lists])
    return count(loose, "wider than the question")
