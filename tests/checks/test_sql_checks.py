import sqlite3
from contextlib import closing

import pytest
from made_up import read, values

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


@pytest.mark.sandbox
def test_a_schema_in_the_prompt_stands_in_for_a_database():
    bad, good = read("sql.fails_to_run", QUESTION, "SELECT owner FROM shop", RIGHT, context=SCHEMA)
    assert "no such column: owner" in bad.evidence
    assert good.value == 0
    assert read("sql.empty_result", QUESTION, RIGHT, context=SCHEMA) == [None]
