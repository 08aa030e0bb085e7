"""Several people's labels for one case."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.store.draws import Answer

LABEL_PREFIX = "label."
_WHO = ("labeller", "labeler", "annotator", "rater")
_WORDS: dict[Kind, tuple[str, ...]] = {
    "pass_fail": ("pass", "fail"),
    "pairwise": ("a", "b", "tie"),
    "graded": (),
}
_BINARY: dict[Verdict, Verdict] = {1.0: "pass", 0.0: "fail"}


class Voted(NamedTuple):
    at: int
    """The position of its first row."""
    row: Row
    votes: dict[str, Verdict]


def kind_of(rows: Sequence[Row]) -> Kind | None:
    """What the `label.NAME` columns hold."""
    votes = {vote for row in rows for vote in _own_columns(row).values()}
    if not votes:
        return None
    is_graded = any(isinstance(vote, float) and vote not in _BINARY for vote in votes)
    return "graded" if is_graded else "pass_fail"


def votes_in(answers: Sequence[Answer]) -> dict[str, Verdict]:
    """What each labeller thought alone. Settling a dispute does not make them agree."""
    own = standing([answer for answer in answers if answer.state != "settled"])
    return {answer.labeller: answer.verdict for answer in own if answer.verdict is not None}


def merged(rows: Sequence[Row], kind: Kind | None, are_stored: bool) -> list[Voted]:
    """One row a case, without the labellers' columns, and labelled by their consensus.

    A project keeps no label that contradicts an identical row's, so its repeated rows cannot vote.
    """
    names = {name for row in rows for name in row.case.columns}
    theirs = {name for name in names if name.startswith(LABEL_PREFIX) or name in _WHO}
    if not theirs or kind is None:
        return [Voted(at, row, {}) for at, row in enumerate(rows)]
    copies: dict[Hashable, list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        case = row.case
        same = (row.task, row.system, case.input, case.context, case.outputs)
        copies[same if _who(row) else at].append(at)
    return [
        _merge(places[0], [rows[at] for at in places], theirs, kind, are_stored)
        for places in copies.values()
    ]


def _merge(at: int, copies: list[Row], theirs: set[str], kind: Kind, are_stored: bool) -> Voted:
    voting = [] if are_stored else copies
    said = {_who(row): row.label for row in voting if _who(row) and row.label is not None}
    for row in copies:
        said |= _own_columns(row)
    if kind == "pass_fail":
        said = {who: _BINARY.get(vote, vote) for who, vote in said.items()}
    votes = {
        who: vote
        for who, vote in said.items()
        if (isinstance(vote, float) if kind == "graded" else vote in _WORDS[kind])
    }
    given = [row.label for row in copies if row.label is not None]
    first = copies[0]
    columns = {name: cell for name, cell in first.case.columns.items() if name not in theirs}
    label = _consensus(given or votes.values(), kind)
    return Voted(at, replace(first, case=replace(first.case, columns=columns), label=label), votes)


def _consensus(votes: Iterable[Verdict], kind: Kind) -> Verdict | None:
    """An even split leaves the case unlabelled."""
    counts = Counter(votes)
    if counts and kind == "graded":
        return fmean(map(float, counts.elements()))
    leaders = [vote for vote, count in counts.items() if count == max(counts.values())]
    return leaders[0] if len(leaders) == 1 else None


def _who(row: Row) -> str:
    cells = (row.case.columns[name] for name in _WHO if name in row.case.columns)
    return str(next(cells, ""))


def _own_columns(row: Row) -> dict[str, Verdict]:
    cells = {n: cell for n, cell in row.case.columns.items() if n.startswith(LABEL_PREFIX)}
    votes = {name.removeprefix(LABEL_PREFIX): read_vote(cell) for name, cell in cells.items()}
    return {who: vote for who, vote in votes.items() if vote is not None}


def read_vote(cell: Verdict) -> Verdict | None:
    try:
        return parse_verdict(cell)
    except ValueError:
        return None
