"""A small file that holds too much is refused by name, in a process with little memory."""

import gzip
import io
import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits, read_table, write_records

ROW = {"input": "q", "output": "o"}
LINE = json.dumps(ROW).encode() + b"\n"
# A lower limit on size only saves the time that unpacking up to the real one takes.
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (700_000_000,) * 2)
from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits, read_table
limits.FILE_BYTES = 100_000_000
for streams in (False, True):
    try:
        read_table(sys.argv[1], streams=streams)
    except InputError as error:
        print(error.cause)
"""


def packed(opening, unit, megabytes):
    block = gzip.compress(unit * (1_000_000 // len(unit)))
    return lambda path: path.write_bytes(gzip.compress(opening) + block * megabytes)


def repeated_text(path):
    column = pa.DictionaryArray.from_arrays([0] * 2000, ["o" * 1_000_000])
    parquet.write_table(pa.table({"output": column}), path, store_schema=False, compression="zstd")


def shared_text(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row in range(30):
            sheet.write_row(row, 0, ["o" * 32_000] * 1000)


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active.append(list(ROW))
    book.active["CL1048576"] = "x"
    book.save(path)


def own_keys(path):
    write_records(path, (ROW | {n: 1} for n in range(12_000)))


BOMBS = {
    "size.jsonl.gz": (packed(b"", LINE, 150), "more than 0.1 GB"),
    "row.jsonl.gz": (packed(LINE + b'{"input": "', b"o", 60), "line 2 is longer than the limit"),
    "row.csv.gz": (packed(b"input,output\nq,", b"o", 60), "line 2 is longer than the limit"),
    "cell.csv.gz": (packed(b"input,output\nq,", b"o", 11), "cell on line 2 is longer"),
    "commas.csv.gz": (packed(b"input,output", b",", 5), "more than 20,000 columns"),
    "deep.json.gz": (packed(b"", b"[", 5), "nested more than 100"),
    "sparse.jsonl": (own_keys, "limit of 100,000,000 cells"),
    "repeated.parquet": (repeated_text, "more than 0.1 GB"),
    "shared.xlsx": (shared_text, "more than 0.1 GB"),
    "stray.xlsx": (stray_cell, "row 1,048,576 and column CL"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", BOMBS)
def test_refused_under_a_memory_cap(tmp_path, name):
    make, cause = BOMBS[name]
    make(tmp_path / name)
    said = subprocess.check_output([sys.executable, "-c", CAPPED, tmp_path / name], text=True)
    assert [cause in line and name in line for line in said.splitlines()] == [True, True]


@pytest.mark.parametrize("limit", ["ROWS", "CELLS"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "json"])
def test_only_what_streams_may_be_longer(tmp_path, monkeypatch, limit, suffix):
    def save(count):
        if suffix == "parquet":
            return parquet.write_table(pa.Table.from_pylist([ROW] * count), path)
        return write_records(path, [ROW] * count)

    path = tmp_path / f"rows.{suffix}"
    monkeypatch.setattr(limits, limit, 10)
    save(50)
    with pytest.raises(InputError, match="limit"):
        read_table(path)
    if suffix != "json":
        assert len(read_table(path, streams=True).rows) == 50
        save(201)
    with pytest.raises(InputError, match="limit"):
        read_table(path, streams=True)


@pytest.mark.parametrize("streams", [False, True])
def test_rows_in_memory_have_the_same_limits(monkeypatch, streams):
    monkeypatch.setattr(limits, "ROWS", 100)
    endless = []
    endless.append(endless)
    sources = {
        "rows in the rows": iter(lambda: ROW, None),
        "columns in the rows": [ROW | dict.fromkeys(range(20_000))],
        "longer than the limit": [ROW | {"output": "o" * 10_000_001}],
        "nested": iter([ROW | {"output": endless}]),
    }
    for cause, source in sources.items():
        with pytest.raises(InputError, match=cause):
            read_table(source, streams=streams)


def test_a_json_array_is_refused_by_its_size_before_it_is_read(tmp_path):
    with (path := tmp_path / "rows.json").open("wb") as file:
        file.write(b"[" + LINE + b"\xff")
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="more than 2 GB"):
        read_table(path, streams=True)


@pytest.mark.parametrize("place", ["page", "footer"])
def test_damaged_parquet_is_an_error_and_prints_no_panic(tmp_path, place):
    file, table = io.BytesIO(), pa.table({"input": ["q", "r"] * 4, "output": ["o"] * 8})
    parquet.write_table(table, file, compression="none")
    # A page gives the width of its indices in bits, and then a run of them.
    sound, damaged = (
        (b"\x01\x03\xaa", b"\xff\x03\xaa") if place == "page" else (b"input", b"\xff" * 5)
    )
    (path := tmp_path / "rows.parquet").write_bytes(file.getvalue().replace(sound, damaged))
    command = [sys.executable, "-m", "gaugeblock", "score", path]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 2 and "cannot be read as Parquet" in ended.stderr
    assert "panic" not in ended.stderr


def test_parquet_may_be_gzipped(tmp_path):
    parquet.write_table(pa.Table.from_pylist([ROW] * 3), file := io.BytesIO())
    (path := tmp_path / "rows.parquet.gz").write_bytes(gzip.compress(file.getvalue()))
    assert len(read_table(path).rows) == 3


def test_a_data_frame_is_refused_by_its_shape_before_it_is_read():
    with pytest.raises(InputError, match=r"4,000,000 or more rows of 30 columns"):
        read_table(pa.table(dict.fromkeys(map(str, range(30)), pa.nulls(4_000_000))))
