"""How often each version of a criterion declines to judge the same cases."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from msgspec import Struct

from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import CriterionError, ModelError, SandboxUnavailableError
from gaugeblock.core.intervals import Interval
from gaugeblock.engine import naming
from gaugeblock.engine.audit.cases import some_tasks
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.judging import judge
from gaugeblock.stats.clustered import Array, clustered_mean

_MOST_CASES, _MOST_FOR_MODELS = 1000, 100
_LEAST_DROP = 0.05


class Abstentions(Struct, frozen=True):
    version: str
    rate: Interval | None
    note: str = ""
    """Why there is no rate."""


def over_versions(subject: Subject, seed: int) -> tuple[list[Abstentions], list[Finding]]:
    """Nothing unless the subject is a version or a candidate, and has another to stand beside."""
    space, own = subject.space, subject.named
    versions = [naming.resolve(space, version) for version in space.history.own_versions]
    if all(version.criterion != own.criterion for version in versions):
        versions = [*versions, own] if space.history.frozen(own.name) else []
    if len(versions) < 2:
        return [], []
    is_costly = any(version.criterion.rule.needs.models for version in versions)
    most = _MOST_FOR_MODELS if is_costly else _MOST_CASES
    rows = [subject.rows[at] for at in some_tasks(subject.rows, most, seed)]
    tasks, rates, abstains = [row.task for row in rows], [], {}
    for version in versions:
        try:
            naming.check_fit(space, version, rows, "these cases")
            judgments = judge(space, version.criterion, rows)
        except (CriterionError, ModelError, SandboxUnavailableError) as error:
            rates.append(Abstentions(version.name, None, error.cause))
            continue
        abstains[version.name] = np.array([j.status == "abstain" for j in judgments], float)
        rate = clustered_mean(abstains[version.name], tasks, (0, 1)).interval()
        rates.append(Abstentions(version.name, rate))
    return rates, list(_drops(abstains, tasks))


def _drops(abstains: dict[str, Array], tasks: list[str]) -> Iterator[Finding]:
    for (old, before), (new, after) in pairwise(abstains.items()):
        drop = clustered_mean(before - after, tasks, (-1, 1))
        is_sudden = drop.estimate >= max(_LEAST_DROP, before.mean() / 3)
        yield Finding(
            kind="abstention_drop",
            summary=f"Abstentions fell from {before.mean():.0%} under {old} to "
            f"{after.mean():.0%} under {new}: it became either abler or overconfident.",
            effect=drop.interval() if is_sudden else None,
            p_value=drop.p_value() if is_sudden else 1.0,
            remedy=Step(f"gaugeblock show {old} {new}", "see what changed"),
        )
