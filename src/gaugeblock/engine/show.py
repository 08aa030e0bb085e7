"""A criterion for a person to read, alone or against another."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

import msgspec
from msgspec import Struct

from gaugeblock.core.hashing import digest
from gaugeblock.core.results import Result
from gaugeblock.engine import naming
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import PARTS


class Shown(Struct, Result, frozen=True, kw_only=True):
    summary: str
    criterion: str
    hash: str
    rule: list[str]
    needs: list[str]
    standard: list[str]
    """Its tasks, aggregation, policy and scope, where they are not the defaults."""
    toml: str
    reasons: list[str]
    search: list[str]
    """What the search that proposed it did."""
    record: dict[str, Any] | None
    """Its promotion record or, for a candidate, that of its latest challenge."""
    diff: dict[str, list[str]] | None
    """For each part, the lines that differ from the first criterion named."""


def show(space: Workspace, reference: naming.Reference, newer: naming.Reference | None) -> Shown:
    history = space.history
    first = naming.in_project(space, reference)
    name, criterion = first if newer is None else naming.in_project(space, newer)
    frozen = history.frozen(name)
    decided = history.versions.get(name) or next(
        (e for e in reversed(history.decisions) if e.event.outcome.candidate == name), None
    )
    is_current = frozen is not None and frozen == history.frozen(history.current or "")
    summary = f"{name} is {'current' if is_current else 'not current'}."
    if is_current and name != history.current:
        summary = f"{name} is current, as {history.current}."
    if decided:
        summary += f" {decided.event.outcome.summary}"
    if frozen and frozen.hash != criterion.hash:
        summary += (
            " The code that applies it has changed since then, "
            "so its old scores do not compare with new ones."
        )
    if newer is not None:
        changed = criterion.changed_parts(first.criterion)
        summary = (
            f"From {first.name} to {name}, what changes is: {', '.join(changed) or 'nothing'}."
        )
    return Shown(
        summary=summary,
        criterion=name,
        hash=criterion.hash,
        rule=criterion.applied.outline(),
        needs=criterion.rule.needs.describe(),
        standard=[
            f"{part}: {line}" for part in criterion.parts() for line in _lines(criterion, part)
        ],
        toml=criterion.to_toml(),
        reasons=decided.event.outcome.reasons if decided else [],
        search=(frozen and space.ledger.detail(history.candidates[frozen.candidate].seq)) or [],
        record=space.ledger.detail(decided.seq) if decided else None,
        diff=None
        if newer is None
        else {part: _diff(part, first.criterion, criterion) for part in PARTS},
    )


def _lines(criterion: Criterion, part: str) -> list[str]:
    """One line for each field that is set."""

    def flatten(path: str, value: object) -> Iterator[str]:
        if isinstance(value, dict) or (
            isinstance(value, tuple | list) and any(isinstance(v, dict) for v in value)
        ):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from flatten(f"{path}.{key}", inner)
        elif path in (".inputs", ".bridge") and isinstance(value, tuple):
            yield f"{path[1:]} = {len(value):,} tasks, hash {digest(value)[:8]}; --toml lists them"
        else:
            yield f"{path.removeprefix('.')} = {msgspec.json.encode(value).decode()}"

    return list(flatten("", msgspec.to_builtins(getattr(criterion, part))))


def _diff(part: str, old: Criterion, new: Criterion) -> list[str]:
    sides = _lines(old, part), _lines(new, part)
    # An outline is easier to read, but leaves out such details as a panel's weights.
    if part == "rule" and old.rule.outline() != new.rule.outline():
        sides = old.rule.outline(), new.rule.outline()
    return [
        line
        for line in list(unified_diff(*sides, n=8, lineterm=""))[2:]
        if not line.startswith("@@")
    ]
