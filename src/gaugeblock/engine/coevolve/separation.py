"""Refusing a run whose evidence would not be what its result calls it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from gaugeblock.agents import Snapshot
from gaugeblock.core.cases import Case, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.identity import likeness
from gaugeblock.tables import Table

_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
# A shorter input, such as a number, can be in any table by chance.
_SHORTEST_INPUT = 8


def questions(inputs: Iterable[str]) -> set[str]:
    """As the vault knows them."""
    return {likeness(Row(Case(text, ("",)), "")).question for text in inputs}


def refuse_copies(root: Snapshot, held_out: set[str], noun: str) -> None:
    """Whatever is in the workspace is shown to the meta-agent, and to evolved code."""
    for path, text in root.files.items():
        cells = (cell for cell in _cells(path, text) if len(cell) >= _SHORTEST_INPUT)
        if found := held_out & questions(cells):
            raise InputError(
                f"{path} lies in the workspace, which the search reads, and holds "
                f"{plural(len(found), noun)}.",
                "Move it out, or take those rows out of it.",
            )


def sealed_questions(space: Workspace) -> set[str]:
    """Less any that an open task has too, such as a standing instruction."""
    tiers, asked = space.vault.tiers(), space.vault.questions()
    sealed = {question for task, question in asked if tiers.get(task, "dev") != "dev"}
    return sealed - {question for task, question in asked if tiers.get(task) == "dev"}


def refuse_strangers(space: Workspace, anchors: Mapping[str, Table | None]) -> None:
    """A project's labels are one pool, on which each of its criteria is tested and audited."""
    others = sorted(space.history.currents.keys() - anchors.keys())
    known = {question for _, question in space.vault.questions()} if others else set()
    for name, table in anchors.items():
        if table and known and known.isdisjoint(likeness(row).question for row in table.rows):
            raise InputError(
                f"The anchors of {name} share no task with the labels of the project's criterion "
                f"{others[0]}, and each would be tested on the other's.",
                "Give this run a --project of its own. If the two do measure the same thing, "
                "`gaugeblock add` the anchors first.",
            )


def _cells(path: str, text: str) -> Iterator[str]:
    if path.endswith((".csv", ".tsv")):
        delimiter = "," if path.endswith(".csv") else "\t"
        with suppress(csv.Error):
            for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter):
                yield from row
    elif path.endswith((".json", ".jsonl", ".ndjson")):
        for quoted in _JSON_STRING.findall(text):
            with suppress(ValueError):
                yield json.loads(quoted).encode(errors="replace").decode()
