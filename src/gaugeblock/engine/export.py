"""A criterion as a file that works without its project."""

import shlex
from pathlib import Path
from typing import Any

import tomli_w
from msgspec import Struct

from gaugeblock.core.decisions import Evidence, Step
from gaugeblock.core.documents import text_of, toml_table
from gaugeblock.core.errors import InputError
from gaugeblock.core.results import Result
from gaugeblock.engine import naming
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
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


def export(space: Workspace, reference: naming.Reference, path: Path) -> Export:
    _check_target(path)
    name, criterion = naming.in_project(space, reference)
    promotion = space.history.versions.get(name)
    evidence = promotion.event.outcome.evidence if promotion else None
    origin = {
        "name": Path(name).name,
        "evidence": evidence or "none",
        "hash": criterion.hash,
        "gaugeblock": _release(),
    }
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


def drift(reference: naming.Reference, loaded: naming.Named) -> str | None:
    """What to say of an exported file that is no longer the ruler that its origin describes."""
    origin = {} if isinstance(reference, Criterion) else _origin(Path(reference))
    if origin.get("hash") in (None, loaded.criterion.hash):
        return None
    same_code = origin.get("gaugeblock") == _release()
    why = "it has been edited" if same_code else "it, or the code that applies it, has changed"
    return (
        f"{loaded.name} is not the ruler that was exported: {why}. "
        "Its scores do not compare with earlier ones; export it again to accept that."
    )


def _release() -> str:
    from importlib.metadata import version

    return version("gaugeblock")


def _origin(path: Path) -> dict[str, Any]:
    try:
        origin = toml_table(text_of(path, InputError)).get("origin")
    except (InputError, ValueError):
        return {}
    return origin if isinstance(origin, dict) else {}


def _check_target(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise InputError(f"The name {path.name} does not end in .toml.", "End it so.")
    if path.exists() and not _origin(path):
        raise InputError(
            f"{path} exists, and is not a file that `export` wrote.",
            "Remove it, or name another with -o.",
        )
