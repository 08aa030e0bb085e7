"""Logs of other evaluation tools, each told by its content."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gaugeblock.core.errors import InputError
from gaugeblock.tables.cells import CellError
from gaugeblock.tables.logs import deepeval, inspect, mlflow, promptfoo
from gaugeblock.tables.logs.entries import as_sheet
from gaugeblock.tables.sheet import Sheet

# By the name of the first member, since an archive that was cut short has no directory.
_FIRST_NAME_AT = 30
_INSPECT_MEMBERS = (
    b"_journal/",
    b"samples/",
    b"header.json",
    b"summaries.json",
    b"reductions.json",
)


def from_archive(name: str, data: bytes) -> Sheet | None:
    """The log that this archive holds, if they are one."""
    if not data.startswith(_INSPECT_MEMBERS, _FIRST_NAME_AT):
        return None
    from gaugeblock.tables.logs.archive import unpacked

    with _reporting_damage(name, "Inspect"):
        return as_sheet(name, inspect.entries(name, *unpacked(name, data)))


def from_json(name: str, first: list[Any], whole: Callable[[], list[Any]]) -> Sheet | None:
    """The log that a file's JSON documents are, if they are one. The first two tell."""
    match first:
        case [{"version": _, "eval": {"task": _, "model": _}} as log]:
            tool, entries = "Inspect", inspect.entries(name, log, log.get("samples") or [])
        case [{"results": {"version": _, "results": [{"testCase": _}, *_] as results}}]:
            tool, entries = "promptfoo", promptfoo.entries(results)
        case [{"testIdx": _, "promptIdx": _, "testCase": _}, *_]:
            tool, entries = "promptfoo", promptfoo.entries(whole())
        case [{"testCases": _, "conversationalTestCases": _} as run] | [
            {"testRunData": {"testCases": _} as run}
        ]:
            tool, entries = "DeepEval", deepeval.entries(run)
        case [[{"info": {"trace_id": _}, "data": _}, *_] as traces]:
            tool, entries = "MLflow", mlflow.entries(name, traces)
        case [{"info": {"trace_id": _}, "data": _}, *_]:
            tool, entries = "MLflow", mlflow.entries(name, whole())
        case _:
            return None
    with _reporting_damage(name, tool):
        return as_sheet(name, entries)


@contextmanager
def _reporting_damage(name: str, tool: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError, CellError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{name} is a log of {tool}, but it is damaged or half written ({problem}).",
            f"Wait for {tool} to finish, or copy or export the log again.",
        ) from None
