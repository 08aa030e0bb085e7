"""Telling the rows of a file that answer cases which were asked for from rows that are new."""

from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.engine.labelling.matching import Index, texts_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.identity import case_keys
from gaugeblock.tables import Table
from gaugeblock.tables.labels import CHOICES, as_label, is_unsure
from gaugeblock.tables.marks import KEY, REMARKS, TEXTS, Marks, Reply
from gaugeblock.tables.sheet import quoted

_LISTED_AT_MOST = 5


def sort_out(space: Workspace, table: Table) -> Table:
    """The table with its answers as `replies`, and their rows as the project has them."""
    if table.marks is None:
        return table
    asked = space.vault.rows(space.draws.asked())
    if asked or KEY in table.marks:
        return _Sorter(space, table, table.marks, asked).sorted()
    if table.marks.refusal:
        raise table.marks.refusal
    return replace(table, marks=None)


class _Sorter:
    def __init__(self, space: Workspace, table: Table, marks: Marks, asked: dict[str, Row]) -> None:
        self._space, self._table, self._marks, self._asked = space, table, marks, asked
        parts = texts_of(table.rows[0].case).keys() - {"context"} if table.rows else set()
        self._names = [name for name in TEXTS if name in marks or name in parts]
        self._index = Index(asked, self._names)
        self._exact = [key for key, _ in case_keys(table.rows)]
        self._ids = [marks.text(at, "id") for at in range(len(marks))]
        self._notes: list[str] = []

    def sorted(self) -> Table:
        table, marks = self._table, self._marks
        found = self._among_cases() if table.rows else self._among_answers()
        keys = {at: its[0] for at, its in found.items() if len(its) == 1}
        if found and not table.rows and "label" not in marks:
            raise InputError(
                f"There is no label column in {table.name}.",
                "Put the labels in a column called label, or name yours with --column label=YOURS.",
            )
        self._note(
            [at for at, its in found.items() if len(its) > 1 and self._is_filled(at)],
            "Left out, since several cases that were asked for have the same id",
            f"Add the sheet with its {KEY} column, or with its input and output.",
        )
        rows = [
            self._as_stored(at, keys[at]) if at in keys else table.rows[at]
            for at in range(len(marks))
            if at in keys or (table.rows and at not in found)
        ]
        kind = self._kind(list(keys))
        replies = [self._reply(at, key, kind or "pass_fail") for at, key in keys.items()]
        kind = table.kind if table.rows else kind
        return replace(table, rows=rows, kind=kind, marks=None, replies=replies, doubts=self._notes)

    def _among_answers(self) -> dict[int, list[str]]:
        """Every row must be an answer, since the table has our keys or lacks whole cases."""
        marks, found = self._marks, {}
        for at in range(len(marks)):
            if keys := self._by_ticket(at) or self._by_id(at) or self._by_texts(at):
                found[at] = keys
            elif marks.refusal and (marks.has_other_columns or "id" not in marks):
                raise marks.refusal
            elif self._is_filled(at):
                raise marks.sheet.error(
                    at,
                    f"(id {quoted(self._ids[at])}) is none of the cases that were asked for",
                    "Check the id and --project. To add other cases, put them in a file with an "
                    f"input and an output, and no {KEY}.",
                )
        if not found and marks.refusal:
            raise marks.refusal
        self._note(
            [at for at, [key, *_] in found.items() if not self._index.fits(key, self._texts(at))],
            f"Taken by {KEY}, though the text is not as it was exported",
            "The label counts for the exported text.",
        )
        # Where every row could be a case that is still unanswered, this is the latest sheet.
        said = self._space.draws.answers()
        waiting = {
            at: [key for key in keys if not standing(said.get(key, ()))]
            for at, keys in found.items()
        }
        return waiting if all(waiting.values()) else found

    def _among_cases(self) -> dict[int, list[str]]:
        """Whole cases, of which any may be an answer. A row with no keys is in doubt."""
        asked, exact, everywhere = self._asked, self._exact, range(len(self._marks))
        found = {at: keys for at in everywhere if (keys := self._by_id(at))}
        taken = {key for keys in found.values() for key in keys}
        found |= {
            at: [exact[at]]
            for at in everywhere
            if at not in found and exact[at] in asked and exact[at] not in taken
        }
        if "system" in self._marks:
            return found
        known = self._space.vault.rows(exact)
        strange = [at for at in everywhere if at not in found and exact[at] not in known]
        alike = {at: keys for at in strange if (keys := self._by_texts(at))}
        doubted = [at for at in strange if at not in alike and self._index.with_id(self._ids[at])]
        signs = len(found) + len(alike) + (len(doubted) if "note" in self._marks else 0)
        if 2 * signs <= len(everywhere):
            # This is no sheet, so a row that only resembles an asked case is another system's.
            return {
                at: keys
                for at, keys in found.items()
                if not asked[keys[0]].system and keys[0] in self._index.with_texts(self._texts(at))
            }
        self._note(
            doubted,
            "Left out, since a case that was asked for has the same id but other text",
            "If a spreadsheet changed the text, add only the columns id and label. "
            "If these are new cases, give them a `system` column.",
        )
        return found | alike | {at: [] for at in doubted}

    def _by_ticket(self, at: int) -> list[str]:
        if not (ticket := self._marks.text(at, KEY)):
            return []
        key = self._index.by_ticket.get(ticket.lower())
        if key is None:
            raise self._marks.sheet.error(
                at,
                f"has the {KEY} {quoted(ticket)}, which this project never exported",
                "Name the project that the sheet came from with --project, or mend the cell.",
            )
        by_id = self._by_id(at)
        if by_id and key not in by_id:
            raise self._marks.sheet.error(
                at,
                f"has the id of one case and the {KEY} of another, as after sorting some columns",
                "Put the rows back in line, or delete the column that is out of line.",
            )
        return [key]

    def _by_id(self, at: int) -> list[str]:
        keys = self._of_system(at, self._index.with_id(self._ids[at]))
        return self._closest(at, [key for key in keys if self._index.fits(key, self._texts(at))])

    def _by_texts(self, at: int) -> list[str]:
        """Only outputs tell a case from the others of its task."""
        if {"output", "output_a"}.isdisjoint(self._names):
            return []
        return self._closest(at, self._of_system(at, self._index.with_texts(self._texts(at))))

    def _of_system(self, at: int, keys: list[str]) -> list[str]:
        if "system" not in self._marks:
            return keys
        return [key for key in keys if self._asked[key].system == self._marks.text(at, "system")]

    def _closest(self, at: int, keys: list[str]) -> list[str]:
        def is_exact(key: str) -> bool:
            whole = texts_of(self._asked[key].case)
            return all(whole.get(n, "").strip() == text for n, text in self._texts(at).items())

        return list(filter(is_exact, keys)) or keys

    def _texts(self, at: int) -> dict[str, str]:
        """As cases, where the table has them, so that chat messages are text as they were."""
        if not self._table.rows:
            return {name: self._marks.text(at, name) for name in self._names}
        whole = texts_of(self._table.rows[at].case)
        return {name: whole.get(name, "").strip() for name in self._names}

    def _is_filled(self, at: int) -> bool:
        return self._marks.label(at) is not None or bool(self._marks.text(at, "note"))

    def _as_stored(self, at: int, key: str) -> Row:
        """A row that came back whole may still bring new columns."""
        if not self._table.rows or self._exact[at] != key or not self._marks.has_other_columns:
            return self._asked[key]
        row = self._table.rows[at]
        columns = {name: cell for name, cell in row.case.columns.items() if name not in REMARKS}
        blank = tuple(name for name in row.blank if name not in REMARKS)
        return replace(row, case=replace(row.case, columns=columns), blank=blank, label=None)

    def _kind(self, places: list[int]) -> Kind | None:
        if known := self._space.history.kind or self._table.kind:
            return known
        if any(len(row.case.outputs) > 1 for row in self._asked.values()):
            return "pairwise"
        labels = {self._marks.label(at) for at in places} - {None}
        grades = {label for label in labels if isinstance(label, float)} - {0, 1}
        if grades and labels.isdisjoint(CHOICES["pass_fail"]):
            return "graded"
        return "pass_fail" if labels else None

    def _reply(self, at: int, key: str, kind: Kind) -> Reply:
        marks, own_note = self._marks, self._asked[key].case.columns.get("note")
        label = self._table.rows[at].label if self._table.inferred else marks.label(at)
        try:
            verdict = None if label is None or is_unsure(label) else as_label(label, kind)
        except ValueError as error:
            raise marks.sheet.error(
                at,
                f"has the label {quoted(marks.text(at, 'label'))}, which does not fit these cases",
                f"Give {error} or “cannot tell”, or leave the cell empty.",
            ) from None
        note = marks.text(at, "note")
        note = "" if note == str(own_note).strip() else note
        return Reply(key, verdict, is_unsure(label), note, marks.text(at, "labeller"))

    def _note(self, places: list[int], what: str, remedy: str) -> None:
        if places:
            ids = ", ".join(quoted(self._ids[at]) for at in places[:_LISTED_AT_MOST])
            rest = ", …" if len(places) > _LISTED_AT_MOST else ""
            rows = f"{plural(len(places), 'row')} of {self._table.name}"
            self._notes.append(f"{what}: {rows} (id {ids}{rest}). {remedy}")
