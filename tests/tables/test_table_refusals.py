"""A source that cannot be used is refused with its cause and a remedy."""

import gzip

import openpyxl
import pytest

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits, read_table

ROW = b'{"input": "q", "output": "o"}'
FILES = {
    "empty.csv": (b" \n", "is empty"),
    "header.csv": (b"input,output\n", "no cases"),
    "none.json": (b"[]", "no cases"),
    "other.csv": (
        b"Question;Model Output\nq;o\n",
        "'Question', 'Model Output'.*`--column input=Question --column 'output=Model Output'`",
    ),
    "pair.csv": (b"input,response_a,response_b\nq,x,y\n", "--column output_b=response_b"),
    "half.csv": (b"input,output_a\nq,x\n", "no output_b column"),
    "twice.csv": (b"input,output,Output\nq,a,b\n", "same name: 'output' and 'Output'"),
    "long.csv": (b'input,output\nq,"a\nb"\nq,a,b\n', r"row 2 \(line 4\) has 3 cell"),
    "short.csv": (b"input,output,label\nq,a\nb,c,pass\n", "line 2.* has 2 cell"),
    "nameless.csv": (b"input,output\nq,a,b\n", "column 3, which has no name"),
    "quote.csv": (b'input,output\nq,"a\nr,b\n', "line 2 has a quote"),
    "blank.csv": (b"input,output\nq,a\n,b\n", "line 3.* has no input"),
    "total.csv": (b"input,output,label\nq,a,4\nTotal,,4\n", "line 3.* looks like a summary"),
    "sum.csv": (b"id,input,output,label\n1,q,a,4\nTotal,,,4\n", "line 3.* looks like a summary"),
    "split.csv": (b"input,output,split\nq,a,train\n", "'train'.*`--column split=`"),
    "sql.csv": (b"input,output,database\nq,a,gone.db\n", "'gone.db', but there is no such"),
    "windows.csv": ("input,output\nq,café\n".encode("cp1252"), "line 2 .*CSV UTF-8"),
    "wide.csv": ("input,output\nq,a\n".encode("utf-16-le"), "NUL"),
    "zeroed.csv": (b"input,output\nq,a\0\0\0", "NUL"),
    "cut.jsonl": (ROW + b'\n{"input": "q', "not valid JSON at line 2"),
    "scalar.jsonl": (ROW + b"\n\n3\n", r"row 2 \(line 3\) is 3"),
    "keyless.jsonl": (ROW + b'\n{"input": "q", "reply": "o"}', "row 2.* has no 'output'"),
    "two.json": (b'{"train": [%b], "test": [%b]}' % (ROW, ROW), "'train', 'test'"),
    "deep.json": (b"[" * 100_000, "nested"),
    "nested.json": (b'{"input": "q", "output": %b}' % (b"[" * 200 + b"]" * 200), "nested"),
    "cut.csv.gz": (gzip.compress(b"input,output\n")[:-9], "as gzip"),
    "cut.parquet": (b"PAR1 and no more", "as Parquet"),
    "cut.xlsx": (b"PK\x03\x04 and no more", "as a workbook"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    content, message = FILES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        read_table(tmp_path / name)
    assert name in caught.value.cause


def test_paths(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match=r"no file .*gone\.csv"):
        read_table(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"input": "q"}, "type dict"),
        (None, "type NoneType"),
        (["q"], "row 1 is 'q'"),
        ([{"input": "q", "output": "o", "image": b"\xff"}], "binary.*`--column image=`"),
    ],
)
def test_values(source, message):
    with pytest.raises(InputError, match=message):
        read_table(source)


def test_a_misspelt_mapping_gets_the_nearest_column():
    with pytest.raises(InputError, match=r"no column 'qestion'.*`--column input=question`"):
        read_table([{"question": "q", "output": "o"}], columns={"input": "qestion"})


def test_several_sheets_of_cases(tmp_path):
    book = openpyxl.Workbook()
    for title in ("March", "April"):
        sheet = book.create_sheet(title)
        sheet.append(["input", "output"])
        sheet.append(["q", "o"])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="several sheets of cases: 'March', 'April'"):
        read_table(tmp_path / "book.xlsx")


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS", "CELLS", "CELL_CHARACTERS"])
def test_limits_apply_to_unpacked_content(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 500)
    path = tmp_path / "big.csv.gz"
    path.write_bytes(gzip.compress(b"input,output\n" + b"q,o\n" * 600 + b"q," + b"o" * 600))
    with pytest.raises(InputError, match="the limit"):
        read_table(path)
