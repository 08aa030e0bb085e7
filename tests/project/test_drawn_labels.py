"""Labels given for rates and for the final tier, beside others that are no random sample."""

import random
from contextlib import contextmanager, nullcontext
from statistics import fmean

import pytest
from at_the_desk import desk_of, label
from made_up import judged_rows, unlabelled

import gaugeblock as gb
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.store.draws import Answer
from gaugeblock.store.events import Drew

JUDGE = "column:old"
FOR_RATES = "gaugeblock label --for rates"


def commands(result):
    return [step.command for step in result.next]


@pytest.fixture
def rows(project):
    rows = judged_rows(200, old=0.8)
    project.add(unlabelled(rows))
    return rows


def give(project, need, rows, count):
    with desk_of(project, need) as desk:
        return label(desk, rows, count)


def test_score_asks_for_labels_and_then_uses_them_on_a_file_with_none(project, rows):
    file = unlabelled(rows)
    before = project.score(file, criterion=JUDGE)
    assert before.corrected is None
    assert FOR_RATES in commands(before)
    assert FOR_RATES in commands(project.audit(file, criterion=JUDGE))
    asked = give(project, "rates", rows, 30)
    after = project.score(file, criterion=JUDGE, precision=0.1)
    assert after.labels_used == 30
    assert after.labels_only.estimate == pytest.approx(fmean(r["label"] == "pass" for r in asked))
    assert FOR_RATES in commands(after)
    assert FOR_RATES not in commands(project.score(file, criterion=JUDGE, precision=0.3))
    right = fmean(row["label"] == row["judge.old"] for row in asked)
    for source in (file, None):
        assert project.audit(source, criterion=JUDGE).accuracy.estimate == pytest.approx(right)


def test_labels_from_part_of_a_file_do_not_speak_for_the_whole(project, rows):
    give(project, "rates", rows, 30)
    others = unlabelled(judged_rows(100, 1, 200, old=0.5))
    whole = project.score([*unlabelled(rows), *others], criterion=JUDGE)
    assert whole.corrected is None
    assert commands(whole)[:2] == ["gaugeblock add FILE", FOR_RATES]
    project.add(others)
    whole = project.score([*unlabelled(rows), *others], criterion=JUDGE)
    assert whole.corrected is None
    assert "more than its share of labels" in whole.unproven[-1]


def test_a_search_uses_up_the_labels_that_it_saw(project, rows):
    give(project, "rates", rows, 30)
    project.evolve()
    assert project.score(unlabelled(rows)).corrected is None
    give(project, "rates", rows, 10)
    assert project.score(unlabelled(rows)).labels_used == 10


def test_final_labels_count_only_once_they_are_opened(project, rows):
    asked, file = give(project, "final", rows, 20), unlabelled(rows)
    assert project.score(file, criterion=JUDGE).corrected is None
    shut = project.audit(file, criterion=JUDGE)
    assert shut.accuracy is None
    assert any("--open-final" in command for command in commands(shut))
    right = fmean(row["label"] == row["judge.old"] for row in asked)
    for source in (file, None):
        opened = project.audit(source, criterion=JUDGE, open_final="release")
        assert (opened.labels, opened.accuracy.estimate) == (20, pytest.approx(right))


def test_labellers_are_compared_on_open_cases_as_they_first_answered(project, rows):
    for need, verdicts in (("rates", ["pass"] * 4 + ["fail"]), ("final", ["fail"] * 5)):
        with desk_of(project, need) as desk:
            keys = [case.key for case in desk.cases(5)]
            desk.answer([Answer(key, "Ana", "given", "pass") for key in keys])
            desk.answer([Answer(k, "Bo", "given", v) for k, v in zip(keys, verdicts, strict=True)])
            desk.answer([Answer(keys[-1], "Bo", "settled", "pass")])
    for source in (unlabelled(rows), None):
        people = project.audit(source, criterion=JUDGE).labellers
        assert (people.count, people.cases, people.agreement.estimate) == (2, 5, pytest.approx(0.8))


def lenient(seed):
    """A judge that passes half of the bad outputs, and a rival that is nearly always right."""
    chance, rows = random.Random(seed), judged_rows(300, seed, 1000 * seed, new=0.97)
    for row in rows:
        is_passed = row["label"] == "pass" or chance.random() < 0.5
        row |= {"judge.old": "pass" if is_passed else "fail", "output": f"Reply {row['id']}."}
    return rows


def test_figures_stay_unbiased_when_most_labels_were_picked(tmp_path):
    rates, accuracies, naive = [], [], []
    for seed in range(8):
        project, rows = gb.open(tmp_path / str(seed)), lenient(seed)
        project.add(unlabelled(rows))
        project.challenge(JUDGE)
        asked = give(project, "dev", rows, 30)
        with desk_of(project, "gate", candidate="column:new") as desk:
            asked += label(desk, rows, 20)
        naive.append(fmean(row["label"] == row["judge.old"] for row in asked) - 0.75)
        asked += give(project, "rates", rows, 40)
        those = [row if row in asked else row | {"label": None} for row in rows]
        file = (unlabelled(rows), those, rows)[seed % 3]
        scored = project.score(file, criterion=JUDGE)
        assert scored.labels_used == 40 or file is rows
        rates.append(scored.corrected)
        accuracies.append(project.audit(file, criterion=JUDGE).accuracy)
    for figures, truth in ((rates, 0.5), (accuracies, 0.75)):
        assert fmean(one.estimate for one in figures) == pytest.approx(truth, abs=0.06)
        assert sum(one.low <= truth <= one.high for one in figures) >= 7
    assert fmean(naive) < -0.09


@pytest.mark.parametrize("need", ["gate", "rates"])
def test_cases_that_another_command_drew_meanwhile_are_not_drawn_again(project, tmp_path, need):
    judges = {"old": 0.7, "new": 0.95}
    project.add(judged_rows(30, **judges), unlabelled(judged_rows(400, 1, 30, **judges)))
    project.challenge("column:old")
    project.challenge("column:new")

    @contextmanager
    def after_another():
        project.label(export=tmp_path / "sheet.csv", for_=need, count=20)
        yield

    with project._open() as space:
        desk = Desk(space, nullcontext, need)
        desk.lock = after_another
        assert len(desk.cases(20)) == 20
    assert sum(isinstance(entry.event, Drew) for entry in project.log().events) == 1
