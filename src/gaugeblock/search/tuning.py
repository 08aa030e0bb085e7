"""Getting more from a judge without changing a word of it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from gaugeblock.judges.opinion import Opinion
from gaugeblock.rules import Prompt, Rubric
from gaugeblock.search.catalogue import between
from gaugeblock.search.exam import Exam

_OPPOSITE = {"pass": "fail", "fail": "pass"}


def tuned(prompt: Prompt, exam: Exam) -> Prompt:
    """The prompt read in the best way. Only a pair's second order costs further calls."""
    if prompt.holds == "pairwise":
        # A few labels cannot outweigh the fact that the order of a pair means nothing.
        return replace(prompt, both_orders=True, probabilities=None)
    if prompt.holds == "graded":
        soft = replace(prompt, probabilities=True)
        return soft if exam.prefers(soft, prompt) else prompt
    best = prompt
    for reading in (prompt, *_inverted(prompt)):
        for rival in (reading, _with_bar(reading, exam)):
            best = rival if exam.prefers(rival, best) else best
    rival = _with_bar(replace(best, probabilities=True), exam)
    return rival if exam.prefers(rival, best) else best


def _inverted(prompt: Prompt) -> list[Prompt]:
    """For a prompt that asks whether something is wrong."""
    if not prompt.answers or prompt.grades:
        return []
    words = {word: _OPPOSITE.get(means, means) for word, means in prompt.answers.words.items()}
    return [replace(prompt, answers=replace(prompt.answers, words=words), pass_at=None)]


def _with_bar(prompt: Prompt, exam: Exam) -> Prompt:
    opinions = prompt.opinions(exam.batch.cases, prompt.model, exam.batch.ask)
    scores = [one.score if isinstance(one, Opinion) else None for one in opinions]
    return replace(prompt, pass_at=_best_bar(scores, exam) or prompt.pass_at)


def scaled(rubric: Rubric, exam: Exam) -> Rubric:
    """The rubric with the bar, or the grades, that suit the labels."""
    if rubric.holds == "pairwise":
        return rubric
    weighted = replace(rubric, pass_at=0.5 if rubric.holds == "pass_fail" else None)
    batch, places = exam.setting(rubric)
    sheets = weighted.sheets(batch)
    scores = [weighted.score(sheets[place][0], unknown=0.5) for place in places]
    if rubric.holds == "pass_fail":
        return replace(rubric, pass_at=_best_bar(scores, exam) or 0.5)
    grades, known = np.array(exam.labels.values, float), np.array(scores, float)
    low, high = grades.min(), max(grades.max(), grades.min() + 1)
    grades, known = grades[~np.isnan(known)], known[~np.isnan(known)]
    if len(set(known)) > 1 and (line := np.polyfit(known, grades, 1))[0] > 0.02:
        low, high = np.polyval(line, [0, 1])
    return replace(rubric, scale=(round(float(low), 2), round(float(high), 2)))


def _best_bar(scores: Sequence[float | None], exam: Exam) -> float | None:
    """The middle one of the bars that fit the labels best."""
    levels = sorted({score for score in scores if score is not None})
    merits = {
        bar: exam.labels.score(
            [None if score is None else "pass" if score >= bar else "fail" for score in scores]
        ).estimate
        for bar in (_midway(low, high) for low, high in pairwise(levels))
    }
    highest = max(merits.values(), default=0)
    best = [bar for bar, merit in merits.items() if merit >= highest - 1e-9]
    return best[len(best) // 2] if best else None


def _midway(low: float, high: float) -> float:
    """A short number well clear of both, since new scores will scatter around them."""
    return between(low + (high - low) / 4, high - (high - low) / 4)
