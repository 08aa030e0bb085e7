"""Where the doubt about a score comes from, and how much several judges really add."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.cases import Entry, some_tasks
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.audit.voices import model_and_prompt, numbers, under, values_of
from gaugeblock.rules import Column, Panel, Prompt, Rule
from gaugeblock.rules.binding import with_models
from gaugeblock.stats.agreement import effective_count, residuals
from gaugeblock.stats.clustered import Array

_MOST_FOR_MODELS = 100
_FEWEST_LABELS = 20


class Source(Struct, frozen=True):
    spread: float | None
    """The standard deviation that it gives the score: the pass rate, win rate or mean grade."""
    disagreement: float | None
    """How far it moves one verdict on average, which for pass/fail is the share that change."""
    note: str
    """What was varied or, with no spread, what it would take."""


class Uncertainty(Struct, frozen=True):
    sampling: Source
    prompt: Source
    model: Source
    labeller: Source
    task: Source


class Channels(Struct, frozen=True):
    of: str
    """`members` of the criterion, or the file's `recorded judges`."""
    judges: int
    effective: float
    """How many judges with independent errors they are worth."""
    closest: tuple[str, str]
    correlation: float
    """Between the errors of the closest two."""


class Voice(NamedTuple):
    name: str
    model: str
    prompt: str
    values: Array
    """For each of the subject's rows."""


def members_of(subject: Subject, recorded: dict[str, Array], seed: int) -> list[Voice]:
    """A panel's members, or the recorded judges that a rule combines."""
    rule = subject.named.criterion.rule
    if not isinstance(rule, Panel):
        read = [_recorded(name, recorded[name]) for name in rule.needs.columns if name in recorded]
        return read if len(read) > 1 else []
    voices = []
    for seat, member in enumerate(rule.of, 1):
        values = _heard(subject, member, _MOST_FOR_MODELS, seed)
        if isinstance(member, Column):
            voices.append(_recorded(member.name, values))
        else:
            is_prompt = isinstance(member, Prompt)
            model, text = (member.model, member.text) if isinstance(member, Prompt) else ("", "")
            voices.append(Voice(f"member {seat}" + f" ({model})" * is_prompt, model, text, values))
    return voices


def uncertainty(
    subject: Subject,
    entries: Sequence[Entry],
    recorded: dict[str, Array],
    members: list[Voice],
    repeated: list[int],
    seed: int,
) -> Uncertainty:
    rule, own = subject.named.criterion.rule, values_of(subject.judgments)
    prompts = _alike(members, lambda voice: voice.model)
    models = _alike(members, lambda voice: voice.prompt)
    if isinstance(rule, Column) and (parts := model_and_prompt(rule.name))[1]:
        voices = [_recorded(*item) for item in recorded.items()]
        prompts = [[voice.values for voice in voices if voice.model == parts[0]]]
        models = [[voice.values for voice in voices if voice.prompt == parts[1]]]
    if len(asked := rule.needs.models) == 1 and len(subject.space.judges) > 1:
        rivals = [with_models(rule, {asked[0]: m}) for m in subject.space.judges if m != asked[0]]
        models = [[own, *(_heard(subject, rival, _MOST_FOR_MODELS, seed) for rival in rivals)]]
    labellers = sorted({who for entry in entries for who in entry.votes})
    votes = [numbers([entry.votes.get(who) for entry in entries]) for who in labellers]
    return Uncertainty(
        _sampling(subject, own, repeated),
        _varied(
            prompts, "prompts", "a panel of prompts on one model, or judge.MODEL/PROMPT columns"
        ),
        _varied(models, "models", "several --model, a panel, or judge.MODEL/PROMPT columns"),
        _varied([votes], "labellers", "label.NAME columns, or repeated rows with a `labeller`"),
        _task(subject, own),
    )


def channels(marked: Marked, members: list[Voice], recorded: dict[str, Array]) -> Channels | None:
    """Judges that are right agree anyway, so only what they get wrong together is counted."""
    voices = {voice.name: voice.values for voice in members} or recorded
    errors = {
        name: left
        for name, values in voices.items()
        if np.isfinite(left := residuals(values[marked.positions], marked.truths)).sum()
        >= _FEWEST_LABELS
    }
    if len(errors) < 2:
        return None
    table = np.array(list(errors.values()))
    filled, known = np.nan_to_num(table).round(9), np.isfinite(table)
    squares = filled**2 @ known.T
    scales = np.sqrt(squares * squares.T)
    correlations = filled @ filled.T / np.where(scales > 0, scales, 1)
    np.fill_diagonal(correlations, 1)
    names, pairs = list(errors), combinations(range(len(errors)), 2)
    one, other = max(pairs, key=lambda pair: float(correlations[pair]))
    return Channels(
        "members" if members else "recorded judges",
        len(names),
        effective_count(correlations),
        (names[one], names[other]),
        float(correlations[one, other]),
    )


def _recorded(column: str, values: Array) -> Voice:
    model, prompt = model_and_prompt(column)
    return Voice(column, model if prompt else "", prompt, values)


def _heard(subject: Subject, rule: Rule, most: int, seed: int) -> Array:
    """Another rule's verdicts, on a sample if it asks a model."""
    rows, values = subject.rows, np.full(len(subject.rows), np.nan)
    at = some_tasks(rows, most if rule.needs.models else len(rows), seed)
    values[at] = values_of(under(subject, rule, [rows[i] for i in at]).judgments)
    return values


def _alike(voices: list[Voice], shared: Callable[[Voice], str]) -> list[list[Array]]:
    groups = defaultdict(list)
    for voice in filter(shared, voices):
        groups[shared(voice)].append(voice.values)
    return list(groups.values())


def _varied(groups: list[list[Array]], what: str, takes: str) -> Source:
    """Each two of a group are compared on the cases that both judged."""
    pairs = [one - other for group in groups for one, other in combinations(group, 2)]
    gaps = [known for gap in pairs if len(known := gap[~np.isnan(gap)])]
    if not gaps:
        return Source(None, None, f"it takes {takes}")
    sizes = [len(gap) for gap in gaps]
    variance = np.average([gap.mean() ** 2 / 2 for gap in gaps], weights=sizes)
    moved = np.average([np.abs(gap).mean() for gap in gaps], weights=sizes)
    count = sum(len(group) for group in groups if len(group) > 1)
    return Source(float(np.sqrt(variance)), float(moved), f"over {count} {what}")


def _sampling(subject: Subject, own: Array, repeated: list[int]) -> Source:
    needs = subject.named.criterion.rule.needs
    if not repeated:
        return Source(
            None, None, "it takes the judge itself, as a prompt with --model, to ask again"
        )
    again = values_of(subject.judge([subject.rows[at] for at in repeated], repeat=1))
    gaps = (gaps := own[repeated] - again)[~np.isnan(gaps)]
    if not len(gaps):
        return Source(None, None, "it takes a verdict on the same case twice")
    spread = np.sqrt(np.mean(gaps**2) / 2 / np.isfinite(own).sum())
    note = f"over {len(gaps)} cases asked again" if needs.models else "the rule is deterministic"
    return Source(float(spread), float(np.abs(gaps).mean()), note)


def _task(subject: Subject, own: Array) -> Source:
    totals: dict[str, float] = defaultdict(float)
    known = np.flatnonzero(~np.isnan(own))
    for at, excess in zip(known, own[known] - own[known].sum() / (len(known) or 1), strict=True):
        totals[subject.rows[at].task] += excess
    if (tasks := len(totals)) < 2:
        return Source(None, None, "it takes verdicts on two tasks or more")
    variance = sum(total**2 for total in totals.values()) * tasks / (tasks - 1)
    return Source(float(np.sqrt(variance)) / len(known), None, f"on drawing {tasks:,} tasks afresh")
