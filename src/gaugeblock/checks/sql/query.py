"""A parsed query, and how it sits with the schema."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, excerpt, flag
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.sql.reply import QUOTED, STATEMENT, find_sql, is_query, table_definitions
from gaugeblock.checks.sql.schema import Field, Schema, read_schema
from gaugeblock.core.cases import Case

_LONGEST_QUERY = 100_000
_MOST_NODES = 20_000
"""Counting those that sqlglot drops as it backtracks, which it does exponentially on some texts."""
_DIALECTS = ("sqlite", "postgres", "mysql", "tsql", "bigquery", "snowflake")


def _is_sql(case: Case) -> bool:
    return bool(case.database) or is_query(find_sql(case.output))


SQL = Family("sql", suits=_is_sql)


@dataclass(frozen=True)
class Query:
    question: str
    notes: str
    """What the context says beside its table definitions, such as what a term refers to."""
    text: str
    tree: Any
    """None if it does not parse. sqlglot is slow to import, so its types are not named."""
    schema: Schema | None

    @property
    def request(self) -> str:
        return f"{self.question}\n{self.notes}"

    @property
    def strict_text(self) -> str:
        """The text with columns in backticks: SQLite reads a wrong name in quotes as a string."""
        quoted = [node for node in self.nodes("column") if node.this.args.get("quoted")]
        values = {node.name for node in quoted if not _must_be_column(node)}
        names = {node.name for node in quoted if "`" not in node.name} - values
        backticked = {f'"{name}"': f"`{name}`" for name in names}
        return re.sub(QUOTED, lambda token: backticked.get(token[0], token[0]), self.text)

    def nodes(self, *kinds: str) -> list[Any]:
        """The nodes of these sqlglot kinds, such as `select` or `join`."""
        return [node for node in self._nodes if node.key in kinds]

    @cached_property
    def _nodes(self) -> list[Any]:
        return list(self.tree.walk()) if self.tree else []

    def field(self, node: Any) -> Field | None:
        """The column that a node names, if it names exactly one."""
        if node.key != "column" or not self.schema:
            return None
        name = node.name.lower()
        tables = self._tables.get((self._selects[id(node)], node.table.lower()), ())
        owners = [table for table in tables if name in self.schema.columns[table]]
        return (owners[0], name) if len(owners) == 1 else None

    @cached_property
    def _selects(self) -> dict[int, int | None]:
        """The select that each node stands in, by their ids."""
        selects: dict[int, int | None] = {}
        for node in self._nodes:
            is_select = node.parent is not None and node.parent.key == "select"
            selects[id(node)] = id(node.parent) if is_select else selects.get(id(node.parent))
        return selects

    @cached_property
    def _tables(self) -> dict[tuple[int | None, str], set[str]]:
        """Those of the schema that an alias, or none, may mean within a select."""
        tables = defaultdict(set)
        for table in self.nodes("table"):
            select, name = self._selects[id(table)], table.name.lower()
            if select and self.schema and name in self.schema.columns:
                for alias in ("", table.alias_or_name.lower()):
                    tables[select, alias].add(name)
        return dict(tables)

    def equalities(self) -> Iterator[tuple[Any, Any]]:
        for node in self.nodes("eq", "neq"):
            yield node.this, node.expression
        for node in self.nodes("in"):
            inner = node.args.get("query")
            for other in inner.unnest().selects[:1] if inner else node.expressions:
                yield node.this, other


def _must_be_column(node: Any) -> bool:
    """Whether a string would make no sense where the node stands."""
    parent = node.parent
    if parent.key == "select":
        # The branches of a union are often told apart by a label.
        return parent.parent is None and any(n.key == "from" for n in parent.iter_expressions())
    if parent.key in ("eq", "neq", "gt", "gte", "lt", "lte", "like"):
        return parent.this is node and parent.expression.key == "literal"
    return parent.key in ("ordered", "group", "sum", "avg")


def queries(bench: Bench) -> list[Query]:
    schema_of, tree_of, notes_of = cache(read_schema), cache(_parse), cache(_notes)
    return [
        Query(case.input, notes_of(case.context), text, tree_of(text), schema)
        for case in bench.cases
        for text in [find_sql(case.output)]
        for schema in [schema_of(case.database) if case.database else None]
    ]


def _notes(context: str) -> str:
    kept, at = [], 0
    for definition in table_definitions(context):
        start = context.index(definition, at)
        kept.append(context[at:start])
        at = start + len(definition)
    return "".join((*kept, context[at:]))


def parsed_queries(bench: Bench) -> list[Query | None]:
    return [query if query and query.tree else None for query in bench.analyse(queries)]


def _parse(text: str) -> Any:
    if len(text) > _LONGEST_QUERY or not STATEMENT.match(text):
        return None
    import sqlglot

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    for dialect in _DIALECTS:
        try:
            return sqlglot.parse_one(text, read=dialect, max_nodes=_MOST_NODES)
        except RecursionError:
            break
        except Exception as fault:  # Some malformed texts trip sqlglot itself.
            if "Maximum number of AST nodes" in str(fault):
                break
    return None


@SQL.check(queries, failure="syntax", trust=Trust.CERTAIN, fires_at=(1,), root=True)
def syntax_error(query: Query) -> Result:
    """The output is not a statement in any common dialect."""
    return flag(None if query.tree else f"“{excerpt(query.text)}” does not parse")


@SQL.check(parsed_queries, failure="schema", trust=Trust.STRONG, fires_at=(1,), needs=("database",))
def absent_values(query: Query) -> Result:
    """How many filters compare a column with text that it never holds."""
    if not query.schema:
        return None
    absent = []
    for column, value in query.equalities():
        # SQLite reads a double-quoted name that is no column as text.
        is_text = value.is_string or (
            value.key == "column" and value.this.args.get("quoted") and not query.field(value)
        )
        if is_text and (field := query.field(column)) and not query.schema.holds(field, value.name):
            absent.append(f"{'.'.join(field)} = '{value.name}'")
    return count(absent, "no row has")


@SQL.check(parsed_queries, failure="schema", trust=Trust.STRONG, fires_at=(1,), needs=("database",))
def unrelated_joins(query: Query) -> Result:
    """How many joins match columns that neither a foreign key nor a shared name relates."""
    if not query.schema or not query.schema.references:
        return None
    linked = [{field[0], to[0]} for field, to in query.schema.references.items()]
    unrelated = []
    for one, other in query.equalities():
        left, right = query.field(one), query.field(other)
        if left and right and query.schema.target(left) != query.schema.target(right):
            has_a_key = any(left[0] in tables for tables in linked) and any(
                right[0] in tables for tables in linked
            )
            if has_a_key and left[1] != right[1]:
                unrelated.append(f"{'.'.join(left)} = {'.'.join(right)}")
    return count(unrelated, "no foreign key for")


@SQL.check(parsed_queries, failure="complexity", trust=Trust.HINT)
def complexity(query: Query) -> Result:
    """How many joins, subqueries, groupings and alternatives the query has."""
    parts = len(query.nodes("join", "select", "group", "or", "not")) - 1
    return Reading(parts, f"{parts} joins, subqueries, groupings and alternatives")
