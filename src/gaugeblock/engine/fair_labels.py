"""Which of a file's labels may measure a criterion: unsealed, drawn at random, and unsearched."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from gaugeblock.core.cases import Row
from gaugeblock.engine.judging import tiers_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion, Rule
from gaugeblock.store.events import Proposed

Bar: TypeAlias = Literal["sealed", "handpicked", "searched"]


def bars(space: Workspace, criterion: Criterion, rows: Sequence[Row]) -> list[Bar | None]:
    """Why a label on each row could not be used, if it could not. No label's value is read."""
    vault = space.vault
    if not vault.tiers() and not any(row.split for row in rows):
        return [None] * len(rows)
    stored = vault.all_labels(space.ledger.next_seq)
    picked = (key for key, label in stored.items() if label.layer or label.drawn != "random")
    seen = vault.all_labels(_last_search(space, criterion.rule))
    by_task: dict[str, Bar] = {row.task: "searched" for row in vault.rows(seen).values()}
    by_task |= {row.task: "handpicked" for row in vault.rows(picked).values()}
    return [
        "sealed" if tier in ("gate", "final") else by_task.get(task)
        for tier, task in zip(tiers_of(space, rows), vault.tasks_of(rows), strict=True)
    ]


def _last_search(space: Workspace, rule: Rule) -> int:
    """The event of the last search that the rule may descend from, or else 0.

    Nothing records where a person's edit came from. So a rule is taken to descend from any finalist
    that it has a part in common with, unless it was frozen before that search.
    """
    frozen = [
        (seq, event.search, Criterion.from_toml(event.criterion).rule)
        for seq, _, event in space.ledger.of(Proposed)
    ]
    born, parts = next((seq for seq, _, its in frozen if its == rule), None), _parts(rule)
    return max(
        (
            seq
            for seq, search, found in frozen
            if search
            and (found == rule or ((born is None or seq < born) and parts & _parts(found)))
        ),
        default=0,
    )


def _parts(rule: Rule) -> set[str]:
    """Any two rules that ask a model may share its instructions."""
    checks = (detector.check for detector in rule.detectors())
    return {*rule.needs.columns, *checks, *(["a model"] if rule.needs.models else [])}
