"""A criterion as a file that works without its project."""

import shlex
from pathlib import Path

import msgspec
import tomli_w
from msgspec import Struct

from gaugeblock.core.decisions import Evidence, Step
from gaugeblock.core.documents import text_of, toml_table
from gaugeblock.core.errors import InputError
from gaugeblock.core.results import Result
from gaugeblock.engine import naming
from gaugeblock.engine.workspace import Workspace
from gaugeblock.tables.writing import replace_whole

_HEADER = "# A gaugeblock criterion. In Python, `gaugeblock.load(PATH)` makes it a function.\n"


class Export(Struct, Result, frozen=True, kw_only=True):
    summary: str
    criterion: str
    hash: str
    path: str
    evidence: Evidence | None
    """On which it was first promoted; None if it never was."""
    needs: list[str]
    next: list[Step]


class Origin(Struct, frozen=True):
    """What is read back of a file's `[origin]`."""

    hash: str = ""
    gaugeblock: str = ""
    columns: dict[str, str] = {}
    """The project's heading for each of our names."""


def export(space: Workspace, reference: naming.Reference, path: Path) -> Export:
    _check_target(path)
    if (given := str(reference)).endswith(".toml") and not Path(given).exists():
        raise InputError(
            f"There is no criterion {given} to export.", f"To write there, pass -o {given}."
        )
    name, criterion = naming.in_project(space, reference)
    promotion = space.history.versions.get(name)
    evidence = promotion.event.outcome.evidence if promotion else None
    origin: dict[str, object] = {
        "name": Path(name).name,
        "evidence": evidence or "none",
        "hash": criterion.hash,
        "gaugeblock": _release(),
    }
    if columns := {ours: its for ours, its in space.history.mappings.items() if ours != "label"}:
        origin["columns"] = columns
    text = f"{_HEADER}{criterion.to_toml()}\n{tomli_w.dumps({'origin': origin})}"
    replace_whole(path, text)
    standing = f"was promoted on {evidence} evidence" if evidence else "has never been promoted"
    return Export(
        summary=f"Wrote {name} to {path}. It {standing}.",
        criterion=name,
        hash=criterion.hash,
        path=str(path),
        evidence=evidence,
        needs=criterion.rule.needs.describe(),
        next=[
            Step(
                shlex.join(["gaugeblock", "score", "FILE", "--criterion", str(path)]),
                "or, in Python, gaugeblock.load",
            )
        ],
    )


def origin_of(path: Path) -> Origin | None:
    try:
        return msgspec.convert(toml_table(text_of(path, InputError)).get("origin"), Origin)
    except (InputError, ValueError):
        return None


def drift(origin: Origin, loaded: naming.Named) -> str | None:
    """What to say of an exported file that is no longer the ruler that its origin describes."""
    if origin.hash in ("", loaded.criterion.hash):
        return None
    same_code = origin.gaugeblock == _release()
    why = "it has been edited" if same_code else "it, or the code that applies it, has changed"
    return (
        f"{loaded.name} is not the ruler that was exported: {why}. "
        "Its scores do not compare with earlier ones; export it again to accept that."
    )


def _release() -> str:
    from importlib.metadata import version

    return version("gaugeblock")


def _check_target(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise InputError(f"The name {path.name} does not end in .toml.", "End it so.")
    if path.exists() and not origin_of(path):
        raise InputError(
            f"{path} exists, and is not a file that `export` wrote.",
            "Remove it, or name another with -o.",
        )
