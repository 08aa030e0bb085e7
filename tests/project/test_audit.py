"""`audit`, on judges whose faults are known by construction."""

import random
import shlex

import msgspec
import pytest
import scripted
from made_up import answer, judged_rows, write

import gaugeblock as gb
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.engine.audit.findings import Finding, surviving
from gaugeblock.rules import Column, Criterion, Panel
from gaugeblock.store.vault import Vault

OTHER = {"a": "b", "b": "a", "pass": "fail", "fail": "pass"}
PAIRED = "{input}\nA: {output_a}\nB: {output_b}\nWhich is better? Reply A or B."


def pairs(count, judge, seed=0):
    """`judge` gets the row, the output shown first, and a source of chance."""
    chance, rows = random.Random(seed), []
    for task in range(count):
        row = {"input": f"Question {task}?", "label": chance.choice("ab")}
        row |= {f"output_{side}": answer(chance, chance.randint(1, 4)) for side in "ab"}
        row |= dict(zip(("system_a", "system_b"), chance.sample(["m-1", "z"], 2), strict=True))
        row["slice"] = ["billing", "travel", "tax"][task % 3]
        row["judge.m1/plain"] = judge(row, "a", chance)
        row["judge.m1/plain.swapped"] = judge(row, "b", chance)
        rows.append(row)
    return rows


def noisy(row, first, chance):
    return row["label"] if chance.random() < 0.8 else OTHER[row["label"]]


def half(pick):
    return lambda row, first, c: pick(row, first) if c.random() < 0.5 else noisy(row, first, c)


def kinds(result):
    return [finding.kind for finding in result.findings]


def groups(result, by):
    [found] = [one for one in result.breakdowns if one.by == by]
    return {group.name: group.rate for group in found.groups}


def test_agreement_counts_no_verdict_as_wrong_and_creates_no_project(project):
    said = ["pass"] * 14 + [None, "maybe"] + ["fail", "pass", "pass", "pass"]
    rows = [
        {"input": f"q{n}", "output": "x", "label": "pass" if n < 16 else "fail", "judge.j": verdict}
        for n, verdict in enumerate(said)
    ]
    rows[16]["failure"] = "rude"
    result = project.audit(rows)
    assert result.accuracy.estimate == 0.75
    assert result.balanced_accuracy.estimate == pytest.approx((14 / 16 + 1 / 4) / 2)
    assert groups(result, "class") == {"pass": 14 / 16, "fail": 1 / 4}
    assert groups(result, "failure") == {"rude": 1}
    assert (result.baseline.answer, result.baseline.accuracy.estimate) == ("pass", 0.8)
    assert (result.counts.abstain, result.counts.error) == (1, 1)
    assert not project.path.exists()
    assert project.audit(rows, handpicked=True).accuracy is None


def test_several_recorded_judges_are_listed(project):
    with pytest.raises(CriterionError, match="column:one, column:two"):
        project.audit(judged_rows(10, one=1, two=1))


def test_a_flip_counts_a_verdict_that_is_missing_in_one_order(project):
    orders = [("a", "a"), ("a", "b"), ("a", "b"), ("b", "a"), ("a", None), (None, None)]
    rows = [
        {"input": f"q{n}", "output_a": "x", "output_b": "y", "judge.j": a, "judge.j.swapped": b}
        for n, (a, b) in enumerate(orders)
    ]
    seen = project.audit(rows).position
    assert (seen.first, seen.second, seen.unreadable) == (2, 1, 1)
    assert seen.flips.estimate == pytest.approx(4 / 6)
    alone = project.audit([{k: v for k, v in row.items() if "swapped" not in k} for row in rows])
    assert alone.position_flips is None
    assert any("swapped" in line for line in alone.unproven)


@pytest.mark.parametrize(
    ("kind", "pick"),
    [
        ("position_bias", lambda row, first: first),
        ("length_preference", lambda row, _: max("ab", key=lambda s: len(row[f"output_{s}"]))),
        ("self_preference", lambda row, _: "a" if row["system_a"] == "m-1" else "b"),
    ],
)
def test_each_lean_is_told_from_the_others(project, kind, pick):
    result = project.audit(pairs(200, half(pick)))
    assert kinds(result) == [kind]
    assert result.findings[0].effect.low > 0
    assert result.findings[0].slice is None


def test_noise_alone_is_no_finding(project):
    results = [project.audit(pairs(120, noisy, seed)) for seed in range(10)]
    assert min(result.position_flips.estimate for result in results) > 0.2
    assert [kinds(result) for result in results] == [[]] * 10


def test_holm_stops_at_the_first_finding_that_fails():
    found = [Finding(kind=str(p), summary="", p_value=p) for p in (0.04, None, 0.03, 0.016, 0.012)]
    assert [finding.p_value for finding in surviving(found)] == [0.012, 0.016, None]


@pytest.mark.parametrize("kind", ["position_bias", "weak_slice"])
def test_a_fault_in_one_slice_gets_a_scope_that_works(cli, tmp_path, monkeypatch, kind):
    def judge(row, first, chance):
        if row["slice"] != "tax":
            return row["label"]
        return first if kind == "position_bias" else chance.choice("ab")

    monkeypatch.chdir(tmp_path)
    command = ["audit", write(tmp_path / "my pairs.jsonl", pairs(150, judge))]
    for _ in range(2):
        [finding] = [f for f in cli(*command, "--json")[1]["findings"] if f["kind"] == kind]
        assert finding["slice"] == "tax"
        command = shlex.split(finding["remedy"]["command"])[1:]
    assert cli(*command, "--json")[1]["counts"] == {"ok": 100, "abstain": 50, "error": 0}


def test_saving_a_narrower_criterion_overwrites_nothing(project, tmp_path):
    def judge(row, first, chance):
        return first if row["slice"] == "tax" else row["label"]

    (folder := tmp_path / "findings").mkdir()
    (folder / "narrower.toml").write_text("mine")
    for _ in range(2):
        findings = project.audit(pairs(150, judge), save=folder).findings
        assert "narrower-2.toml" in next(f for f in findings if f.slice).remedy.command
    assert sorted(path.name for path in folder.iterdir()) == ["narrower-2.toml", "narrower.toml"]
    assert (folder / "narrower.toml").read_text() == "mine"


def test_labels_that_a_search_saw_give_no_accuracy(project, tmp_path):
    rows = judged_rows(100, one=0.9, two=0.8)
    assert project.evolve(rows).version == "v1"
    edited = tmp_path / "edited.toml"
    edited.write_text(project.show().toml + "\n[aggregation]\nmiss_cost = 2\n")
    cousin = Criterion(rule=Panel((Criterion.from_toml(edited.read_text()).rule,)))
    for source, criterion in ((rows, None), (None, None), (rows, edited), (rows, cousin)):
        result = project.audit(source, criterion=criterion)
        assert (result.accuracy, result.balanced_accuracy, result.baseline) == (None,) * 3
        assert "search may have seen 40 labels" in result.accuracy_note
    assert result.diagnosed_on == "development"
    assert {group.interval for one in result.breakdowns for group in one.groups} == {None}
    assert project.audit(rows, criterion="column:two").labels == 40
    later = judged_rows(35, start=100, split="dev", one=0.9, two=0.8)
    project.add(later)
    project.add(judged_rows(5, start=200, split="dev", one=0, two=0), handpicked=True)
    assert project.audit().labels == project.audit([*rows, *later]).labels == 35


def test_after_a_search_the_offered_command_gives_a_real_figure(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("evolve", write(tmp_path / "rows.jsonl", judged_rows(200, one=0.9)))
    offered = cli("audit", "rows.jsonl", "--json")[1]["next"][0]["command"]
    result = cli(*shlex.split(offered)[1:], "--json")[1]
    assert (result["labels"], result["final_openings"]) == (40, [])
    assert result["accuracy"]["low"] < 0.9 < result["accuracy"]["high"]


def test_a_persons_prompt_is_not_searched_but_one_with_a_fitted_line_is(project, prompt_file):
    rows, options = scripted.helpdesk(60), {"model": scripted.model}
    start = prompt_file("{input}\n{output}\nIs the answer polite? Reply YES or NO.")
    finalist = project.evolve(rows, from_=start, method="autocalibrate", **options).candidate
    pasted = prompt_file(f"{scripted.TRUTHFUL}\n{start.read_text()}", "pasted.md")
    counts = [project.audit(criterion=c, **options).labels for c in (start, finalist, pasted)]
    assert counts == [24, 0, 0]
    own = prompt_file("{input}\n{output}\nIs the answer short? Reply YES or NO.", "own.md")
    scores = [project.score(rows, criterion=c, **options) for c in (start, finalist, pasted, own)]
    assert [score.labels_used for score in scores] == [*counts, 24]


def tiered(flip=()):
    rows = judged_rows(90, j=0.8)
    for number, row in enumerate(rows):
        row["split"] = ["dev", "gate", "final"][number // 30]
        if row["split"] in flip:
            row["label"] = OTHER[row["label"]]
        row["label.ann"], row["label.bo"] = row["label"], "pass"
    return rows


@pytest.mark.parametrize("is_added", [False, True])
def test_sealed_labels_change_nothing(tmp_path, is_added):
    def printed(name, flip, **options):
        project = gb.open(tmp_path / name)
        if is_added:
            project.add(tiered(flip))
        result = project.audit(None if is_added else tiered(flip), **options)
        return msgspec.json.encode(result)

    assert printed("1", ()) == printed("2", ("gate", "final"))
    assert printed("3", ("dev",)) != printed("4", ())
    assert printed("5", (), open_final="why") == printed("6", ("gate",), open_final="why")


def test_the_final_tier_opens_on_the_record(project, cli, monkeypatch):
    rows = tiered()
    project.add(rows)
    before = len(project.log().events)
    project.audit(open_final="a rehearsal", dry_run=True)
    with monkeypatch.context() as patch:
        patch.setattr(Vault, "final_cases", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            project.audit(open_final="cut short")
    [logged] = project.log().events[before:]
    assert (logged.event.why, len(logged.event.tasks)) == ("cut short", 30)
    for source in (None, rows):
        result = project.audit(source, open_final="release")
        right = sum(row["label"] == row["judge.j"] for row in rows[60:])
        assert result.accuracy.estimate == pytest.approx(right / 30)
        assert sum(group.labels for group in result.breakdowns[0].groups) == 30
    assert "opened 3 times before" in cli("audit", "--open-final", "again")[1]
    assert not project.verify().problems


def test_a_final_tier_too_small_to_hide_its_labels_stays_shut(project):
    project.add(tiered()[:63])
    with pytest.raises(InputError, match="Nothing was opened"):
        project.audit(open_final="release")
    assert len(project.log().events) == 1


def test_a_file_of_nothing_but_final_rows(project):
    rows = judged_rows(20, split="final", j=1)
    with pytest.raises(InputError, match="20 are sealed"):
        project.audit(rows)
    assert project.audit(rows, open_final="release").accuracy.estimate == 1
    assert "Question" not in msgspec.json.encode(project.log()).decode()


def test_labellers_in_columns_or_in_rows_agree_alike(project):
    votes = [("pass",) * 3] * 6 + [("fail",) * 3] * 2 + [("pass", "fail", "fail")] * 2
    cases = [{"input": f"q{n}", "output": "x", "judge.j": "pass"} for n in range(10)]
    each = [(c, dict(zip("xyz", v, strict=True))) for c, v in zip(cases, votes, strict=True)]
    wide = [case | {f"label.{who}": v for who, v in said.items()} for case, said in each]
    long = [case | {"annotator": w, "label": v} for case, said in each for w, v in said.items()]
    result = project.audit(wide)
    assert (result.labels, result.accuracy.estimate) == (10, 0.6)
    assert result.labellers.agreement.estimate == pytest.approx((8 + 2 / 3) / 10, abs=1e-6)
    assert result.labellers.alpha == pytest.approx(1 - 29 * 2 / (20 * 10))
    assert result.uncertainty.labeller.disagreement == pytest.approx(0.4 / 3)
    assert project.audit(long).labellers == result.labellers
    with pytest.raises(CriterionError, match="holds labels"):
        project.audit(wide, criterion="column:label.x")


def test_scores_are_calibrated_and_ordered_with_no_bar(project):
    chance, rows = random.Random(0), []
    for number in range(600):
        odds = chance.random()
        label = "pass" if chance.random() < odds else "fail"
        scores = {"judge.true": odds, "judge.bold": 1 / (1 + 2 ** (40 * (0.5 - odds)))}
        rows.append({"input": f"q{number}", "output": "x", "label": label, **scores})
    true, bold = (project.audit(rows, criterion=c) for c in ("column:true>=0.5", "column:bold"))
    assert true.order_accuracy == bold.order_accuracy
    assert true.calibration.error < 0.07 < 0.14 < bold.calibration.error
    assert bold.accuracy is None
    assert "column:bold>=0.5" in bold.next[0].command
    margins = groups(true, "margin")
    assert margins["near tie"] < margins["ordinary"] < margins["wide"]


def test_a_sudden_drop_in_abstentions_is_an_alert(project):
    rows = judged_rows(60, split="dev", shy=0.9, bold=0.9)
    project.add([row | {"judge.shy": None} if n % 3 == 0 else row for n, row in enumerate(rows)])
    project.challenge("column:shy")
    project.approve("column:bold", by="Ann", why="it answers")
    result = project.audit()
    assert [round(one.rate.estimate, 2) for one in result.abstentions] == [0.33, 0]
    assert kinds(result) == ["abstention_drop"]


def test_copies_of_a_judge_are_one_channel(project):
    rows = judged_rows(400, **{"m/p": 0.8, "m/q": 0.8, "n/p": 0.8})
    rows = [row | {"judge.copy": row["judge.m/p"]} for row in rows]

    def panel(*names):
        rule = Panel(tuple(Column(f"judge.{name}", "pass_fail") for name in names))
        return project.audit(rows, criterion=Criterion(rule=rule)).channels.effective

    assert panel("m/p", "copy") == pytest.approx(1)
    assert panel("m/p", "m/q", "n/p") > 2.6
    sources = project.audit(rows, criterion="column:m/q").uncertainty
    assert sources.prompt.disagreement == pytest.approx(0.32, abs=0.06)
    assert (sources.model.spread, sources.sampling.spread) == (None, None)
    assert sources.task.spread == pytest.approx(0.025, abs=0.001)


def test_a_prompt_in_both_orders_shows_its_models_lean(project, prompt_file):
    rows, asked = scripted.helpdesk_pairs(30), []

    def first(prompt):
        asked.append(prompt)
        return "A"

    def second(prompt):
        return "B"

    options = {"criterion": prompt_file(PAIRED), "model": [first, second]}
    most = project.audit(rows, dry_run=True, **options).cost.calls
    assert not asked
    result = project.audit(rows, **options)
    assert (result.position_flips.estimate, result.single_order.first) == (0, 30)
    assert result.single_order.net_flips.estimate == 1
    assert "position_bias" in kinds(result)
    assert result.uncertainty.model.spread is not None
    assert result.cost.calls <= most
    # Once in each order, and once more for the repeat.
    assert asked.count(PAIRED.format(**rows[0])) <= 3
