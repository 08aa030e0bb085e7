"""One judge, prompt and decoding, under four rubrics: none, its own, a given one, the evolved."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.asking import Ask, Cost
from gaugeblock.core.cases import Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError, ModelError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.fair_labels import Bar
from gaugeblock.engine.judging import frame_of
from gaugeblock.engine.library.survey import rubrics_in
from gaugeblock.engine.prompts import Setting
from gaugeblock.engine.rubrics import choosing, contents
from gaugeblock.engine.rubrics.contents import Items
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Batch, Standard
from gaugeblock.search.development import Brief, Development, Roles
from gaugeblock.search.exam import Exam
from gaugeblock.search.starts import prompt_of
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.tables import Table, column_name

_USE_OF_A_RUBRIC = (
    " If a rubric is among the tagged texts, it is not to be judged: "
    "it lists what a good response does, so go by it."
)
_TITLES = {
    "none": "no rubric",
    "own": "its own rubric",
    "given": "the given rubric",
    "evolved": "the evolved rubric",
}


class Likeness(Struct, frozen=True):
    """To the given rubrics, as means over those whose matches could be read."""

    matched: int
    unreadable: int
    recall: Interval | None = None
    hallucination: Interval | None = None
    f1: Interval | None = None


class Condition(Struct, frozen=True):
    accuracy: Interval
    """By the project's objective."""
    gain: Interval | None
    """Over no rubric, on the same rows."""
    no_verdict: int
    likeness: Likeness | None


class Rubrics(Struct, Result, frozen=True, kw_only=True):
    summary: str
    judge: str
    criterion: str | None
    objective: str
    cases: int
    tasks: int
    conditions: dict[str, Condition]
    unavailable: dict[str, str]
    """Why each missing condition is missing."""
    left_out: dict[str, int]
    """Rows, by reason."""
    notes: list[str]
    unproven: list[str]
    cost: Cost | None
    next: list[Step]


def rubrics(
    space: Workspace, table: Table, given: str, reference: naming.Reference | None
) -> Rubrics:
    if len(space.judges) != 1:
        raise ModelError(
            f"Rubrics are compared under one judge, and {len(space.judges) or 'none'} "
            f"{'are' if space.judges else 'is'} named.",
            "Pass --model once, such as openai/NAME, anthropic/NAME or ollama/NAME.",
        )
    judge, column, ask = space.judges[0], column_name(given), space.ask
    if column in {"label", *space.history.label_columns}:
        raise InputError(f"{given} holds labels, which no judge may see.", "Name another --given.")
    setting = Setting(table.rows, table.kind, space.history.mappings | table.mapped)
    named = naming.resolve(space, reference, setting) if reference else naming.current(space)
    standard = named.criterion if named else Standard()
    evolved = contents.of_rule(named.criterion.rule) if named else ()
    measured = named.criterion if named and evolved else None
    chosen = choosing.choose(space, table, column, standard, measured)
    exam = _exam(space, table, chosen, standard, column, ask)
    cases = exam.batch.cases
    offered: dict[str, Sequence[Items | None]] = {
        "none": [()] * len(cases),
        "own": contents.write(cases, judge, ask),
        "given": chosen.given,
        "evolved": [evolved] * len(cases) if evolved else [],
    }
    verdicts = {name: _verdicts(exam, judge, each) for name, each in offered.items() if each}
    conditions = {
        name: Condition(
            exam.labels.score(own).interval(),
            exam.labels.gain(verdicts["none"], own).interval() if name != "none" else None,
            own.count(None),
            _likeness(exam.batch, judge, offered[name], chosen.given)
            if chosen.given and name in ("own", "evolved")
            else None,
        )
        for name, own in verdicts.items()
    }
    lacking = {
        "given": f"no usable row has items in a column {column}; --given names another",
        "evolved": f"{named.name} has no cards or criteria" if named else "no criterion is current",
    }
    unavailable = {name: why for name, why in lacking.items() if name not in conditions}
    notes = [f"There is no {name} rubric: {why}." for name, why in unavailable.items()]
    if chosen.left_out:
        notes.append(f"Rows left out: {choosing.described(chosen.left_out)}.")
    if unwritten := offered["own"].count(None):
        notes.append(f"The judge wrote no readable rubric for {plural(unwritten, 'row')}.")
    is_flattered = chosen.bar == "searched"
    step = Step("gaugeblock evolve FILE", "evolve a rubric on other labelled rows")
    if is_flattered:
        step = Step("gaugeblock rubrics NEW_FILE", "measure it on rows that no search has seen")
    elif named and rubrics_in(named.criterion.rule):
        step = Step(f"gaugeblock library {shlex.quote(named.name)}", "see which cards do the work")
    return Rubrics(
        summary=_summary(conditions, exam, is_flattered),
        judge=judge,
        criterion=named.name if named and evolved else None,
        objective=exam.labels.objective,
        cases=len(cases),
        tasks=len(set(exam.batch.tasks)),
        conditions=conditions,
        unavailable=unavailable,
        left_out=chosen.left_out,
        notes=notes,
        unproven=list(_limits(conditions, exam, chosen.bar)),
        cost=space.spent,
        next=[step],
    )


def _exam(
    space: Workspace,
    table: Table,
    chosen: choosing.Chosen,
    standard: Standard,
    column: str,
    ask: Ask,
) -> Exam:
    """The rows as the standard shows them, except that it cannot let a rubric through."""
    assert table.kind
    use = tuple(name for name in standard.policy.use if name not in (column, "rubric"))
    blind, rows = replace(standard, policy=replace(standard.policy, use=use)), chosen.rows
    return Exam(
        Development(
            table.kind,
            frame_of(space, blind, rows, ask=ask).batch,
            [row.label for row in rows],
            standard=standard,
        ),
        range(len(rows)),
    )


def _verdicts(exam: Exam, judge: str, offered: Sequence[Items | None]) -> list[Verdict | None]:
    """A case whose rubric could not be written gets no verdict."""
    plain = prompt_of(exam.data, Brief(cast=Roles((judge,), judge, judge)))
    prompt, batch = replace(plain, text=plain.text + _USE_OF_A_RUBRIC), exam.batch
    cases = {
        at: replace(case, columns=case.columns | {"rubric": contents.numbered(items)})
        if items
        else case
        for at, (case, items) in enumerate(zip(batch.cases, offered, strict=True))
        if items is not None
    }
    judgments = prompt.judge(Batch([*cases.values()], [*cases], batch.bench.run, batch.ask))
    verdicts = {at: judgment.verdict for at, judgment in zip(cases, judgments, strict=True)}
    return [verdicts.get(at) for at in range(len(offered))]


def _likeness(
    batch: Batch, judge: str, offered: Sequence[Items | None], given: Sequence[Items]
) -> Likeness:
    # A question counts once, however many outputs it has.
    questions = {
        (task, case.input, case.context, reference): (case, items, reference)
        for task, case, items, reference in zip(
            batch.tasks, batch.cases, offered, given, strict=True
        )
        if items
    }
    found = contents.overlaps([*questions.values()], judge, batch.ask)
    read = [(task, one) for (task, *_), one in zip(questions, found, strict=True) if one]
    measures = zip(*((one.recall, one.hallucination, one.f1) for _, one in read), strict=True)
    tasks = [task for task, _ in read]
    means = (clustered_mean(values, tasks, (0, 1)).interval() for values in measures)
    return Likeness(len(read), len(found) - len(read), *means)


def _summary(conditions: dict[str, Condition], exam: Exam, is_flattered: bool) -> str:
    gains = {name: one.gain for name, one in conditions.items() if one.gain}
    best = max(gains, key=lambda name: (gains[name].low > 0, gains[name].estimate))
    rows = plural(len(exam), "development row" if is_flattered else "row")
    base = f"{exam.labels.objective} of {conditions['none'].accuracy.estimate:.2f}"
    if gains[best].low <= 0:
        return f"On {rows}, none of the rubrics is shown to raise the judge's {base}."
    return (
        f"On {rows}, {_TITLES[best]} helps the judge most, raising its {base} "
        f"to {conditions[best].accuracy.estimate:.2f}."
    )


def _limits(conditions: dict[str, Condition], exam: Exam, bar: Bar | None) -> Iterator[str]:
    if bar == "handpicked":
        yield "Only handpicked rows were left: no fair sample, and a search may have seen them."
    if bar == "searched":
        yield "Only development rows were left, and they flatter a rubric that was evolved on them."
    if not exam.labels.vary:
        yield "Every label is the same, so a judge that always gives it scores in full."
    unsure = [
        _TITLES[n] for n, c in conditions.items() if c.gain and c.gain.low <= 0 <= c.gain.high
    ]
    if unsure:
        yield f"These rows cannot tell {' or '.join(unsure)} from none."
    yield "Each rubric is tested against none, and not against the others."
    if any(one.likeness and one.likeness.matched for one in conditions.values()):
        yield "The judge matched the items itself, and an item that matches none may yet be sound."
