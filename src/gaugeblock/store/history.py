"""Versions, candidates and looks, as the ledger gives them."""

from gaugeblock.core.cases import Kind
from gaugeblock.gates.budget import Look
from gaugeblock.store.events import Added, Answered, Decided, Opened, Proposed, TrialOpened
from gaugeblock.store.ledger import Entry, Ledger


class History:
    """The story of one named criterion. Version and candidate names are unique in the project."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger = ledger
        self.name = name

    @property
    def kind(self) -> Kind | None:
        """Fixed by the first labels or the first criterion."""
        kinds = (e.kind for _, _, e in self._ledger.entries() if isinstance(e, Added | Answered))
        return next(filter(None, kinds), None) or next((e.kind for *_, e in self.promotions), None)

    @property
    def mappings(self) -> dict[str, str]:
        """The heading that each of our names was last mapped to."""
        return {k: v for _, _, e in self._ledger.of(Added) for k, v in e.columns.items() if v}

    @property
    def label_columns(self) -> set[str]:
        """Every name that the labels have gone by."""
        return {"label", *(e.columns.get("label", "label") for _, _, e in self._ledger.of(Added))}

    def amended_since(self, seq: int) -> set[str]:
        return {
            c for entry in self._ledger.of(Added) if entry.seq > seq for c in entry.event.amended
        }

    @property
    def candidates(self) -> dict[str, Entry[Proposed]]:
        # A later search that arrives at the same criterion is recorded under the same name.
        return {entry.event.candidate: entry for entry in self._ledger.of(Proposed)}

    @property
    def all_decisions(self) -> list[Entry[Decided]]:
        """Of every named criterion."""
        return self._ledger.of(Decided)

    @property
    def decisions(self) -> list[Entry[Decided]]:
        return [entry for entry in self.all_decisions if entry.event.name == self.name]

    @property
    def waiting(self) -> dict[str, Decided]:
        """Candidates that are undecided or need approval, the latest last."""
        latest: dict[str, Decided] = {}
        for _, _, event in self.decisions:
            latest.pop(name := str(event.outcome.candidate), None)
            if event.outcome.decision in ("undecided", "needs_approval"):
                latest[name] = event
        return latest

    @property
    def promotions(self) -> list[Entry[Decided]]:
        """Of every named criterion."""
        return [e for e in self.all_decisions if e.event.outcome.decision == "promoted"]

    @property
    def own_promotions(self) -> list[Entry[Decided]]:
        return [entry for entry in self.promotions if entry.event.name == self.name]

    @property
    def versions(self) -> dict[str, Entry[Decided]]:
        """The promotion that made each version."""
        made: dict[str, Entry[Decided]] = {}
        for entry in self.promotions:
            made.setdefault(str(entry.event.outcome.version), entry)
        return made

    @property
    def own_versions(self) -> list[str]:
        return [version for version, made in self.versions.items() if made.event.name == self.name]

    @property
    def currents(self) -> dict[str, str]:
        return {entry.event.name: str(entry.event.outcome.version) for entry in self.promotions}

    @property
    def current(self) -> str | None:
        return self.currents.get(self.name)

    def version_for(self, candidate: str) -> str:
        """The version that a candidate has been before, or else the next one."""
        for version, entry in self.versions.items():
            if (entry.event.name, entry.event.outcome.candidate) == (self.name, candidate):
                return version
        return f"v{len(self.versions) + 1}"

    def frozen(self, reference: str) -> Proposed | None:
        """The finalist behind a version or a candidate's name."""
        if made := self.versions.get(reference):
            reference = str(made.event.outcome.candidate)
        entry = self.candidates.get(reference)
        return entry.event if entry else None

    @property
    def openings(self) -> list[tuple[Entry[Opened], Decided | None]]:
        """Each opening of the gate, with its decision unless the run was cut short."""
        decided = {entry.event.opening: entry.event for entry in self.all_decisions}
        return [(entry, decided.get(entry.seq)) for entry in self._ledger.of(Opened)]

    @property
    def looks(self) -> list[Look]:
        won = {
            e.opening for _, _, e in self.promotions if e.opening and e.outcome.evidence == "sealed"
        }
        return [
            Look(e.finalist, e.gate_sets, e.level, seq in won)
            for seq, _, e in self._ledger.entries()
            if isinstance(e, Opened | TrialOpened)
        ]
