import pytest
from made_up import judged_rows, write

import gaugeblock as gb


def lenient(count, labelled):
    """Half pass, and the judge passes three quarters."""
    return [
        row | {"judge.x": "pass" if n % 4 else "fail"} | ({} if n < labelled else {"label": None})
        for n, row in enumerate(judged_rows(count))
    ]


def test_three_rates_and_a_plan(project, cli, tmp_path):
    file = write(tmp_path / "in.jsonl", lenient(1000, 100))
    _, result = cli("score", file, "--criterion", "column:x", "--json")
    assert [result[rate]["estimate"] for rate in ("rate", "labels_only", "corrected")] == (
        pytest.approx([0.75, 0.5, 0.5])
    )
    assert result["labels_used"] == 100 < result["labels_needed"] < result["labels_needed_alone"]
    printed = cli("score", file, "--criterion", "column:x", "--precision", 0.01)[1]
    assert "The labels alone" in printed
    assert "too small for ±0.01" in printed
    assert not project.path.exists()


def test_a_file_without_labels_gets_a_plan_too(project):
    large, small = (project.score(lenient(n, 0), criterion="column:x") for n in (1000, 50))
    assert (large.corrected, large.labels_only, large.labels_needed) == (None, None, 405)
    assert (small.labels_needed, "too small" in small.labels_needed_note) == (None, True)


@pytest.mark.parametrize("precision", [0, -0.1, 0.5, 5, float("nan"), "0.05", None])
def test_a_senseless_precision_is_refused(project, precision):
    with pytest.raises(gb.InputError, match="precision"):
        project.score(lenient(4, 4), criterion="column:x", precision=precision)


def test_a_mean_grade_is_corrected_onto_the_labels_scale(project):
    rows = [
        {"input": f"Q{n}", "output": "A", "judge.x": n % 5 / 10, "label": n % 5 + 1}
        | ({} if n < 42 else {"label": None})
        for n in range(500)
    ]
    scored = project.score(rows, criterion="column:x", precision=0.5)
    assert (scored.rate.estimate, scored.corrected.estimate) == pytest.approx((0.2, 3))
    assert scored.labels_only.low < scored.corrected.low < 3 < scored.corrected.high


@pytest.mark.parametrize("how", [{"handpicked": True}, {"layer": "challenge"}])
def test_handpicked_labels_never_correct(project, how):
    rows = lenient(200, 60)
    project.add(rows[:20], **how)
    assert project.score(rows[:20], criterion="column:x").corrected is None
    assert project.score(rows, criterion="column:x").labels_used == 40
    assert project.score(rows, criterion="column:x", handpicked=True).corrected is None


@pytest.mark.parametrize("is_added", [True, False])
def test_sealed_labels_change_nothing(tmp_path, is_added):
    def scored(name, sealed):
        project = gb.open(tmp_path / name)
        rows = [
            row | ({"split": "gate", "label": sealed} if n % 3 else {"split": "dev"})
            for n, row in enumerate(lenient(150, 150))
        ]
        if is_added:
            project.add(rows)
            rows = [row | {"split": None} for row in rows]
        return project.score(rows, criterion="column:x")

    one = scored("one", "pass")
    assert one == scored("other", "fail")
    assert one.labels_used == 50


def test_development_labels_serve_only_what_no_search_touched(project, tmp_path):
    rows = judged_rows(200, weak=0.6, good=0.97, apart=0.5)
    unseen = [{k: v for k, v in row.items() if k != "judge.apart"} for row in rows]
    assert project.evolve(unseen[:150], from_="column:weak").version == "v2"
    edited = tmp_path / "edited.toml"
    edited.write_text(
        '[rule]\nkind = "panel"\nof = [{kind = "column", name = "judge.good", holds = "pass_fail"}]'
    )

    def used(criterion, file=rows[:150]):
        count = project.score(file, criterion=criterion).labels_used
        assert count == project.audit(file, criterion=criterion).labels
        return count

    assert (used("v1"), used("column:apart"), used("column:good")) == (60, 60, 60)
    assert (used("v2"), used("column:good>=1"), used(edited)) == (0, 0, 0)
    assert "seen by a search" in project.score(rows[:150]).corrected_note
    assert used("v2", rows) == 50
    project.add([row | {"split": "dev"} for row in unseen[150:]])
    assert used("v2", rows) == 50


def test_a_column_that_is_all_that_a_search_found_counts_as_searched(project):
    rows = judged_rows(30, x=1)
    project.evolve(rows)
    assert project.score(rows, criterion="column:x").labels_used == 0
    assert project.audit(rows, criterion="column:x").labels == 0


def test_the_rows_that_a_rule_was_fitted_to_do_not_flatter_it(project):
    """So the coverage shown for a fresh file holds straight after a search, too."""
    searched, fresh = judged_rows(30, start=500, split="dev", x=1), lenient(90, 30)
    project.evolve(searched, without=["text"])
    whole, part = project.score(searched + fresh), project.score(fresh)
    assert whole.rate != part.rate
    assert (whole.corrected, whole.labels_only) == (part.corrected, part.labels_only)


def test_labels_alone_gain_less_and_less_from_the_same_tasks(project):
    rows = [
        row | {"task": n, "id": f"{n}-{copy}", "label": row["label"] if n % 8 == copy else None}
        for n, row in enumerate(judged_rows(500, x=0.8))
        for copy in range(4)
    ]
    scored = project.score(rows, criterion="column:x")
    assert scored.labels_needed_alone > max(scored.labels_needed, 450)
