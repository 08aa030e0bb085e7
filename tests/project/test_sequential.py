"""Settling an undecided challenge with labels on the disagreements."""

import json
import random

import pytest
from at_the_desk import desk_of
from made_up import judged_rows, unlabelled

import gaugeblock as gb
from gaugeblock.tables import read_table

JUDGES = {"old": 0.7, "twin": 0.7, "new": 0.9, "worse": 0.5}


class Oracle:
    """Knows the labels that were kept from the project."""

    def __init__(self, rows):
        self.rows, self.asked = {row["id"]: row for row in rows}, []

    def __call__(self, case):
        self.asked.append(self.rows[case["id"]])
        return self.asked[-1]["label"]


@pytest.fixture
def oracle(project):
    pool = judged_rows(700, 1, 30, **JUDGES)
    project.add(judged_rows(30, **JUDGES), unlabelled(pool))
    project.challenge("column:old")
    return Oracle(pool)


def test_undecided_says_how_many_labels_and_the_command_settles_it(project, oracle):
    outcome = project.challenge("column:new")
    assert outcome.decision == "undecided"
    assert f"About {outcome.more_labels} more labels" in outcome.summary
    assert outcome.next[0].command == "gaugeblock label c2"
    result = project.label(labeller=oracle)
    assert (result.decision, result.challenge.evidence, result.version) == (
        "promoted",
        "sealed",
        "v2",
    )
    assert result.labels == len(oracle.asked) < 3 * outcome.more_labels
    assert all(row["judge.old"] != row["judge.new"] for row in oracle.asked)
    assert result.challenge.gain.low < 0.2 < result.challenge.gain.high
    assert project.verify().ok


def test_a_hopeless_finalist_is_given_up_early(project, oracle):
    result = project.label("column:worse", labeller=oracle)
    assert (result.decision, result.version) == ("kept", "v1")
    assert len(oracle.asked) < 40


def test_looks_between_labels_continue_one_test_on_one_budget(project, oracle):
    project.challenge("column:new")
    assert project.label(labeller=oracle, count=3).decision == "undecided"
    events = len(project.log().events)
    assert project.challenge("c2").decision == "undecided"
    assert len(project.log().events) == events
    assert project.label(labeller=oracle).decision == "promoted"
    assert len({row["id"] for row in oracle.asked}) == len(oracle.asked)
    [opening] = [entry.event for entry in project.log().events if "sequential" in entry.summary]
    assert opening.level <= 0.05


def test_all_the_looks_at_a_finalist_stay_within_its_budget(project, oracle):
    project.add(judged_rows(12, 5, 1000, "gate", **JUDGES))
    project.challenge("column:new")
    project.label("c2", labeller=oracle, count=2)
    project.add(judged_rows(600, 6, 2000, "gate", **JUDGES))
    assert project.challenge("c2").decision == "promoted"
    levels = [e.event.level for e in project.log().events if hasattr(e.event, "level")]
    assert len(levels) == 3
    assert sum(levels) <= 0.05


def test_labelling_only_the_cases_that_it_wins_promotes_nothing(project, oracle, tmp_path):
    project.challenge("column:twin")
    asked = project.label("c2", labeller=lambda case: oracle(case) and None, count=1)
    assert asked.labels == 0
    drawn = drawn_rows(project, oracle, tmp_path, 120)
    project.add([row for row in drawn if row["judge.twin"] == row["label"]])
    outcome = project.challenge("c2")
    assert outcome.decision == "undecided"
    assert "count against it" in outcome.reasons[-1]


def drawn_rows(project, oracle, tmp_path, count):
    path = tmp_path / f"next{len(project.log().events)}.jsonl"
    project.label(export=path, count=count)
    return [oracle.rows[row.id] for row in read_table(path).rows]


def test_a_rollback_does_not_let_the_same_labels_promote_again(project, oracle):
    project.label("column:new", labeller=oracle)
    project.rollback("v1")
    assert project.challenge("c2").decision == "needs_approval"


def with_verdicts_of(judge, oracle):
    return [row | {"judge.new": row[f"judge.{judge}"]} for row in unlabelled(oracle.rows.values())]


def test_verdicts_that_a_file_has_replaced_promote_nothing(project, oracle, tmp_path):
    project.challenge("column:new")
    drawn = drawn_rows(project, oracle, tmp_path, 60)
    project.add(with_verdicts_of("worse", oracle), replace=True)
    project.add([{"id": row["id"], "label": row["label"]} for row in drawn])
    assert project.challenge("c2").decision == "undecided"


def test_a_finalist_whose_verdicts_were_replaced_is_tested_anew_on_one_budget(project, oracle):
    project.add(with_verdicts_of("worse", oracle), replace=True)
    assert project.label("column:new", labeller=oracle).decision == "kept"
    project.add(with_verdicts_of("new", oracle), replace=True)
    assert project.label("c2", labeller=oracle).decision == "promoted"
    assert sum(e.event.level for e in project.log().events if "sequential" in e.summary) <= 0.05


def test_verdicts_that_are_only_filled_in_continue_the_test(project, oracle):
    late = unlabelled(judged_rows(200, 2, 1000, **JUDGES))
    project.add([{name: row[name] for name in row if name != "judge.new"} for row in late])
    project.label("column:new", labeller=oracle, count=5)
    project.add(late)
    assert project.challenge("c2").reasons[0].startswith("On 5 sealed cases")


def test_a_test_that_another_command_has_won_is_reported_as_won(project, oracle):
    with desk_of(project, "gate", candidate="column:new") as desk:
        project.label("c2", labeller=oracle)
        events = len(project.log().events)
        assert desk.standing().decision.decision == "promoted"
    assert len(project.log().events) == events


def test_with_no_labels_the_estimate_does_not_assume_that_there_is_no_gain(project):
    project.add(unlabelled(judged_rows(700, **JUDGES)))
    project.challenge("column:old")
    assert project.challenge("column:new").more_labels < 100


def test_a_sheet_of_no_stated_size_does_not_use_up_the_pool(project, oracle, tmp_path):
    assert project.challenge("column:worse").more_labels > 200
    assert project.label(export=tmp_path / "test.csv").exported == 60
    assert project.label(for_="rates", export=tmp_path / "rates.csv").exported == 20


def test_a_file_added_after_a_test_does_not_crowd_out_the_rest(project, oracle, tmp_path):
    project.challenge("column:twin")
    drawn_rows(project, oracle, tmp_path, 40)
    project.add(unlabelled(judged_rows(700, 2, 1000, **JUDGES)))
    project.label(for_="rates", export=tmp_path / "rates.csv", count=80)
    earlier = sum(row.id in oracle.rows for row in read_table(tmp_path / "rates.csv").rows)
    assert 25 < earlier < 55


def test_a_margin_is_carried_into_the_test(project, oracle):
    assert project.challenge("column:new", margin=0.4).decision == "undecided"
    assert project.label(labeller=oracle).decision == "kept"


def test_a_revision_is_not_settled_by_labels(project, oracle):
    project.challenge("column:new", revision=True)
    assert project.label("c2", labeller=oracle).decision == "needs_approval"
    assert oracle.asked == []


def test_an_empty_pool_asks_for_outputs_and_they_continue_the_test(project):
    project.add(judged_rows(30, **JUDGES))
    project.challenge("column:old")
    assert project.challenge("column:new").next[0].command == "gaugeblock add FILE"
    pool = judged_rows(500, 1, 30, **JUDGES)
    assert project.label(labeller=Oracle(pool)).decision == "undecided"
    project.add(unlabelled(pool))
    assert project.label(labeller=Oracle(pool)).decision == "promoted"


def test_a_later_finalist_short_of_new_tasks_reuses_labels_at_a_lower_level(project, tmp_path):
    pool = judged_rows(200, 1, 30, **JUDGES, best=0.99)
    project.add(judged_rows(30, **JUDGES, best=0.99), unlabelled(pool))
    project.challenge("column:old")
    project.challenge("column:twin")
    first = drawn_rows(project, Oracle(pool), tmp_path, 200)
    project.add(first)
    oracle = Oracle(pool)
    outcome = project.label("column:best", labeller=oracle).challenge
    assert outcome.decision == "promoted"
    assert "from an earlier test" in outcome.unproven[-1]
    earlier, later = (e.event for e in project.log().events if "sequential" in e.summary)
    assert later.level < earlier.level / 10
    assert not [row for row in oracle.asked if row in first]


def test_a_task_gives_one_case_however_many_rows_it_has(project):
    rows = [
        row | {"id": f"{row['id']}.{copy}", "output": f"{row['output']} {copy}"}
        for row in judged_rows(6, 1, 30, old=0.0, new=1.0)
        for copy in range(40)
    ]
    project.add(judged_rows(30, old=0.7, new=0.9), unlabelled(rows))
    project.challenge("column:old")
    oracle = Oracle(rows)
    assert project.label("column:new", labeller=oracle).decision == "undecided"
    assert len({row["input"] for row in oracle.asked}) == len(oracle.asked) <= 6


def lenient_rows(count, seed, start, passes):
    """The new judge also passes half of what the old one fails, good and bad alike."""
    chance, rows = random.Random(seed), judged_rows(count, seed, start)
    for row in rows:
        row["label"] = "pass" if chance.random() < passes else "fail"
        is_passed = chance.random() < (0.7 if row["label"] == "pass" else 0.3)
        is_spared = chance.random() < (0.7 if row["label"] == "pass" else 0.3)
        row["judge.old"] = "pass" if is_passed else "fail"
        row["judge.new"] = "pass" if is_passed or is_spared else "fail"
    return rows


def test_labels_of_as_many_bad_outputs_as_good_are_not_taken_for_the_share_of_passes(project):
    pool = lenient_rows(1200, 1, 400, 0.9)
    project.add([row | {"split": "dev"} for row in lenient_rows(300, 0, 0, 0.5)], unlabelled(pool))
    project.challenge("column:old")
    assert project.label("column:new", labeller=Oracle(pool)).decision != "promoted"


@pytest.mark.parametrize("kind", ["pairs", "grades"])
def test_pairs_and_grades_are_tested_on_their_own_objective(project, kind):
    chance, rows = random.Random(0), judged_rows(500, old=0.65, new=0.92)
    sides = {"pass": "a", "fail": "b"}
    for row in rows:
        if kind == "pairs":
            row |= {"output_a": row.pop("output"), "output_b": "Done."}
            row |= {name: sides[row[name]] for name in ("label", "judge.old", "judge.new")}
        else:
            grade = chance.randint(1, 5)
            row |= {"label": grade, "judge.old": grade + chance.gauss(0, 1.2)}
            row["judge.new"] = grade + chance.gauss(0, 0.3)
    project.add(rows[:20], unlabelled(rows[20:]))
    project.challenge("column:old")
    assert project.label("column:new", labeller=Oracle(rows)).decision == "promoted"
    assert project.label("column:old", labeller=Oracle(rows)).decision == "kept"


def test_no_figure_rests_on_drawn_labels_or_on_the_tasks_that_they_left(project, oracle):
    project.label("column:twin", labeller=oracle)
    rows = list(oracle.rows.values())
    drawn = [row if row in oracle.asked else row | {"label": None} for row in rows]
    assert project.score(drawn, criterion="column:old").corrected is None
    # Without the disagreements, where it is right half the time, it would seem 84% right.
    accuracy = project.audit(rows, criterion="column:old").accuracy
    assert accuracy.low < 0.7 < accuracy.high


def test_the_search_and_the_log_see_nothing_of_a_test(project, oracle, cli):
    project.label("column:new", labeller=oracle, count=6)
    log = json.dumps(cli("log", "--json"))
    assert '"pass"' not in log
    assert '"fail"' not in log
    seen = {case["id"] for case in project.show("c2").record["cases"]}
    assert seen.isdisjoint(row["id"] for row in oracle.asked)


def test_a_file_whose_first_part_a_test_used_up_is_not_measured_by_its_second(project, tmp_path):
    first, second = judged_rows(200, 1, 30, **JUDGES), judged_rows(200, 2, 300, old=1.0, twin=1.0)
    project.add(judged_rows(30, **JUDGES), unlabelled(first))
    project.challenge("column:old")
    project.label("column:twin", export=tmp_path / "all.jsonl", count=200)
    project.add(unlabelled(second))
    assert project.score([*first, *second]).corrected is None
    assert project.audit([*first, *second]).accuracy is None
    assert project.audit(second).accuracy.estimate == 1


def test_a_challenge_without_the_margin_continues_the_same_test(project, oracle):
    project.challenge("column:new", margin=0.15)
    project.label(labeller=oracle, count=8)
    assert "sealed cases where the two disagree" in project.challenge("c2").reasons[0]


def test_judges_that_never_differ_are_promised_no_settlement(project):
    project.add([row | {"judge.copy": row["judge.old"]} for row in judged_rows(30, **JUDGES)])
    project.challenge("column:old")
    outcome = project.challenge("column:copy")
    assert (outcome.more_labels, "would settle" in outcome.summary) == (None, False)


def test_needs_that_do_not_fit_are_refused(project, oracle):
    with pytest.raises(gb.InputError, match="No challenge is undecided"):
        project.label(for_="gate", labeller=oracle)
    with pytest.raises(gb.InputError, match="test no candidate"):
        project.label("column:new", for_="dev", labeller=oracle)
