"""Whatever a file holds, the readers give rows or an `InputError`, in time that is linear."""

import gzip
import json
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from fuzzing import QUICK, TEXT, damaged, spliced
from hypothesis import given
from hypothesis import strategies as st

from gaugeblock.core import spool
from gaugeblock.core.errors import InputError
from gaugeblock.tables import json_text, read_table, write_records

LOGS = Path(__file__).parent / "logs"
ROW = '{"input": "q", "output": "o"}'
OPENINGS = ["", "input,output\n", "input; output; label\n", "sep=,\n", "input\toutput\n", ROW]
CSV = spliced(
    "q,o\n", "q; o; 1\n", ",", ";", "\t", '"', '""', "\n", "\r\n", "input", "Total", "1,5"
)
JSON = spliced(
    ROW, ROW + "\n", "\n", "[", "]", "{", "}", ",", '"input":', "NaN", '"\\ud83d"', "1e999"
)
KEYS = "role content type text tool_calls function name messages from value parts refusal"
WORDS = (
    "user assistant tool text tool_use tool_result pass a 1,5 1.0 1e+999 dev [ ['x'] {[]:1} \ud83d"
)
NAMES = "input output output_a output_b context label id task split database judge.x Input"
CELLS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
RECORD = st.dictionaries(st.sampled_from(NAMES.split()), CELLS | CELLS.map(repr), max_size=3)
RECORDS = st.lists(RECORD.map(json.loads(ROW).__or__), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


def outcome(source, **options):
    try:
        table = read_table(source, **options)
    except InputError:
        return None
    return table.kind, list(table.rows)


def streamed(source):
    with patch.object(spool, "HELD", 1), patch.object(json_text, "_BLOCK_CHARACTERS", 1):
        return outcome(source, streams=True)


@QUICK
@given(st.sampled_from(OPENINGS), CSV | JSON, st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))
def test_any_text_reads_alike_whole_and_streamed(folder, opening, text, encoding):
    (path := folder / "rows").write_bytes((opening + text).encode(encoding))
    assert outcome(path) == streamed(path)


@QUICK
@given(RECORDS)
def test_any_cells_read_alike_whole_and_streamed(records):
    assert outcome(records) == streamed(iter(records))


@QUICK
@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1), st.sampled_from(["csv", "tsv", "json", "jsonl"])
)
def test_what_is_written_reads_back(folder, texts, suffix):
    records = [{"input": f"q{one}", "output": other, "id": "i"} for one, other in texts]
    write_records(path := folder / f"rows.{suffix}", records)
    assert read_table(path).rows == read_table(records).rows


@pytest.mark.parametrize("name", ["deepeval_full.json", "promptfoo_same.json", "inspect_full.json"])
@QUICK
@given(st.data())
def test_a_spoilt_log_raises_nothing_else(folder, name, data):
    log = data.draw(damaged(json.loads((LOGS / name).read_bytes())))
    (path := folder / name).write_text(json.dumps(log))
    with suppress(InputError):
        assert read_table(path).rows


@pytest.mark.parametrize("name", ["inspect_same.eval", "mlflow_same.jsonl"])
@QUICK
@given(st.floats(0, 1), st.binary(max_size=3), st.integers(0, 3), st.booleans())
def test_spoilt_bytes_raise_nothing_else(folder, name, share, junk, gone, is_packed):
    content = (LOGS / name).read_bytes()
    content = gzip.compress(content, 1) if is_packed else content
    at = int(share * len(content))
    (path := folder / name).write_bytes(content[:at] + junk + content[at + gone :])
    with suppress(InputError):
        assert read_table(path).rows


PUMPS = {
    "spaces after a separator": ("input, output\nq,", " ", "o"),
    "quotes": ("input, output\nq, ", '"', ""),
    "a cell left open": ('input, output\nq, "', ", a\n", ""),
    "digits": ("input,output,label\nq,o,", "1", "x"),
    "punctuation": ("input,output,label\nq,o,can", "-", "x"),
    "brackets": ("input,output\nq,[", "'role' ", ""),
    "a value over many lines": (ROW + '\n{"input": [', "1,\n", ""),
    "blank lines": (ROW, "\n", ROW),
    "values on one line": ("", ROW, "NaN"),
}


@pytest.mark.parametrize("name", PUMPS)
def test_time_is_linear(tmp_path, name):
    def seconds(length):
        opening, unit, ending = PUMPS[name]
        (path := tmp_path / "rows").write_text(opening + unit * (length // len(unit)) + ending)
        start = time.process_time()
        with patch.object(json_text, "_BLOCK_CHARACTERS", 64):
            outcome(path)
        return time.process_time() - start

    assert seconds(160_000) < 0.05 + 40 * seconds(10_000)
