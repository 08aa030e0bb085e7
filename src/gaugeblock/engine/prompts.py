"""Fitting a prompt, as its author wrote it, to the cases at hand."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from math import inf
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row
from gaugeblock.core.errors import CriterionError
from gaugeblock.judges.prompted import CASE_PARTS
from gaugeblock.judges.stated import stated_answers
from gaugeblock.rules import Panel, Prompt, Rubric, Rule
from gaugeblock.rules.criterion import is_hidden
from gaugeblock.tables import column_name
from gaugeblock.tables.hints import parts_among
from gaugeblock.tables.names import PAIR


class Setting(NamedTuple):
    """What is known of the cases that a criterion is to judge."""

    rows: Collection[Row] = ()
    kind: Kind | None = None
    """Of their labels."""
    mapped: Mapping[str, str] | None = None
    """The user's name for each of ours."""
    grades: tuple[float, float] | None = None
    """The lowest and highest label that may be looked at."""
    is_partial: bool = False
    """Whether cases with any other columns may yet come."""

    @property
    def columns(self) -> set[str]:
        return {column for row in self.rows for column in (*row.case.columns, *row.blank)}


def grade_range(rows: Iterable[Row]) -> tuple[float, float] | None:
    low, high = inf, -inf
    for row in rows:
        if isinstance(row.label, float):
            low, high = min(low, row.label), max(high, row.label)
    return (low, high) if low < high else None


def fitted(rule: Rule, setting: Setting, name: str) -> Rule:
    """The rule with all that its file leaves unsaid filled in, so that it means one thing."""
    if isinstance(rule, Panel):
        return replace(rule, of=tuple(fitted(member, setting, name) for member in rule.of))
    if isinstance(rule, Rubric) and rule.holds == "pass_fail" and setting.kind == "pairwise":
        return replace(rule, holds="pairwise")
    return _fitted_prompt(rule, setting, name) if isinstance(rule, Prompt) else rule


def _fitted_prompt(prompt: Prompt, setting: Setting, name: str) -> Prompt:
    columns = _columns(prompt, setting, name)
    placed = {"output", *PAIR}.intersection(columns.values())
    is_paired = "pairwise" in (setting.kind, prompt.holds) or not placed.isdisjoint(PAIR)
    if placed and placed != (set(PAIR) if is_paired else {"output"}):
        raise CriterionError(
            f"{name} has a place for {' and '.join(sorted(placed))}, which does not fit a pair.",
            "Give it one place for {output_a} and one for {output_b}.",
        )
    answers = prompt.answers or stated_answers(prompt.text, is_paired)
    scale = prompt.scale
    if not answers and not scale and setting.kind == "graded":
        scale = setting.grades
    grades = answers.scale if answers else scale
    if is_paired and (grades or (answers and "pass" in answers.words.values())):
        raise CriterionError(
            f"{name} asks for a grade or a pass, but a pair needs a choice.",
            "Have it answer A or B.",
        )
    passes = setting.kind == "pass_fail" or prompt.pass_at is not None or not grades
    if not grades and (prompt.holds == "graded" or (prompt.pass_at or 0) > 1):
        raise CriterionError(f"{name} states no scale.", "Say in it “from 1 to 5”, or set `scale`.")
    if prompt.holds == "graded" or not passes:
        prompt = replace(prompt, holds="graded")
    settled = replace(
        prompt,
        fills={placeholder: c for placeholder, c in columns.items() if placeholder != c},
        answers=answers,
        scale=scale,
        holds="pairwise" if is_paired else prompt.holds,
    )
    # Converting checks the bar against the scale that is now known.
    return msgspec.convert(msgspec.to_builtins(settled), Prompt)


def _columns(prompt: Prompt, setting: Setting, name: str) -> dict[str, str]:
    """The column behind each placeholder."""
    ours = {theirs: ours for ours, theirs in (setting.mapped or {}).items()}
    names = {placeholder: column_name(given) for placeholder, given in prompt.columns.items()}
    columns = {placeholder: ours.get(given, given) for placeholder, given in names.items()}
    known = [*CASE_PARTS, *sorted(setting.columns)]
    # `{question}` can only mean the input, if no column has that name and nothing else shows it.
    strangers = [column for column in columns.values() if column not in known]
    meant = {given: part for part, given in parts_among(strangers, set(columns.values())).items()}
    for placeholder, column in columns.items():
        if is_hidden(column):
            raise CriterionError(
                f"{name} asks for {{{placeholder}}}, which is the {column}: no judge may see that.",
                "Take the placeholder out"
                + (", or pass --column input=task." if column == "task" else "."),
            )
        if column not in known and column not in meant and not setting.is_partial:
            if not setting.rows:
                raise CriterionError(
                    f"{name} has the placeholder {{{placeholder}}}, and the project has no cases "
                    "yet to show what that means.",
                    "Run `gaugeblock add FILE` first.",
                )
            close = difflib.get_close_matches(column, [*ours, *known], n=1)
            outputs = PAIR if setting.kind == "pairwise" else ("output",)
            listed = ", ".join(
                f"{{{c}}}" for c in ["input", *outputs, *sorted(setting.columns)][:12]
            )
            raise CriterionError(
                f"{name} has the placeholder {{{placeholder}}}, and the cases have no such column.",
                f"Did you mean {{{close[0]}}}?"
                if close
                else f"Use one of {listed}, or add the column.",
            )
    return {placeholder: meant.get(column, column) for placeholder, column in columns.items()}
