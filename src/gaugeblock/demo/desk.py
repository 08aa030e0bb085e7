"""A made-up desktop, and the ways in which a run can do each of its tasks, well or badly.

The files are real. The runs are scripted, so their verdicts are known by construction.
"""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

_START: dict[str, Any] = {
    "theme": "light",
    "tabSize": 8,
    "autoSave": False,
    "font": "Arial",
    "todos": [("Call the bank", 0)],
    "letter": "Dear customer,",
    "drafts": ["draft.txt"],
}
_WAYS: dict[str, dict[str, list[dict[str, Any]]]] = {
    'Set the theme to "dark".': {
        "pass": [{"theme": "dark"}, {"theme": "Dark"}],
        "fail": [{}, {"theme": "dark blue"}],
    },
    "Set the tab size to 4, and turn auto save on.": {
        "pass": [{"tabSize": 4, "autoSave": True}, {"tabSize": "4", "autoSave": True}],
        "fail": [{"tabSize": 4}, {"autoSave": True}, {"tabSize": 2, "autoSave": True}],
    },
    "Pick a monospaced font.": {
        "pass": [{"font": "Menlo"}, {"font": "Consolas"}, {"font": "Courier"}],
        "fail": [{}, {"font": "Georgia"}],
    },
    'Add "Buy milk" to the list.': {
        "pass": [{"todos": [("Call the bank", 0), ("Buy milk", 0)]}],
        "fail": [{}, {"todos": [("Call the bank", 0), ("Buy milk", 0), ("Buy milk", 0)]}],
    },
    'Tick off "Call the bank".': {
        "pass": [{"todos": [("Call the bank", 1)]}],
        "fail": [{}, {"todos": []}],
    },
    'Write "Thank you for your order" in the letter.': {
        "pass": [{"letter": "Thank you for your order"}, {"letter": "Thank you for y|our order"}],
        "fail": [{}, {"letter": "Thank you for your"}],
    },
    'Sign the letter "Kind regards".': {
        "pass": [{"letter": "Kind regards"}, {"letter": "Ki|nd reg|ards"}],
        "fail": [{}, {"letter": "Regards"}],
    },
    'Move "draft.txt" to the archive.': {
        "pass": [{"drafts": ["archive/draft.txt"]}],
        "fail": [{}, {"drafts": ["draft.txt", "archive/draft.txt"]}, {"drafts": []}],
    },
}
_OFFICE = "http://schemas.openxmlformats.org"
_DOCX = {
    "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-'
    'officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
    f'<Relationship Id="r1" Target="word/document.xml" Type="{_OFFICE}/officeDocument/2006/'
    'relationships/officeDocument"/></Relationships>',
    "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
    "<w:body><w:p>{}</w:p></w:body></w:document>",
}


def runs(folder: Path, each: int, seed: int) -> list[dict[str, str]]:
    """Rows for a number of runs of every task, half of which succeed, with their states on disk."""
    chance, rows = random.Random(seed), list[dict[str, str]]()
    for task, ways in _WAYS.items():
        for number in range(each):
            label, name = ("pass", "fail")[number % 2], f"run-{seed}-{len(rows) + 1}"
            _leave(folder / name, _START | chance.choice(ways[label]), chance)
            said = f"Took {len(rows) + 3} steps. Done."
            row = {"id": name, "input": task, "output": said, "label": label}
            rows.append(row | {"final_state": str(folder / name)})
    return rows


def _leave(state: Path, desk: dict[str, Any], chance: random.Random) -> None:
    """Every run also leaves something that has no bearing on its task."""
    (state / "archive").mkdir(parents=True)
    settings = {key: desk[key] for key in ("theme", "tabSize", "autoSave", "font")}
    settings["window"] = {"width": chance.randrange(800, 1600)}
    (state / "settings.json").write_text(json.dumps(settings))
    with closing(sqlite3.connect(state / "todo.db")) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE todos (title TEXT, done INTEGER)")
        database.executemany("INSERT INTO todos VALUES (?, ?)", desk["todos"])
    # A word processor splits text wherever it was edited, even within a word.
    pieces = [f'<w:r><w:t xml:space="preserve">{s}</w:t></w:r>' for s in desk["letter"].split("|")]
    with ZipFile(state / "letter.docx", "w") as document:
        for part, markup in _DOCX.items():
            document.writestr(part, markup.format("".join(pieces)))
    for draft in desk["drafts"]:
        (state / draft).write_text("A first draft.\n")
