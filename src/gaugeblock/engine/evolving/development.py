"""The open cases, as a proposer is shown them."""

from collections.abc import Sequence

from gaugeblock import sandbox
from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Standard
from gaugeblock.search.development import Development
from gaugeblock.store.events import Proposed


def development(
    space: Workspace, sample: Sample, standard: Standard, needs_labels: bool = True
) -> Development:
    """A view of the open cases that shows a proposer only what a rule may see."""
    _, inside, batch = sample.frame(standard)
    rows, kind = [sample.rows[at] for at in inside], space.history.kind
    if not rows or (needs_labels and (kind is None or all(row.label is None for row in rows))):
        raise InputError(
            "No development label lies within the scope."
            if len(rows) < len(sample.rows)
            else "Every label is sealed.",
            "Add labelled rows for the search to learn from, with `split` set to dev.",
        )
    return Development(
        kind or "pass_fail",
        batch,
        labels=[row.label for row in rows],
        floor=[sample.layers[at] == "floor" for at in inside],
        standard=standard,
        can_execute="execute" in standard.scope.permissions and not sandbox.unavailable_reason(),
        notes=_notes_on(space, rows, standard),
        ids=[row.id for row in rows],
        references=[str(row.case.columns.get("reference", "")) for row in rows],
        lessons=[lesson for _, _, event in space.ledger.of(Proposed) for lesson in event.lessons],
        spread=space.workers.spread,
    )


def _notes_on(space: Workspace, rows: Sequence[Row], standard: Standard) -> list[str]:
    """A `note` column that the rule has been given is part of the case, and no labeller's."""
    said = {k: its for k, its in space.draws.answers().items() if any(a.note for a in its)}
    written = {
        (row.task, row.id, row.case.outputs): [answer.note for answer in standing(said[key])]
        for key, row in space.vault.rows(said).items()
    }

    def note_on(row: Row) -> str:
        cell = "" if "note" in standard.policy.use else str(row.case.columns.get("note", ""))
        notes = [cell, *written.get((row.task, row.id, row.case.outputs), ())]
        return "\n".join(dict.fromkeys(filter(None, notes)))

    return ["" if row.label is None else note_on(row) for row in rows]
