"""Whether a run went astray: in a circle, past its evaluator, or on one source's word.

It is asked once the search is over, so the test tasks that it reads have steered nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gaugeblock.core.wording import plural
from gaugeblock.engine.coevolve.cycles import cycles
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.results import Checkpoint, Finding, Node
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.sources import shared_sources
from gaugeblock.engine.coevolve.testing import Successes, change
from gaugeblock.engine.final_audit.report import FinalAudit
from gaugeblock.stats.dynamics import LEVEL, outruns

_STATES = ("found", "unchecked", "clear")


class Scores(NamedTuple):
    """Successes on the test tasks, at the start and at the end."""

    before: Successes
    after: Successes


def findings(
    run: Run,
    checkpoints: Sequence[Checkpoint],
    own: Iterable[Finding],
    others: Mapping[str, Iterable[str]],
) -> list[Finding]:
    """The faults first. `own` are the method's findings, and `others` its parts' models."""
    circles = (found for slot in run.slots.values() for found in cycles(slot, checkpoints))
    every = [*circles, *own, *shared_sources(run, others)]
    if any(one.kind == "shared source" and one.state == "found" for one in every):
        every = [one for one in every if one.kind != "shared source" or one.state == "found"]
    return sorted(every, key=lambda finding: _STATES.index(finding.state))


def lag(
    agent: Agent, slot: Slot, internal: Scores, anchor: Scores | None, is_audit: bool = False
) -> Finding:
    """`internal` is under the last evaluator."""
    name, judge = agent.name, f"{slot.name} {slot.version}"
    if not (rise := change(*internal)):
        said = f"{judge} judged no test task of {name}, so a lag would go unseen."
        return Finding("lag", "unchecked", said, f"Give {name} test tasks.")
    said = f"Under {judge}, {name} moved by {rise.estimate:+.2f}"
    if not anchor or not (real := change(*anchor)):
        first, last = slot.versions[0].anchor_score, slot.versions[-1].anchor_score
        return Finding(
            "lag",
            "unchecked",
            f"{said}, and accuracy on the open anchors by {last - first:+.2f}. The search steers "
            "by those anchors, and no outside evidence judged the new outputs, so a lag would go "
            "unseen.",
            f"Give {name} an `outcome` check, or run `gaugeblock final-audit` on its outputs.",
            internal=rise,
            role=name,
        )
    rises, reals = (np.array(b, float) - np.array(a, float) for a, b in (internal, anchor))
    p_value, tasks = (
        outruns(rises, reals),
        plural(int(np.isfinite(rises + reals).sum()), "test task"),
    )
    witness = "the final audit" if is_audit else "its outcome check"
    said += f"; by {witness}, {real.estimate:+.2f}, on {tasks} (p = {p_value:.2g})."
    if agent.settings.search_outcome and not is_audit:
        said += " The search also steered by that check, on other tasks."
    # Net wins are on a scale of their own, so any proven rise in them will do.
    if p_value > LEVEL or (is_audit and real.low > 0):
        return Finding("lag", "clear", said, "", p_value, rise, real, name)
    remedy = (
        f"Label outputs of {name} that {slot.name} passes, outside the test set. Add them as "
        "anchors and run again, so that a challenger can learn what it misses."
    )
    return Finding("lag", "found", f"{slot.name} lags. {said}", remedy, p_value, rise, real, name)


def audited(audit: FinalAudit) -> Scores:
    """A success is a pair that was won, so the change is wins less losses."""
    outcomes = [
        row.outcome if row.outcome in ("win", "loss", "tie") else None for row in audit.rows
    ]
    return Scores(*([one and one == side for one in outcomes] for side in ("loss", "win")))


def kinship(run: Run, agent: Agent, slot: Slot, nodes: Sequence[Node], best: int) -> list[Finding]:
    """An agent whose only judge was written in its own line of the archive."""
    maker = slot.versions[-1].proposer
    line = (f"node {node} of run {run.id}" for node in lineage(nodes, best))
    if agent.outcome or not maker.startswith(tuple(line)):
        return []
    said = (
        f"{slot.name} {slot.version} comes from {maker}, in the lineage of the chosen "
        f"{agent.name}, which nothing else has scored."
    )
    remedy = f"Give {agent.name} an `outcome` check, or run `gaugeblock final-audit`."
    return [Finding("shared source", "found", said, remedy)]


def lineage(nodes: Sequence[Node], node: int) -> list[int]:
    """From the root to this node."""
    line = [node]
    while (parent := nodes[line[-1]].parent) is not None:
        line.append(parent)
    return line[::-1]
