import sqlite3
import time
from contextlib import closing

import pytest
from made_up import read, values

from gaugeblock.checks.sql.reply import find_sql, table_definitions

SCHEMA = """
CREATE TABLE shop (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
CREATE TABLE sale (id INTEGER PRIMARY KEY, shop_id INTEGER REFERENCES shop, price REAL);
"""
QUESTION = "Which is the name of each shop in Leeds?"
RIGHT = "SELECT name FROM shop WHERE town = 'Leeds'"


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "it's a shop.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            f"{SCHEMA} INSERT INTO shop VALUES (1, 'Ink', 'Leeds'), (2, 'Oak', 'York');"
            "INSERT INTO sale VALUES (1, 1, 5), (2, 1, 7);"
        )
    return str(path)


@pytest.mark.parametrize(
    ("check", "bad"),
    [
        ("sql.syntax_error", "I would look in the shop table."),
        ("sql.absent_values", 'SELECT name FROM shop WHERE town = "leeds"'),
        ("sql.unrelated_joins", "SELECT name FROM shop JOIN sale ON shop.id = sale.price"),
        ("sql.unasked_aggregates", "SELECT name, count(*) FROM shop GROUP BY name"),
        ("sql.unasked_columns", "SELECT name, town FROM shop"),
        ("sql.invented_values", "SELECT name FROM shop WHERE id > 7"),
        ("sql.loose_conditions", "SELECT name FROM shop WHERE town = 'Leeds' OR id = 1"),
        pytest.param("sql.fails_to_run", "SELECT owner FROM shop", marks=pytest.mark.sandbox),
        pytest.param(
            "sql.empty_result", "SELECT count(*) FROM shop WHERE id = 9", marks=pytest.mark.sandbox
        ),
        pytest.param("sql.duplicate_rows", "SELECT shop_id FROM sale", marks=pytest.mark.sandbox),
    ],
)
def test_a_check_reads_the_drawback(database, check, bad):
    assert values(check, QUESTION, bad, f"Try:\n```sql\n{RIGHT};\n```", database=database) == [1, 0]


@pytest.mark.sandbox
def test_queries_cannot_write_or_run_for_ever(database):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    queries = ["DELETE FROM shop", "ATTACH 'other.db' AS other", endless]
    assert values("sql.fails_to_run", QUESTION, *queries, database=database) == [1, 1, 1]
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT count(*) FROM shop").fetchone() == (2,)


@pytest.mark.sandbox
def test_dissent_compares_results_not_wording_or_order(database):
    same = ["SELECT name, town FROM shop", "SELECT town, name FROM shop ORDER BY id DESC"]
    assert values("sql.dissent", QUESTION, *same, RIGHT, database=database) == [0.5, 0.5, 1]
    assert values("sql.outvoted", QUESTION, *same, RIGHT, database=database) == [0, 0, 1]


@pytest.mark.sandbox
def test_a_schema_in_the_prompt_stands_in_for_a_database():
    bad, good = read("sql.fails_to_run", QUESTION, "SELECT owner FROM shop", RIGHT, context=SCHEMA)
    assert "no such column: owner" in bad.evidence
    assert good.value == 0
    assert read("sql.empty_result", QUESTION, RIGHT, context=SCHEMA) == [None]


@pytest.mark.parametrize(
    "reply",
    [
        "The query is `{}`, which uses `town`.",
        "Use this: {}; it lists them.",
        "You can run {}. This lists them.",
        "{}\n\nThis lists them.",
        "{}\nIn short, it lists them.",
        "With this schema, the query is as follows (in SQLite):\n{};",
        "Select the names from the table:\n{}",
        "```sql\nCREATE TABLE t(a int);\n```\nQuery:\n```sql\n{}\n```",
        "```sql\nSELECT b FROM t\n```\nCorrected:\n```sql\n{}\n```\n```sql\nWHERE a\n```",
    ],
)
def test_the_query_is_found_in_a_reply(reply):
    assert find_sql(reply.format(RIGHT)).rstrip(";") == RIGHT


@pytest.mark.parametrize(
    "query",
    [
        "SELECT\nName as n,\nTown\nFrom shop\n\nWhere town = 'a; b. It is so'",
        "WITH big(n) AS (SELECT 1)\nSELECT `n` FROM big;",
    ],
)
def test_a_query_is_not_cut_short(query):
    assert find_sql(query) == query


def test_a_subquery_that_is_explained_afterwards_is_not_the_answer():
    query = f"SELECT count(*) FROM ({RIGHT})"
    assert find_sql(f"```sql\n{query}\n```\nThe inner part:\n```sql\n{RIGHT}\n```") == query


@pytest.mark.sandbox
def test_quotes_do_not_hide_a_missing_column(database):
    queries = ['SELECT "nope" FROM shop', 'SELECT "name" FROM shop WHERE town = "Leeds"']
    assert values("sql.fails_to_run", QUESTION, *queries, database=database) == [1, 0]


def test_the_context_can_ask_for_what_the_question_does_not():
    query = "SELECT name FROM shop WHERE id > 7"
    assert values("sql.invented_values", QUESTION, query, context="New means id > 7.") == [0]
    assert values("sql.unasked_columns", QUESTION, "SELECT town FROM shop", context=SCHEMA) == [1]


@pytest.mark.parametrize(
    "unit", ["create table ", "create table t (", "with a ", "\n", " ", "; ", "-- a\n", "`", "/*"]
)
def test_degenerate_text_is_read_quickly(unit):
    text = "SELECT " + unit * (200_000 // len(unit))
    start = time.process_time()
    find_sql(text), find_sql(text[7:]), list(table_definitions(text))
    assert time.process_time() - start < 2
