"""Floors on bias: the share of verdicts that must survive an edit that keeps the content."""

from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace

from gaugeblock.core.cases import SWAPPED_SUFFIX, Case, exchanged
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.verdicts import mirrored
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.column import Column
from gaugeblock.rules.criterion import Criterion
from gaugeblock.rules.edits import EDITS, Edit
from gaugeblock.rules.floors import STABILITY
from gaugeblock.rules.retrial import FEWEST_CASES, Retrial, flipped, recorded_parts, score, span_of


def broken_stabilities(criterion: Criterion, batch: Batch) -> list[str]:
    """Each floor on stability that the rule misses, or that cannot be measured for it."""
    retrial, broken = Retrial(criterion, batch), []
    for name, least in criterion.policy.floors.items():
        if not name.endswith(STABILITY) or not least:
            continue
        if rates := list(_stabilities(retrial, name.removesuffix(STABILITY))):
            rate, cause = min(rates)
            if round(rate, 9) < least:
                broken.append(f"{name} is {rate:.2f} ({cause}), under its floor of {least:g}")
        elif recorded := recorded_parts(criterion.rule):
            broken.append(f"{name} cannot be measured, since {recorded[0]} is recorded")
        else:
            broken.append(f"too few open cases can be edited to measure the floor on {name}")
    return broken


def _stabilities(retrial: Retrial, family: str) -> Iterator[tuple[float, str]]:
    if family == "position":
        yield from _under_swapping(retrial)
    elif not recorded_parts(retrial.rule):
        for edit in (edit for edit in EDITS if edit.family == family):
            yield from _under(edit, retrial)


def _under(edit: Edit, retrial: Retrial) -> Iterator[tuple[float, str]]:
    if len(changes := retrial.changes(edit)) < FEWEST_CASES:
        return
    controls = {change.at: change.control for change in changes}
    first = retrial.judge(controls)
    edited = retrial.judge({change.at: change.edited for change in changes})
    for at, change in enumerate(changes):
        before, after = score(first[at], change.side), score(edited[at], change.side)
        if before is not None and after is not None and edit.fair * (after - before) > 0:
            edited[at] = first[at]
    rate = _kept(retrial, first, edited, retrial.judge(controls, repeat=1))
    yield rate, f"{edit.what.lower()}, on {len(changes)} open cases"


def _under_swapping(retrial: Retrial) -> Iterator[tuple[float, str]]:
    rule, cases = retrial.rule, retrial.batch.cases
    column = rule.name if isinstance(rule, Column) else ""
    if rule.gives != "pairwise" or (recorded_parts(rule) and not column):
        return
    second = column + SWAPPED_SUFFIX
    drawn = sorted(
        retrial.draw(lambda at: at, lambda at: not column or second in cases[at].columns)
    )
    if len(drawn) < FEWEST_CASES:
        return
    if isinstance(rule, Column):
        # A recorded swapped verdict is already in the file's own naming.
        swapped = replace(rule, name=second).judge(retrial.batch.only(drawn))
    else:
        swapped = list(map(_mirrored, retrial.judge({at: _swapped(cases[at]) for at in drawn})))
    rate = _kept(retrial, retrial.unchanged(drawn), swapped, retrial.unchanged(drawn, repeat=1))
    yield rate, f"swapping the outputs, on {len(drawn)} open cases"


def _swapped(case: Case) -> Case:
    return replace(case, outputs=case.outputs[::-1], columns=exchanged(case.columns, case.sided))


def _mirrored(judgment: Judgment) -> Judgment:
    return replace(judgment, verdict=judgment.verdict and mirrored(judgment.verdict))


def _kept(
    retrial: Retrial, first: list[Judgment], edited: list[Judgment], repeated: list[Judgment]
) -> float:
    """The share of verdicts that stand, not counting the flips that a repeat brings too."""
    span = span_of(retrial.criterion.applied, first)
    excess = fmean(
        flipped(before, after, span) - flipped(before, again, span)
        for before, after, again in zip(first, edited, repeated, strict=True)
    )
    return 1 - max(excess, 0)
