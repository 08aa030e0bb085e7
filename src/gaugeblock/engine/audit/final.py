"""Reading the final tier, on the record."""

from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.audit import labellers
from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.cases import Cases
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.audit.voices import scores_of
from gaugeblock.engine.fair_labels import unfair_tasks
from gaugeblock.engine.workspace import Workspace
from gaugeblock.stats.clustered import Array
from gaugeblock.store.events import FinalOpened

FEWEST_TASKS = 10
"""A figure on fewer would come close to showing their labels."""


class Final(NamedTuple):
    marked: Marked
    scores: Array | None
    earlier: list[str]
    """The openings before this one."""


def final_tasks(space: Workspace, cases: Cases) -> list[str]:
    """Those with labels, as the project names them."""
    if cases.table:
        stored = space.vault.labelled_keys()
        labelled = (e for e in cases.final if e.votes or e.row.label is not None or e.key in stored)
        return sorted({e.row.task for e in labelled if e.standing == "fresh"})
    counts = space.vault.label_counts()
    return [t for t, tier in space.vault.tiers().items() if tier == "final" and counts[t]]


def open_final(space: Workspace, cases: Cases, why: str, handpicked: bool) -> Final:
    if not why.strip() or handpicked:
        raise InputError(
            "The final tier opens only for a stated reason, and for labels drawn at random.",
            "Give --open-final a reason, and leave out --handpicked.",
        )
    if len(tasks := final_tasks(space, cases)) < FEWEST_TASKS:
        raise InputError(
            f"The final tier holds {plural(len(tasks), 'labelled task')} of these cases, "
            f"and it takes {FEWEST_TASKS} to give a figure. Nothing was opened.",
            "Run `gaugeblock label --for final`, or set `split` to final. "
            "A project keeps a final tier by itself from 200 labelled tasks.",
        )
    named, criterion = cases.named, cases.named.criterion
    earlier = [
        f"{at[:10]}, by {event.by}, for {event.criterion}: {event.why}"
        for _, at, event in space.ledger.of(FinalOpened)
        if not set(tasks).isdisjoint(event.tasks)
    ]
    # In a dry run, the ledger is a copy.
    space.record(FinalOpened(space.user, why, named.name, criterion.hash, tuple(tasks)))
    stored = space.vault.final_cases(space.ledger.of(FinalOpened)[-1].seq)
    if cases.table:
        labels = {case.key: case.row.label for case in stored}
        rows = [
            replace(e.row, label=labels.get(e.key)) if e.row.label is None else e.row
            for e in cases.final
        ]
        counted = [e.standing == "fresh" for e in cases.final]
    else:
        stored = [case for case in stored if not criterion.exclusion(case.row.case)]
        voted = labellers.merged([case.row for case in stored], cases.kind, are_stored=True)
        unfair = unfair_tasks(space, criterion)
        rows, counted = [v.row for v in voted], [v.row.task not in unfair for v in voted]
    subject = Subject(space, named, rows)
    verdicts = [judgment.verdict for judgment in subject.judgments]
    marked = Marked.of(rows, verdicts, counted, subject.kind, cases.kind)
    if len(set(marked.tasks)) < FEWEST_TASKS:
        raise InputError(
            f"Under {FEWEST_TASKS} final tasks are in scope and were drawn at random.",
            "Add labelled rows with `split` set to final.",
        )
    scores = scores_of(subject)
    return Final(marked, scores.values[marked.positions] if scores else None, earlier)
