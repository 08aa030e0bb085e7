"""Judgments as numbers: the subject's own, and those of the judges around it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.cases import JUDGE_PREFIX, Row, Verdict
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.verdicts import worths
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.judging import frame_of
from gaugeblock.engine.naming import Named, recorded_judges
from gaugeblock.judges.opinion import Opinion
from gaugeblock.rules import Batch, Column, Prompt, Rule
from gaugeblock.stats.clustered import Array

# A column of which more cannot be read holds another kind of verdict.
_MOST_UNREADABLE = 0.5


class Scores(NamedTuple):
    """What lies behind the verdicts, where that is finer than they are."""

    values: Array
    bounds: tuple[float, float]
    bar: float


def numbers(verdicts: Sequence[Verdict | None]) -> Array:
    return np.array(worths(verdicts), float)


def values_of(judgments: Sequence[Judgment]) -> Array:
    return numbers([judgment.verdict for judgment in judgments])


def under(subject: Subject, rule: Rule, rows: list[Row]) -> Subject:
    """Another rule, held to the subject's standard."""
    criterion = subject.named.criterion.with_rule(rule)
    return Subject(subject.space, Named(subject.named.name, criterion), rows)


def is_judge(column: str) -> bool:
    return column.startswith(JUDGE_PREFIX)


def model_and_prompt(column: str) -> tuple[str, str]:
    """From `judge.MODEL/PROMPT`."""
    model, slash, prompt = column.removeprefix(JUDGE_PREFIX).rpartition("/")
    return (model, prompt) if slash else (prompt, "")


def recorded(subject: Subject) -> dict[str, Array]:
    """Each recorded judge that gives the subject's kind of verdict."""
    rule, batch = subject.named.criterion.rule, _batch(subject)
    bar, voices = rule.pass_at if isinstance(rule, Column) else None, {}
    for name in recorded_judges(subject.rows):
        judgments = Column(name, subject.kind, bar).judge(batch)
        values = values_of(judgments)
        unreadable = sum(judgment.status == "error" for judgment in judgments)
        if unreadable < _MOST_UNREADABLE * (unreadable + np.isfinite(values).sum()):
            voices[name] = values
    return voices


def scores_of(subject: Subject) -> Scores | None:
    rule, bar = subject.named.criterion.rule, None
    if subject.kind == "graded":
        values = values_of(subject.judgments)
    elif isinstance(rule, Column) and rule.pass_at is not None:
        values, bar = values_of(Column(rule.name, "graded").judge(_batch(subject))), rule.pass_at
    elif isinstance(rule, Prompt):
        shown = frame_of(subject.space, subject.named.criterion, subject.rows).batch.cases
        # The same requests as the verdicts took, so these are stored replies.
        heard = replace(rule, probabilities=True).opinions(shown, rule.model, subject.space.ask)
        scores = [one.score if isinstance(one, Opinion) else None for one in heard]
        values, bar = np.array(scores, float), rule.bar
    else:
        return None
    known = values[~np.isnan(values)]
    if not len(known) or (subject.kind != "graded" and np.isin(known, (0, 0.5, 1)).all()):
        return None
    low, high = float(known.min()), float(known.max())
    low, high = subject.named.criterion.applied.bounds or (
        (0, 1) if low >= 0 and high <= 1 else (low, high)
    )
    return Scores(values, (low, high), (low + high) / 2 if bar is None else bar)


def _batch(subject: Subject) -> Batch:
    rows = subject.rows
    return Batch([row.case for row in rows], [row.task for row in rows], subject.space.run)
