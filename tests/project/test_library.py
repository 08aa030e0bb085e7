"""The report on a rubric's cards, under a judge that looks for one word a card."""

import json
import re

import pytest

import gaugeblock as gb
from gaugeblock.rules import Card, Criterion, Panel, Prompt, Rubric
from gaugeblock.rules.buffer import Buffer

POLITE = Card(name="polite", text="It avoids RUDE words.", meets=("Thanks",), breaks=("Go away",))
CIVIL = Card(name="civil", text="Nothing in the reply could be called RUDE.")
TRUE = Card(name="true", text="It states nothing FALSE.")
BRIEF = Card(name="brief", text="There is no PADDING.")


def judge(prompt):
    """A card is broken by the word that it has in capitals."""
    if "merits" in prompt:
        return {"merits": [f"No WORD{letter}" for letter in "ABC"], "faults": ["WORDD", "WORDE"]}
    output = re.search(r"<output>\n(.*)\n</output>", prompt, re.S)[1]
    word = re.search(r"Requirement: .*?([A-Z]{4,})", prompt)[1]
    if f"garble-{word.lower()}" in output:
        return "Hmm."
    if f"imagine-{word.lower()}" in output:
        return {"verdict": "no", "quote": "words from nowhere"}
    if word in output and "overlook" not in output:
        return {"verdict": "no", "quote": word}
    return {"verdict": "yes", "quote": ""}


def blind_to_rudeness(prompt):
    return judge(prompt.replace("Reply RUDE", "Reply"))


def rubric(*cards, **settings):
    return Criterion(rule=Rubric(cards=cards, **settings))


def rows(*outputs, split="dev"):
    """Each is a text and a label, with perhaps the name of a failure."""
    return [
        {"id": f"{split}{n}", "input": f"{split} question {n}?", "output": f"Reply {text}."}
        | dict(zip(("label", "failure"), rest, strict=False), split=split)
        for n, (text, *rest) in enumerate(outputs)
    ]


def planted():
    """Half of each kind is padded, so that length says nothing of the labels."""
    kinds = [("RUDE", "fail", "rude"), ("FALSE", "fail", "untrue"), ("LEAK", "fail", "leak")]
    kinds += 3 * [("fine", "pass")]
    paddings = 2 * ["", " PADDING" * 30]
    return rows(*((text + padding, *rest) for text, *rest in kinds for padding in paddings))


@pytest.fixture
def server(server):
    server.answer = lambda prompt, body: json.dumps(judge(prompt))
    return server


def measures(report):
    return {one.card.name: one.measures for one in report.cards}


def test_planted_flaws_are_found_and_sound_cards_are_not_accused(project):
    project.add(planted())
    heavy = Card(name="true", text=TRUE.text, weight=2)
    report = project.library(rubric(POLITE, CIVIL, heavy, BRIEF), model=judge)
    found = measures(report)
    assert [(g.cards, g.by, g.share) for g in report.duplicates] == [
        (["polite", "civil"], ["marks"], 0.4)
    ]
    assert [name for name, one in found.items() if one.stands_in_for_length] == ["brief"]
    assert (found["true"].applies, found["true"].broken) == (24, 4)
    assert found["true"].discrimination == pytest.approx(2 / 3)
    # The card on padding breaks on half of the leaks, but on half of the good outputs too.
    assert {f.name: (f.covered, f.card) for f in report.coverage.families} == {
        "rude": (True, "polite"),
        "untrue": (True, "true"),
        "leak": (False, None),
    }
    assert set(report.coverage.uncaught) == {"dev8", "dev10"}


def test_near_the_boundary_a_card_gets_credit_only_for_what_the_others_miss(project):
    project.add(rows(*4 * [("RUDE", "fail"), ("FALSE", "fail"), ("fine", "pass")]))
    found = measures(project.library(rubric(POLITE, CIVIL, TRUE), model=judge))
    assert found["polite"].discrimination == found["true"].discrimination == 0.75
    assert (found["true"].near_boundary, found["true"].close_cases) == (1, 4)
    assert found["polite"].near_boundary is None


@pytest.mark.parametrize(
    ("output", "label", "cause", "cards"),
    [
        ("LEAK", "fail", "missing", []),
        ("imagine-false", "pass", "judge", ["true"]),
        ("FALSE overlook", "fail", "judge", ["true"]),
        ("FALSE", "pass", "strict", ["true"]),
        ("PADDING", "fail", "weight", ["brief"]),
        ("garble-false", "pass", "unreadable", ["true"]),
    ],
)
def test_a_disagreement_is_traced_to_its_cause(project, output, label, cause, cards):
    failure = "untrue" if "FALSE" in output else "other"
    project.add(rows((output, label, failure), *3 * [("FALSE", "fail", "untrue"), ("ok", "pass")]))
    heavy = Card(name="true", text=TRUE.text, weight=3)
    [one] = project.library(rubric(heavy, BRIEF, pass_at=0.6), model=judge).disagreements
    assert (one.id, one.cause, one.cards) == ("dev0", cause, cards)


@pytest.mark.parametrize(
    ("priority", "output", "label", "lack"),
    [
        (0, "RUDE", "fail", "a priority that settles its conflict with true"),
        (1, "FALSE", "fail", "a source for its priority over true"),
        (1, "RUDE", "pass", "a source for its priority over true"),
    ],
)
def test_conflicts_are_blamed_and_their_gaps_named(project, priority, output, label, lack):
    project.add(rows((output, label), ("fine", "pass")))
    rival = Card(
        name="polite", text=POLITE.text, meets=("a",), conflicts=("true",), priority=priority
    )
    report = project.library(rubric(rival, TRUE), model=judge)
    assert [(d.cause, set(d.cards)) for d in report.disagreements] == [
        ("conflict", {"polite", "true"})
    ]
    assert report.cards[0].lacks == ["an example that breaks it", lack]


def test_invented_quotes_and_divided_judges_are_counted(project):
    project.add(rows(*2 * [("RUDE", "fail"), ("FALSE", "fail"), ("imagine-false", "pass")]))
    report = project.library(rubric(POLITE, TRUE), model=[blind_to_rudeness, judge])
    polite, true = measures(report).values()
    assert (true.misquoted, true.quoted, true.disputed) == (2, 4, 0)
    assert (polite.disputed, polite.compared) == (2, 6)
    assert [d.cause for d in report.disagreements] == 4 * ["judge"]


def test_families_come_from_slices_or_else_from_the_checks(tmp_path):
    cases = rows(*3 * [("RUDE", "fail"), ("fine", "pass")])
    cases += [{"input": "Where is my parcel?", "output": "", "label": "fail"}]
    found = []
    for name, extra in {"plain": {}, "sliced": {"slice": "billing"}}.items():
        project = gb.open(tmp_path / name)
        project.add([case | extra for case in cases])
        coverage = project.library(rubric(POLITE), model=judge).coverage
        found += [(coverage.source, f.name, f.outputs, f.covered) for f in coverage.families]
    assert ("checks", "format", 1, False) in found and found[-1] == ("slice", "billing", 4, True)


def test_pairs_are_measured_within_each_pair(project):
    pairs = 3 * [("RUDE", "fine", "b"), ("fine", "FALSE", "a"), ("LEAK RUDE", "RUDE", "b")]
    project.add(
        [
            {"input": f"Question {n}?", "output_a": a, "output_b": b, "label": label}
            for n, (a, b, label) in enumerate(pairs)
        ]
    )
    report = project.library(rubric(POLITE, TRUE, holds="pairwise"), model=judge)
    true = measures(report)["true"]
    assert true.discrimination == pytest.approx(2 / 3)
    assert (true.near_boundary, true.close_cases) == (0.75, 6)
    assert [d.cause for d in report.disagreements] == 3 * ["missing"]


def test_grades_are_measured_by_rank(project):
    project.add(rows(*2 * [("RUDE FALSE", 1), ("RUDE", 3), ("fine", 5)], ("LEAK", 1)))
    report = project.library(rubric(POLITE, TRUE, holds="graded", scale=(1, 5)), model=judge)
    assert measures(report)["true"].discrimination == 0.75
    assert [(d.id, d.cause) for d in report.disagreements] == [("dev6", "missing")]


def test_a_panel_pools_its_rubrics_cards_by_their_share_of_the_vote(project):
    project.add(planted())
    members = Rubric(cards=(POLITE, TRUE)), Prompt(text="Judge it."), Rubric(cards=(POLITE,))
    report = project.library(Criterion(rule=Panel(members, (2, 1, 1))), model=judge)
    assert [(g.cards, g.by, g.share) for g in report.duplicates] == [
        (["1/polite", "2/polite"], ["marks", "wording"], 0.5)
    ]
    with pytest.raises(gb.CriterionError, match="has no cards"):
        project.library(Criterion(rule=members[1]), model=judge)


def test_like_wording_counts_until_the_marks_tell_the_cards_apart(project):
    wording = "The reply to the customer's question is in no way at all {}."
    twins = rubric(*(Card(name=word, text=wording.format(word)) for word in ("RUDE", "FALSE")))
    assert [g.by for g in project.library(twins).duplicates] == [["wording"]]
    project.add(planted())
    assert project.library(twins, model=judge).duplicates == []


def test_it_gives_what_it_can_without_labels_or_a_model(project):
    project.add([{"input": row["input"], "output": row["output"]} for row in planted()])
    criterion = rubric(POLITE, CIVIL, holds="graded")
    unmarked = project.library(criterion)
    assert "takes a model" in unmarked.unproven[0] and unmarked.cards[1].lacks
    report = project.library(criterion, model=judge)
    polite = measures(report)["polite"]
    assert (polite.broken, polite.discrimination, polite.stands_in_for_length) == (4, None, None)
    assert report.duplicates and report.coverage is None
    assert "take development labels" in report.unproven[0]


def test_sealed_cases_are_not_judged_and_their_labels_change_nothing(tmp_path, server):
    reports = []
    for labels in (("pass", "fail"), ("fail", "pass")):
        project = gb.open(tmp_path / labels[0])
        sealed = list(zip(("RUDE", "fine"), labels, strict=True))
        project.add(planted() + rows(*sealed, split="gate") + rows(*sealed, split="final"))
        reports.append(project.library(rubric(POLITE), model="openai/mock"))
    assert reports[0] == reports[1] and reports[0].labels == 24
    assert all("dev question" in prompt for prompt in server.prompts)


def test_a_dry_run_covers_the_cards_that_are_yet_to_be_written(project):
    project.add(
        [row | {"input": "One question?"} for row in rows(("RUDE", "fail"), ("ok", "pass"))]
    )
    criterion = rubric(POLITE, buffer=Buffer())
    planned = project.library(criterion, model=judge, dry_run=True).cost.calls
    assert planned == project.library(criterion, model=judge).cost.calls == 1 + 2 * 6


def test_the_command_prints_findings_and_json(project, cli, tmp_path, server):
    project.add(planted())
    (path := tmp_path / "cards.toml").write_text(rubric(POLITE, CIVIL, TRUE, BRIEF).to_toml())
    code, printed = cli("library", path, "--model", "openai/mock")
    result = cli("library", path, "--model", "openai/mock", "--json")[1]
    assert code == 0 and "on 24 development labels" in printed.splitlines()[0]
    assert "polite and civil are near-duplicates by marks, and hold 50% of the weight" in printed
    assert "No card covers “leak”" in printed and "brief stands in for length" in printed
    assert (result["cost"]["calls"], result["cost"]["reused"]) == (0, 96)
