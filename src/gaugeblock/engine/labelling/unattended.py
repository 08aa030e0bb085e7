"""Labelling by a function or a command, with no one watching."""

import time
from collections import Counter
from contextlib import closing

from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling.desk import Asked, Desk
from gaugeblock.engine.labelling.labellers import Labeller, LabellerError, Oracle, oracle_for
from gaugeblock.store.draws import Answer, State
from gaugeblock.tables.labels import UNSURE

__all__ = ["Labeller", "label"]

_USUAL_COUNT = 100
_SMALLEST_ROUND = 10
_STORED_WITHIN_SECONDS = 0.2
_SUSPICIOUS_RUN = 10


def label(desk: Desk, labeller: Labeller | str, count: int | None, by: str) -> None:
    """A test goes on until it is settled, or its cases run out."""
    most = count or (None if desk.need == "gate" else _USUAL_COUNT)
    given: list[Answer] = []
    with closing(oracle_for(labeller, desk.kind)) as oracle:
        while len(given) != most and not (standing := desk.standing()).decision:
            cases = desk.cases(_round(desk, len(given), most))
            if not cases:
                break
            expected = most or len(given) + (standing.more_labels or 1)
            _answer(desk, oracle, by.strip() or oracle.name, cases, given, expected)
    desk.space.progress("Labelling", 1, 1)
    verdicts = Counter(UNSURE if one.verdict is None else one.verdict for one in given)
    if len(verdicts) == 1 and len(given) >= _SUSPICIOUS_RUN:
        desk.space.progress(
            f"{oracle.name} answered “{next(iter(verdicts))}” on all {len(given):,} cases. "
            "Check that it works."
        )


def _round(desk: Desk, done: int, most: int | None) -> int:
    """A test is looked at after every label. Other draws learn from the labels, at first often."""
    if desk.need == "gate" or most is None:
        return 1
    return min(max(_SMALLEST_ROUND, done // 3), most - done)


def _answer(
    desk: Desk, oracle: Oracle, by: str, cases: list[Asked], given: list[Answer], expected: int
) -> None:
    """Quick answers share a write to the disk; a slow one is stored as soon as it comes."""
    stored, due = len(given), time.monotonic() + _STORED_WITHIN_SECONDS
    try:
        for asked in cases:
            desk.space.progress("Labelling", len(given), expected)
            verdict, note = oracle(asked)
            state: State = "unsure" if verdict is None else "given"
            given.append(Answer(asked.key, by, state, verdict, note))
            if time.monotonic() > due:
                desk.answer(given[stored:])
                stored, due = len(given), time.monotonic() + _STORED_WITHIN_SECONDS
    except LabellerError as error:
        raise InputError(
            f"On the case {asked.id!r}, {oracle.name} {error.cause} That is no label.",
            f"{error.remedy} The project keeps {plural(len(given), 'answer')} from this run, "
            "and the same command resumes at this case.",
        ) from error.__cause__
    finally:
        if given[stored:]:
            desk.answer(given[stored:])
