"""Where the cases that were asked for stand, so that one more answer need not reread the others."""

from collections import defaultdict
from typing import Self

from gaugeblock.core.cases import Need, Tier
from gaugeblock.engine.labelling import answers
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.draws import Answer


class Tally:
    def __init__(self, space: Workspace) -> None:
        self._space, self._next = space, 0
        self._places: dict[str, int] = {}
        self._waiting: set[str] = set()
        self.asked: dict[str, Need] = {}
        self.tiers: dict[str, Tier] = {}
        self.said: dict[str, list[Answer]] = {}
        self.voices: dict[str, set[str]] = {}
        """For each answered case, the labellers who have not withdrawn."""
        self.labelled: dict[Need, set[str]] = defaultdict(set)
        self.disputed: set[str] = set()

    def now(self) -> Self:
        """Call outside a transaction, whose rows could yet be rolled back."""
        draws, vault = self._space.draws, self._space.vault
        if events := range(self._next, self._space.ledger.next_seq):
            asked, said = draws.asked(events), draws.answers(events)
            changed = {*asked, *said, *filter(self.asked.get, vault.relabelled(events))}
            labels = vault.labels_of(changed)
            self.tiers |= vault.tiers(events)
            self._next = events.stop
            for key, need in asked.items():
                self.asked[key] = need
                self._places.setdefault(key, len(self._places))
            for key, its in said.items():
                self.said.setdefault(key, []).extend(its)
                self.voices[key] = {answer.labeller for answer in answers.standing(self.said[key])}
            for key in changed:
                is_labelled = key in labels and labels[key].verdict is not None
                _mark(self.labelled[self.asked[key]], key, is_labelled)
                _mark(self._waiting, key, not (is_labelled or self.voices.get(key)))
                _mark(self.disputed, key, answers.is_disputed(self.said.get(key, ())))
        return self

    @property
    def waiting(self) -> list[str]:
        """The cases with neither a label nor an answer, in the order drawn."""
        return sorted(self._waiting, key=self._places.__getitem__)


def _mark(keys: set[str], key: str, belongs: bool) -> None:
    if belongs:
        keys.add(key)
    else:
        keys.discard(key)
