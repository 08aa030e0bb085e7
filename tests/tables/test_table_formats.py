"""The same data gives the same rows, however it was saved."""

import csv
import gzip
import json
import subprocess
import sys
from io import StringIO

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gaugeblock.core.cases import Case, Row
from gaugeblock.tables import read_table

HEADER = ["id", "input", "output", "label", "cost", "note", "judge.GPT"]
CELLS = [
    [7, "Größe; in €, bitte?", '  if x:\n\treturn "a, b"', "pass", 0.25, "NA", 0.5],
    [8, "Agent?", "007", "fail", 1234.5, "007", None],
    [9, "Say nothing", "", None, None, "null", 1.125],
]
RECORDS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]
ROWS = [
    Row(
        Case(CELLS[0][1], (CELLS[0][2],), columns={"cost": 0.25, "note": "NA", "judge.gpt": 0.5}),
        id="7",
        label="pass",
    ),
    Row(
        Case("Agent?", ("007",), columns={"cost": 1234.5, "note": "007"}),
        id="8",
        label="fail",
        blank=("judge.gpt",),
    ),
    Row(
        Case("Say nothing", ("",), columns={"note": "null", "judge.gpt": 1.125}),
        id="9",
        blank=("cost",),
    ),
]


def delimited(rows=(HEADER, *CELLS), separator=","):
    buffer = StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def json_lines(records=RECORDS, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def german(cell):
    if isinstance(cell, float):
        return f"{cell:,}".translate(str.maketrans(",.", ".,"))
    return {"pass": "WAHR", "fail": "FALSCH"}.get(cell, cell)


FILES = {
    "clean.csv": delimited(),
    "clean.tsv": delimited(separator="\t"),
    "pipes.txt": delimited(separator="|"),
    "german.csv": delimited([HEADER, *[map(german, cells) for cells in CELLS]], ";"),
    "crlf.csv": delimited().replace("\n", "\r\n"),
    "old-mac.csv": delimited().replace("\n", "\r"),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited(separator="\t").encode("utf-16"),
    "sep.csv": "sep=;\n" + delimited(separator=";"),
    "title.csv": "Reviews, March\nsystem;v2\n\n" + delimited(separator=";"),
    "margins.csv": delimited([[], ["", *HEADER, ""], [""] * 9, *[["", *c, ""] for c in CELLS]]),
    "trailing.csv": delimited([HEADER, *[[*cells, ""] for cells in CELLS]]),
    "headings.csv": delimited([["ID", " Input ", "OUTPUT", "Label", "Cost", "note", "Judge.GPT"]])
    + delimited(CELLS),
    "joined.csv": delimited([HEADER, CELLS[0], HEADER, *CELLS[1:]]),
    "index.csv": pd.DataFrame(RECORDS).astype({"id": float}).to_csv(),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "clean.jsonl": json_lines(),
    "packed.jsonl.gz": gzip.compress(json_lines().encode()),
    "lines.json": json_lines(),
    "indented.jsonl": json_lines(indent=2),
    "nan.jsonl": json_lines().replace(": null", ": NaN"),
    "list.json": json.dumps(RECORDS),
    "list.jsonl": json.dumps(RECORDS, indent=1),
    "no-suffix": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"input": "a.txt", "runs": [{"n": 1}], "all": {"rows": RECORDS}}),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "index.json": pd.DataFrame(RECORDS).to_json(orient="index"),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "lists.json": json.dumps(pa.Table.from_pylist(RECORDS).to_pydict()),
    "clean.parquet": pd.DataFrame(RECORDS, index=[5, 3, 9]).to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    content = FILES[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table(tmp_path / name)
    assert (table.name, table.kind, table.rows) == (name, "pass_fail", ROWS)


@pytest.mark.parametrize(
    "make",
    [
        iter,
        pd.DataFrame,
        lambda records: pd.DataFrame(records).set_index("id").convert_dtypes(),
        lambda records: pd.DataFrame(records).to_dict("records"),
        pl.DataFrame,
        pa.Table.from_pylist,
    ],
)
def test_rows_in_memory(make):
    table = read_table(make(RECORDS))
    assert (table.name, table.rows) == ("the rows", ROWS)


def test_workbook_with_a_title_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes for whoever labels these"])
    cases, old = book.create_sheet(), book.create_sheet()
    for cells in [["Reviews"], [], HEADER, *CELLS]:
        cases.append([None, *cells])
        old.append(cells)
    old.sheet_state = "hidden"
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").rows == ROWS


def test_merged_input_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for cells in [["input", "output"], ["q", 42.0], [None, "#REF!"]]:
        book.active.append(cells)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    cases = [row.case for row in read_table(tmp_path / "book.xlsx").rows]
    assert cases == [Case("q", ("42",)), Case("q", ("#REF!",))]


def test_spaces_after_separators_are_not_indentation(tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text('input, output\nq,     return x\n"r, s", "a, ""b"", c"\n')
    cases = [row.case for row in read_table(path).rows]
    assert cases == [Case("q", ("    return x",)), Case("r, s", ('a, "b", c',))]


def test_long_cell_with_a_nul_inside(tmp_path):
    output = "a line\0 from a PDF\n" * 50_000
    (tmp_path / "long.csv").write_text(delimited([["input", "output"], ["q", output]]))
    assert read_table(tmp_path / "long.csv").rows[0].case.output == output


def test_half_an_emoji_is_replaced(tmp_path):
    (tmp_path / "cut.jsonl").write_text(r'{"input": "q", "output": "cut \ud83d"}')
    assert read_table(tmp_path / "cut.jsonl").rows[0].case.output == "cut \ufffd"


def test_one_row_of_conversations_is_not_taken_for_columns(tmp_path):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "one.jsonl").write_text(json_lines([{"input": turns, "output": turns}]))
    assert [row.case.output for row in read_table(tmp_path / "one.jsonl").rows] == ["Hello"]


def test_text_formats_load_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text("input,output\nq,o\n")
    script = (
        "import sys, gaugeblock.tables as t; t.read_table(sys.argv[1]);"
        "print({'arro3', 'python_calamine', 'pandas', 'polars', 'pyarrow'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.csv"], text=True)
    assert printed.strip() == "set()"
