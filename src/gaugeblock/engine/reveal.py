"""Unsealing a case on purpose."""

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.results import Result
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Added, Revealed
from gaugeblock.store.vault import Label


class Revelation(Struct, Result, frozen=True):
    summary: str
    cases: list[Row]


def reveal(space: Workspace, id_: str, file: str, by: str, why: str) -> Revelation:
    """Show a case with its label. If it was sealed, its task becomes development data for good."""
    imports = {seq: event.source for seq, _, event in space.ledger.of(Added)}
    sources = {key: imports[seq] for key, seq in space.vault.keys_with_id(id_).items()}
    rows = space.vault.rows(key for key, source in sources.items() if file in ("", source))
    if not rows:
        raise InputError(f"No case has the id {id_!r}.", "Use the id or row number from its file.")
    [task, *others] = {row.task for row in rows.values()}
    if others:
        raise InputError(
            f"Several tasks have a case with the id {id_!r}.",
            f"Say which file it came from with --file: {', '.join(sorted(set(sources.values())))}.",
        )
    stored = space.vault.all_labels(space.ledger.next_seq)
    labels = {key: stored.get(key, Label(None))._replace(layer="regression") for key in rows}
    shown = [replace(row, label=labels[key].verdict) for key, row in rows.items()]
    if space.vault.tiers().get(task, "dev") == "dev":
        return Revelation(f"Case {id_} was not sealed.", shown)
    with space.transaction():
        space.vault.write({}, labels, {task: "dev"})
        space.ledger.append(Revealed(by, why, (id_,), unsealed=True))
    return Revelation(f"Case {id_} is now a regression case, and its task development data.", shown)
