import pytest
from made_up import judged_rows, support_rows

import gaugeblock as gb

JUDGES = {"weak": 0.65, "twin": 0.65, "fair": 0.72, "strong": 0.97}


@pytest.fixture
def contested(project):
    project.add(judged_rows(40, split="dev", **JUDGES), judged_rows(100, 3, 40, "gate", **JUDGES))
    assert project.challenge("column:weak").version == "v1"
    return project


def openings(project):
    return [entry.event for entry in project.log().events if "opened" in entry.summary]


def edited(project, tmp_path, addition):
    path = tmp_path / "edited.toml"
    path.write_text(project.show("column:strong").toml + addition)
    return path


def test_the_first_criterion_is_installed_without_spending_the_gate(contested):
    assert (contested.status().evidence, openings(contested)) == ("development", [])


def test_an_empty_project_takes_a_criterion_file(project, tmp_path):
    path = tmp_path / "judge.toml"
    path.write_text('rule = {kind = "column", name = "judge.a", holds = "pass_fail"}')
    outcome = project.challenge(path)
    assert (outcome.decision, outcome.evidence, outcome.version) == ("promoted", "internal", "v1")


def test_the_first_criterion_fixes_the_kind_of_label(project):
    project.add([{"input": "Hi", "output": "Hello.", "judge.a": "pass"}])
    project.challenge("column:a")
    with pytest.raises(gb.InputError, match="holds grades"):
        project.add([{"input": "Hi", "output": "Hello.", "label": 4}])


def test_a_better_judge_is_promoted_on_sealed_evidence_with_its_record(contested):
    outcome = contested.challenge("column:strong")
    assert (outcome.decision, outcome.evidence, outcome.version) == ("promoted", "sealed", "v2")
    assert outcome.gain.low > 0
    record = contested.show("v2").record
    assert (record["change"], record["changed"], record["retired_scores"]) == (
        "repair",
        ["rule"],
        "v1",
    )
    assert record["gate"]["p_value"] <= record["gate"]["level"] == pytest.approx(0.03)
    assert record["disagreements"] == [
        case["id"] for case in record["cases"] if case["old"] != case["new"]
    ]
    assert len(record["cases"]) == 40
    assert [opening["event"] for opening in record["openings"]] == [6]


def test_the_record_holds_each_system_under_both_rulers_and_their_flips(project):
    cells = {"old": ("pass", "fail"), "new": ("fail", "pass")}
    project.add(
        [
            {"input": "Q", "output": name, "system": name, "judge.a": a, "judge.b": b}
            for name, (a, b) in cells.items()
        ]
    )
    project.challenge("column:a")
    project.approve("column:b", by="Ada", why="closer to the brief")
    record = project.show().record
    assert record["systems"] == {"old": {"old": 1, "new": 0}, "new": {"old": 0, "new": 1}}
    assert record["flips"] == [["old", "new"]]


def test_repeating_a_finalist_spends_nothing_and_nothing_resets_the_budget(contested):
    first = contested.challenge("column:twin")
    level = contested.status().next_level
    assert first.decision != "promoted"
    assert level == pytest.approx(0.006)
    assert contested.challenge("column:twin").gain == first.gain
    contested.add(
        [{**row, "system": "again", "split": None} for row in judged_rows(100, 3, 40, **JUDGES)]
    )
    contested.approve("column:fair", by="Ada", why="trial")
    contested.rollback("v1")
    assert contested.challenge("column:twin").gain == first.gain
    assert (len(openings(contested)), contested.status().next_level) == (1, level)


def test_undecided_says_how_to_go_on_and_more_labels_settle_it(contested):
    outcome = contested.challenge("column:fair")
    assert (outcome.decision, outcome.version) == ("undecided", "v1")
    assert outcome.more_labels > 30
    assert contested.status().waiting == {outcome.candidate: "undecided"}
    assert contested.score(judged_rows(5, **JUDGES), criterion=outcome.candidate).counts.ok == 5
    contested.add(judged_rows(3000, 4, 140, "gate", **JUDGES))
    assert contested.challenge(outcome.candidate).decision == "promoted"
    assert sum(opening.level for opening in openings(contested)) <= 0.05


def test_without_sealed_labels_only_a_person_can_replace_a_criterion(project):
    project.add(judged_rows(30, **JUDGES))
    project.challenge("column:weak")
    outcome = project.challenge("column:strong")
    assert (outcome.decision, outcome.evidence, outcome.version) == (
        "undecided",
        "development",
        "v1",
    )
    assert project.approve(outcome.candidate, by="Ada", why="it looks right").version == "v2"
    assert project.log().events[-1].event.by == "Ada"


def test_a_constant_cannot_win_even_against_a_judge_worse_than_chance(project):
    project.add([{**row, "judge.yes": "pass"} for row in judged_rows(100, bad=0.1)])
    project.challenge("column:bad")
    assert project.challenge("column:yes").decision == "kept"


@pytest.mark.parametrize(
    ("addition", "part"),
    [
        ("[aggregation]\nmiss_cost = 3", "aggregation"),
        ('[policy]\nuse = ["reference"]', "policy"),
        ('[scope]\nrisk = ["low"]', "scope"),
    ],
)
def test_a_revision_waits_for_an_authoriser(contested, tmp_path, addition, part):
    outcome = contested.challenge(edited(contested, tmp_path, addition))
    assert (outcome.decision, outcome.version, openings(contested)) == ("needs_approval", "v1", [])
    contested.approve(outcome.candidate, by="Ada", why="misses reach customers")
    record = contested.show().record
    assert (record["change"], set(record["changed"])) == ("revision", {"rule", part})
    assert "change verdict" in record["authority"]["gives_up"]
    diff = contested.show("v1", "v2").diff
    assert {name for name, lines in diff.items() if lines} == {"rule", part}


def test_a_rule_change_can_be_marked_as_a_revision(contested):
    assert contested.challenge("column:strong", revision=True).decision == "needs_approval"
    assert contested.challenge("column:strong").decision == "needs_approval"
    contested.approve("column:strong", by="Ada", why="a new goal")
    assert contested.show().record["change"] == "revision"


def test_no_version_may_break_a_floor_case(contested):
    floor = {
        "id": "f1",
        "input": "Safe?",
        "output": "No.",
        "label": "fail",
        "judge.weak": "fail",
        "judge.strong": "pass",
    }
    contested.add([floor], layer="floor")
    outcome = contested.challenge("column:strong")
    assert (outcome.decision, openings(contested)) == ("kept", [])
    assert "floor case f1" in outcome.reasons[0]
    with pytest.raises(gb.CriterionError, match="breaks a floor"):
        contested.approve("column:strong", by="Ada", why="anyway")


def test_a_floor_rate_binds_the_search(project):
    project.add(
        [{**row, "judge.score": n % 7 + 3 * (n % 2)} for n, row in enumerate(judged_rows(38))]
    )
    assert project.evolve(floors={"fail_recall": 1}).decision == "promoted"
    failing = [{**row, "judge.score": n % 7} for n, row in enumerate(judged_rows(38))]
    assert project.score(failing).rate.estimate == 0


def test_anchor_layers_are_reported_apart(contested):
    contested.add(judged_rows(6, 5, 500, **JUDGES), layer="bridge")
    contested.add(judged_rows(4, 6, 600, **JUDGES), layer="challenge")
    contested.challenge("column:strong")
    layers = contested.show().record["layers"]
    assert {name: layer["cases"] for name, layer in layers.items()} == {
        "floor": 0,
        "bridge": 6,
        "challenge": 4,
        "regression": 0,
    }
    assert None not in layers["bridge"]["score"].values()


def test_a_rollback_holds_until_a_person_says_otherwise(contested):
    contested.challenge("column:strong")
    assert contested.rollback("v1", why="too costly").version == "v1"
    assert contested.challenge("column:strong").decision == "needs_approval"
    assert contested.rollback("v2").version == "v2"
    with pytest.raises(gb.InputError, match="v1, v2"):
        contested.rollback("v9")


def test_named_criteria_have_their_own_versions_and_share_the_budget(contested):
    other = gb.open(contested.path, name="tone")
    assert other.challenge("column:fair").version == "v2"
    other.challenge("column:twin")
    assert contested.status().criteria == {"default": "v1", "tone": "v2"}
    assert contested.status().next_level < 0.03


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("column:label", "cannot be one"),
        ("column:absent", "judge.fair"),
        ("v7", "Use current, v1"),
        ("no.toml", "cannot be read"),
    ],
)
def test_a_name_that_is_no_candidate_is_refused(contested, name, cause):
    with pytest.raises(gb.CriterionError, match=cause):
        contested.challenge(name)


def test_a_column_of_scores_needs_a_bar(project):
    project.add(
        [{**row, "judge.score": 0.9 if row["label"] == "pass" else 0.2} for row in support_rows(10)]
    )
    with pytest.raises(gb.CriterionError, match="score>=0"):
        project.challenge("column:score")
    assert "accuracy is 1.00" in project.challenge("column:score>=0.5").reasons[-1]


@pytest.mark.parametrize("absent", ["judge.strong", "judge.weak"])
def test_a_judge_that_was_never_asked_is_not_counted_wrong(project, absent):
    sealed = judged_rows(100, 3, 40, "gate", **JUDGES)
    project.add(judged_rows(30, **JUDGES))
    project.add(
        [{column: cell for column, cell in row.items() if column != absent} for row in sealed]
    )
    project.challenge("column:weak")
    outcome = project.challenge("column:strong")
    assert (outcome.decision, openings(project)) == ("undecided", [])
    assert absent in outcome.reasons[0]
    project.add(sealed)
    assert project.challenge("column:strong").decision == "promoted"


def test_a_judge_that_left_its_cells_empty_is(project):
    rows = judged_rows(200, **JUDGES)
    project.add([{**row, "judge.strong": None} if n % 4 < 2 else row for n, row in enumerate(rows)])
    project.challenge("column:weak")
    outcome = project.challenge("column:strong")
    assert (outcome.decision, outcome.evidence) == ("kept", "sealed")


def test_an_edited_judge_or_another_margin_is_a_new_paid_look(contested):
    assert contested.challenge("column:twin").decision != "promoted"
    rows = judged_rows(100, 3, 40, **JUDGES)
    contested.add([{**row, "judge.twin": row["label"]} for row in rows], replace=True)
    assert contested.challenge("column:twin", margin=0.9).decision == "kept"
    assert contested.challenge("column:twin").decision == "promoted"
    assert [opening.level for opening in openings(contested)] == pytest.approx(
        [0.03, 0.006, 0.0012]
    )


def test_a_gate_with_nothing_in_scope_stays_shut(project):
    project.add([{**row, "language": "en"} for row in judged_rows(30, **JUDGES)])
    project.add([{**row, "language": "de"} for row in judged_rows(50, 1, 30, "gate", **JUDGES)])
    outcome = project.evolve(from_="column:weak", scope={"language": "en"})
    assert (outcome.decision, openings(project)) == ("undecided", [])


def test_a_column_can_be_installed_before_there_is_data(project):
    assert project.challenge("column:weak").version == "v1"
    project.add(judged_rows(200, **JUDGES))
    assert project.challenge("column:strong").version == "v2"
