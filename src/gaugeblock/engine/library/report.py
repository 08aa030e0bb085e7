"""The report on a rubric's cards. It reads no sealed case."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import CriterionError, ModelError
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.library.cards import CardReport, Duplicates, Measures, duplicates, reports
from gaugeblock.engine.library.causes import BLAMES, Disagreement, disagreements
from gaugeblock.engine.library.coverage import Coverage, coverage_of
from gaugeblock.engine.library.survey import Survey, rubrics_in, survey_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.models.providers import as_argument
from gaugeblock.rules import Criterion
from gaugeblock.search import merits

_OFTEN = 0.2
_FEW = 10
_MOST_NAMED = 5


class Library(Struct, Result, frozen=True, kw_only=True):
    summary: str
    criterion: str
    outputs: int
    labels: int
    findings: list[str]
    cards: list[CardReport]
    duplicates: list[Duplicates]
    coverage: Coverage | None
    disagreements: list[Disagreement]
    unproven: list[str]
    cost: Cost | None
    next: list[Step]


def library(space: Workspace, reference: naming.Reference) -> Library:
    named = naming.in_project(space, reference)
    if not (rubrics := rubrics_in(named.criterion.rule)):
        raise CriterionError(
            f"{named.name} has no cards: it is neither a rubric with some, nor a panel with one.",
            "Name a rubric, or write one with `gaugeblock evolve --method evorubric --model M`.",
        )
    naming.check_kind(named, space.history.kind)
    start = "" if isinstance(reference, Criterion) else f" {shlex.quote(str(reference))}"
    step = Step("gaugeblock add FILE", "give the project labelled cases, to measure the cards on")
    try:
        survey, obstacle = survey_of(space, named), "the project has no open case within its scope"
    except ModelError:
        if space.judges or space.is_dry_run:
            raise
        survey, obstacle = None, "that takes a model, and none is called unless it is named"
        model = as_argument(rubrics[0][0].model)
        step = Step(f"gaugeblock library{start} --model {model}", "measure the cards")
    cards = reports(rubrics, survey)
    groups = duplicates(cards, survey)
    labels = sum(row.label is not None for row in survey.rows) if survey else 0
    outputs = len(survey.anchor.bench) if survey else 0
    coverage, due = coverage_of(survey) if survey and survey.anchor.bad.any() else (None, {})
    traced = list(disagreements(survey, due)) if survey else []
    findings = [
        *(_gaps(coverage) if coverage else ()),
        *(
            f"{_listed(g.cards)} are near-duplicates by {' and '.join(g.by)}, "
            f"and hold {g.share:.0%} of the weight together."
            for g in groups
        ),
        *(f"{c.card.name} {flaw}." for c in cards if c.measures for flaw in _flaws(c.measures)),
        *_causes(traced),
    ]
    basis = f"on {plural(outputs, 'unlabelled output')}" if survey else "from their wording alone"
    if labels:
        basis = f"on {plural(labels, 'development label')}"
        step = Step(f"gaugeblock evolve{start and ' --from'}{start}", "search for better cards")
    size, count = plural(len(cards), "card"), plural(len(findings), "finding")
    return Library(
        summary=f"{named.name} has {size}, with {count if findings else 'no findings'} {basis}.",
        criterion=named.name,
        outputs=outputs,
        labels=labels,
        findings=findings,
        cards=cards,
        duplicates=groups,
        coverage=coverage,
        disagreements=traced,
        unproven=list(_limits(survey, cards, coverage))
        if survey
        else [f"No card was put to any output: {obstacle}."],
        cost=space.spent,
        next=[step],
    )


def _listed(names: Sequence[str]) -> str:
    hidden = len(names) - _MOST_NAMED
    *first, last = [*names[:_MOST_NAMED], f"{hidden:,} more"] if hidden > 0 else names
    return f"{', '.join(first)} and {last}" if first else last


def _gaps(coverage: Coverage) -> Iterator[str]:
    for family in (family for family in coverage.families if not family.covered):
        best = f"; {family.card} catches only {family.caught:,}" if family.card else ""
        yield f"No card covers “{family.name}” ({plural(family.outputs, 'bad output')}{best})."
    if uncaught := coverage.uncaught:
        bad = plural(coverage.bad, "bad output")
        yield f"No card is broken on {len(uncaught):,} of {bad}: {_listed(uncaught)}."


def _flaws(card: Measures) -> Iterator[str]:
    if card.stands_in_for_length:
        yield (
            f"stands in for length (correlation {card.length_correlation:+.2f}), "
            "and says next to nothing of the labels beyond it"
        )
    elif not card.broken and (card.applies or not card.unreadable):
        yield f"is never broken, and applies to {plural(card.applies, 'output')}"
    elif card.applies and card.discrimination is not None and card.discrimination <= 0.5:
        yield f"sorts the labels no better than chance (discrimination {card.discrimination:.2f})"
    if card.misquoted > _OFTEN * card.quoted:
        yield f"is marked on invented words in {card.misquoted:,} of {plural(card.quoted, 'quote')}"
    if card.disputed > _OFTEN * card.compared:
        yield f"divides the judges on {card.disputed:,} of {plural(card.compared, 'output')}"
    if card.unreadable:
        yield f"has no readable mark on {plural(card.unreadable, 'output')}"


def _causes(traced: Sequence[Disagreement]) -> Iterator[str]:
    for cause, words in BLAMES.items():
        if found := [one for one in traced if one.cause == cause]:
            cards = list(dict.fromkeys(card for one in found for card in one.cards))
            ids = list(dict.fromkeys(one.id for one in found))
            yield (
                f"It disagrees with {plural(len(ids), 'label')}, most likely because {words}"
                f"{f' ({_listed(cards)})' if cards else ''}: {_listed(ids)}."
            )


def _limits(survey: Survey, cards: list[CardReport], coverage: Coverage | None) -> Iterator[str]:
    bad, good = survey.anchor.bad.sum(), survey.anchor.good.sum()
    measures = [report.measures for report in cards if report.measures]
    if bad and good:
        yield (
            f"With {bad:,} bad and {good:,} good outputs, a discrimination within about "
            f"{merits.luck(survey.anchor):.2f} of 0.50 could be luck; near the boundary, more."
        )
        yield "Cards that were written or chosen on these labels do better here than they will."
    else:
        yield (
            "Discrimination, standing in for length, coverage and the causes of mistakes "
            "take development labels of both good and bad outputs."
        )
    if coverage and coverage.source != "failure":
        origin = "the slices" if coverage.source == "slice" else "what the built-in checks found"
        yield f"The failure families are only {origin}; a `failure` column names your own."
    if coverage and (small := [f"“{f.name}”" for f in coverage.families if f.outputs < _FEW]):
        yield f"Coverage rests on fewer than {_FEW} outputs for {_listed(small)}."
    if any(m.disputes for m in survey.markings) and not any(m.compared for m in measures):
        yield "One judge marked the cards; a second --model shows where judges differ."
    if any(marking.rubric.buffer for marking in survey.markings):
        yield "Cards written for one question count in the verdicts, but are not measured."
