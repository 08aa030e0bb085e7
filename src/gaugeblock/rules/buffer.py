"""Cards for one question, written from its own outputs and kept while they split them."""

from collections.abc import Sequence
from statistics import pstdev
from typing import Annotated

from msgspec import Meta, Struct

from gaugeblock.checks import Bench
from gaugeblock.core.asking import Request
from gaugeblock.core.hashing import digest
from gaugeblock.judges.opinion import DATA_NOTICE, shown
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import listing, record, text
from gaugeblock.judges.template import fence
from gaugeblock.judges.writing import written
from gaugeblock.rules.cards import Card, Mark
from gaugeblock.rules.marking import Marker

# Token probabilities never agree exactly, so "no spread" needs a tolerance.
_LEAST_SPREAD = 0.01
_MOST_NEW = 5
_SCHEMA = record(merits=listing(text(200), 0, 3), faults=listing(text(200), 0, 2))
_TASK = """\
Write up to five new rubric items that tell the better of these outputs from the worse, in the \
language of the input. Each names one checkable thing that this input calls for (a merit) or rules \
out (a fault), without referring to any output by number. Reply with JSON: \
{"merits": ["..."], "faults": ["..."]}"""


class _Items(Struct):
    merits: list[str]
    faults: list[str] = []


class Buffer(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    most: Annotated[int, Meta(ge=1, le=20)] = 5
    """Active cards for a question."""
    group: Annotated[int, Meta(ge=2, le=32)] = 8
    """Outputs that the writer sees at a time."""

    def marks(self, bench: Bench, marker: Marker, persistent: Sequence[Card]) -> list[list[Mark]]:
        """Each output's marks on the cards of its question. No label is involved."""
        # In the order of their hashes, so that neither a file's order nor a pair's matters.
        pools = [
            sorted(pool, key=lambda at: digest(bench.cases[at].output))
            for pool in bench.pools
            if len(pool) > 1
        ]
        marks: list[list[Mark]] = [[] for _ in bench.cases]
        for start in range(0, max(map(len, pools), default=0), self.group):
            due = [pool for pool in pools if len(pool) > start + 1]
            requests = [
                _request(bench, pool[start : start + self.group], marker, persistent, marks)
                for pool in due
            ]
            asked = []
            for pool, reply in zip(due, bench.ask(requests, "Writing items"), strict=True):
                found = written(reply, _Items)
                if isinstance(found, Unreadable):
                    failure = Card(name="buffer", text="Items for this question")
                    for at in pool:
                        marks[at].append(Mark(failure, None, found.excerpt, fault=found.why))
                else:
                    cards = _cards(found, marker.model, [mark.card for mark in marks[pool[0]]])
                    asked += [(at, card) for at in pool for card in cards]
            for (at, _), mark in zip(asked, marker.marks(bench, asked), strict=True):
                marks[at].append(mark)
            for pool in due:
                self._prune([marks[at] for at in pool])
        return marks

    def _prune(self, sheets: list[list[Mark]]) -> None:
        """Keep the cards that spread the outputs most, and any that could not be read."""
        by_card = list(zip(*sheets, strict=True))
        spreads = {
            at: pstdev([mark.met or 0.0 for mark in marks])
            for at, marks in enumerate(by_card)
            if not any(mark.fault for mark in marks)
        }
        widest = sorted(spreads, key=lambda at: -spreads[at])[: self.most]
        dropped = {
            at for at, spread in spreads.items() if at not in widest or spread < _LEAST_SPREAD
        }
        for sheet in sheets:
            sheet[:] = [mark for at, mark in enumerate(sheet) if at not in dropped]


def _request(
    bench: Bench,
    group: list[int],
    marker: Marker,
    persistent: Sequence[Card],
    marks: list[list[Mark]],
) -> Request:
    parts = shown(bench.cases[group[0]])
    del parts["output"]
    parts |= {f"output_{n}": bench.cases[at].output for n, at in enumerate(group, 1)}
    existing = [*persistent, *(mark.card for mark in marks[group[0]] if not mark.fault)]
    if existing:
        parts["existing_items"] = "\n".join(f"- {card.text}" for card in existing)
    return Request(marker.model, f"{DATA_NOTICE}\n\n{fence(parts)}\n\n{_TASK}", schema=_SCHEMA)


def _cards(found: _Items, model: str, active: Sequence[Card]) -> list[Card]:
    texts = [*found.merits, *(f"It avoids this: {fault}" for fault in found.faults if fault)]
    known = {"", *(card.text for card in active)}
    new = [one for one in dict.fromkeys(" ".join(t.split()) for t in texts) if one not in known]
    return [Card(name=one, text=one, source=model) for one in new[:_MOST_NEW]]
