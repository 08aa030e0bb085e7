"""Ready-made endpoints, and a survey of what they find in a state."""

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from gaugeblock.core.cases import Case
from gaugeblock.rules import Batch, Checker
from gaugeblock.sandbox import Limits

STOCK = {
    "file_exists": """def file_exists(state, name):
    return (state / name).is_file()
""",
    "json_value": """def json_value(state, name, *keys):
    import json

    value = json.loads((state / name).read_text("utf-8-sig"))
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
""",
    "column_values": """def column_values(state, name, table, column):
    import contextlib, sqlite3

    quoted = ['"' + word.replace('"', '""') + '"' for word in (column, table)]
    with contextlib.closing(sqlite3.connect(state / name)) as database:
        return [value for (value,) in database.execute("SELECT {} FROM {}".format(*quoted))]
""",
    "document_text": '''def document_text(state, name):
    """Of a plain file, or of an office document, with a line for each paragraph or cell."""
    import html, re, zipfile

    if not (state / name).read_bytes().startswith(b"PK\\x03\\x04"):
        return (state / name).read_text("utf-8-sig", "replace")
    bodies = r"content|word/document|xl/sharedStrings|xl/worksheets/\\w+|ppt/slides/\\w+"
    with zipfile.ZipFile(state / name) as archive:
        parts = [part for part in archive.namelist() if re.fullmatch(f"({bodies}).xml", part)]
        markup = "".join(archive.read(part).decode() for part in sorted(parts))
    markup = re.sub(r"</(?:\\w+:)?(?:p|h|si|c)>", "\\n", markup)
    return html.unescape(re.sub(r"<[^>]*>", "", markup))
''',
}
_SURVEY = """
def readings(state, name):
    import json, sqlite3
    yield "file_exists", (name,), True
    if (state / name).read_bytes().startswith(b"SQLite format 3"):
        columns = sqlite3.connect(state / name).execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table'"
        )
        for place in columns.fetchall():
            yield "column_values", (name, *place), column_values(state, name, *place)[:200]
    elif name.endswith(".json"):
        pending = [((), json_value(state, name))]
        for keys, value in pending:
            if isinstance(value, dict):
                pending += [((*keys, key), inner) for key, inner in value.items()]
            else:
                yield "json_value", (name, *keys), value
    elif "\\0" not in (text := document_text(state, name)):
        yield "document_text", (name,), text[:5000]

def survey(state):
    import contextlib
    found = []
    for path in sorted(path for path in state.rglob("*") if path.is_file()):
        with contextlib.suppress(Exception):
            found.extend(readings(state, path.relative_to(state).as_posix()))
    return found[:2000]
"""
_SURVEYOR = Checker("state", (), "\n".join([*STOCK.values(), _SURVEY]))
_LIMITS = Limits(steps=5_000_000, cpu_seconds=5, output_bytes=2_000_000)


class Fact(NamedTuple):
    endpoint: str
    place: tuple[str, ...]
    """The endpoint's arguments after the state, of which the first is a file's name."""
    value: Any

    @property
    def call(self) -> str:
        return f"{self.endpoint}(state, {', '.join(map(repr, self.place))})"


def survey(cases: Sequence[Case], batch: Batch) -> list[list[Fact]]:
    """A state may hold anything, so even these readers stay in the sandbox."""
    jobs = [_SURVEYOR.job(case, ["survey(state)"], _LIMITS) for case in cases]
    return [_facts(run.calls[0].value) for run in batch.bench.run(jobs, "Reading states")]


def _facts(text: str) -> list[Fact]:
    try:
        return [Fact(*fact) for fact in ast.literal_eval(text)]
    except (ValueError, SyntaxError):
        return []
