"""Logs that the tools wrote against a mock. scripts/peer_logs says what each case is."""

import gzip
import json
import random
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import gaugeblock as gb
from gaugeblock.core.errors import InputError
from gaugeblock.tables import Hints, limits, read_table
from gaugeblock.tables.logs.archive import unpacked

LOGS = Path(__file__).parent / "logs"
SUFFIXES = {"inspect": "eval", "promptfoo": "json", "deepeval": "json", "mlflow": "jsonl"}
JUDGES = dict.fromkeys(SUFFIXES, "right") | {"inspect": "model_graded_qa"}
CHAT = "System: Be brief.\n\nUser: Capital of Fiji?"


def log(tool, run="full"):
    return LOGS / f"{tool}_{run}.{SUFFIXES[tool]}"


def documents(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def column(table, name):
    return [row.case.columns.get(name) for row in table.rows]


@pytest.fixture
def reread(tmp_path):
    def read(*edited, **options):
        (tmp_path / "log").write_text("\n".join(map(json.dumps, edited)))
        return read_table(tmp_path / "log", **options)

    return read


@pytest.fixture
def score(tmp_path):
    return lambda path, name: gb.open(tmp_path / "none").score(path, criterion=f"column:{name}")


@pytest.mark.parametrize("tool", SUFFIXES)
def test_a_logged_judge_failure_is_an_error_and_a_verdict_is_kept(tool, score):
    outputs = [row.case.output for row in read_table(log(tool)).rows]
    fates = [output.rpartition(" ")[2] for output in outputs]
    assert {"GOOD", "BAD", "GARBLED", "REFUSED"} <= set(fates)
    expected = [
        {"GOOD": ("ok", "pass"), "BAD": ("ok", "fail")}.get(f, ("error", None)) for f in fates
    ]
    assert [(row.status, row.verdict) for row in score(log(tool), JUDGES[tool]).rows] == expected


@pytest.mark.parametrize("tool", SUFFIXES)
def test_the_rationale_is_kept_and_text_stays_text(tool):
    [case, *_] = (
        row.case for row in read_table(log(tool)).rows if "法国的首都？" in row.case.input
    )
    assert case.output == "writer-1 says BAD"
    assert case.columns[f"reason.{JUDGES[tool]}"].startswith("It is bad.")


@pytest.mark.parametrize("tool", ["inspect", "promptfoo", "mlflow"])
def test_a_crash_of_the_system_is_told_from_one_of_the_judge(tool):
    table = read_table(log(tool))
    crashed = [row.case for row in table.rows if "system_error" in row.case.columns]
    assert crashed == [row.case for row in table.rows if "Mu?" in row.case.input]
    assert "the writer is down" in crashed[0].columns["system_error"]
    assert all(crashed[0].columns[name].startswith("error: the system") for name in table.judges)
    assert f"failed on {len(crashed)} of {len(table.rows)} rows" in table.notes[0]


@pytest.mark.parametrize("tool", SUFFIXES)
def test_a_digest_follows_the_judge_and_not_the_outputs(tool):
    first, same = (read_table(log(tool, run)).judges for run in ("full", "same"))
    assert first == same
    name = f"judge.{JUDGES[tool]}"
    assert first[name].model.endswith("gpt-4o-mini")
    assert "The answer is right." in first[name].prompt
    for run in ("prompt", "model", *["threshold"] * (SUFFIXES[tool] == "json")):
        edited = read_table(log(tool, run)).judges
        moved = {column for column in first if edited[column].digest != first[column].digest}
        assert {name, "score.right", "success"} & first.keys() <= moved
        assert all(first[column].model for column in moved)


@pytest.mark.parametrize("tool", SUFFIXES)
def test_a_log_is_told_by_its_content(tool, tmp_path):
    (tmp_path / "results.csv").write_bytes(gzip.compress(log(tool).read_bytes()))
    assert read_table(tmp_path / "results.csv").rows == read_table(log(tool)).rows


@pytest.mark.parametrize("key", ["results", "testCases", "eval", "info"])
def test_a_file_that_shares_a_key_with_a_log_is_no_log(key, reread):
    table = reread({"version": 2, key: [{"input": "q", "output": "a"}]})
    assert (table.rows[0].case.output, table.judges) == ("a", {})


def test_inspect_epochs_are_repeats_of_a_task_in_both_forms():
    table = read_table(log("inspect"))
    assert table.rows == read_table(LOGS / "inspect_full.json").rows
    assert [row.id for row in table.rows if row.task == "6"] == ["6#1", "6#2"]
    last = table.rows[-1]
    assert (last.system, last.case.input) == ("openai-api/mock/writer-1", CHAT)
    assert last.case.columns["reference"] == "GOOD\nSuva"


def test_inspect_letters_give_the_accuracy_that_it_reports(score):
    [whole] = documents(LOGS / "inspect_full.json")
    [reported] = (found for found in whole["results"]["scores"] if found["name"] == "letters")
    result = score(log("inspect"), "letters")
    assert [row.verdict for row in result.rows[:3]] == [1, 0.5, 0]
    assert result.rate.estimate == pytest.approx(reported["metrics"]["accuracy"]["value"])


def test_each_value_of_an_inspect_score_has_a_column_and_shares_its_errors():
    table = read_table(log("inspect"))
    assert "judge.shape" not in table.judges
    assert column(table, "judge.shape.length")[:3] == [18, 17, 21]
    assert column(table, "judge.shape.short")[3].startswith("error: ")
    assert column(table, "judge.includes")[3] == 0  # It ran before the grader raised.


def test_an_inspect_agent_is_a_trajectory_and_its_default_grader_is_itself():
    table = read_table(log("inspect", "agent"))
    case = table.rows[0].case
    assert case.input == "Capital of Mali?\nA) Bamako\nB) Gao"
    assert case.output == (
        '[tool call: atlas({"country": "Mali"})]\n'
        f"[tool result: {'Bamako, ' * 20}]\nwriter-1 says GOOD"
    )
    own, named = table.judges.values()
    assert (own.model, own.prompt) == (table.rows[0].system, "")
    assert (named.model, named.prompt) == ("openai-api/mock/gpt-4o", "Strictly. GRADE: C or I.")


@pytest.mark.parametrize(
    ("recorded", "cell"),
    [
        ({"value": "I", "explanation": "Grade not found in model output: hm"}, "error: Grade"),
        ({"value": 0, "reason": "scoring_failed"}, "error: scoring_failed"),
        ({"value": float("nan")}, "error: it gave no score"),
        ({"value": float("nan"), "reason": "excluded"}, "None"),
        ({"value": "I", "reason": "refusal"}, "0.0"),
    ],
)
def test_inspect_scores_that_are_no_verdict(recorded, cell, reread):
    [whole] = documents(LOGS / "inspect_full.json")
    whole["samples"][0]["scores"]["includes"] = recorded
    assert str(column(reread(whole), "judge.includes")[0]).startswith(cell)


def test_a_data_sets_own_label_and_split_are_not_taken_for_ours(reread):
    [whole] = documents(LOGS / "inspect_full.json")
    whole["samples"][0]["metadata"] = {"Label": "yes", "split": "test", "slice": "maps"}
    row = reread(whole).rows[0]
    assert (row.label, row.split, row.case.columns["slice"]) == (None, None, "maps")
    assert reread(whole, columns={"label": "metadata.label"}).rows[0].label == "pass"


def test_a_samples_context_is_the_one_that_a_live_scorer_is_given(reread):
    [whole] = documents(LOGS / "inspect_full.json")
    whole["samples"][0]["metadata"] = {"context": "Paris is in France."}
    assert reread(whole).rows[0].case.context == "Paris is in France."


def test_promptfoo_systems_are_providers_with_prompts_and_share_tasks():
    rows = read_table(log("promptfoo")).rows
    assert [row.system for row in rows[:2]] == [
        "openai:writer-1 / Answer: {{question}}",
        "openai:writer-1 / chat",
    ]
    assert rows[1].case.input == "System: Be brief.\n\nUser: Capital of France?"
    assert len({(row.task, row.system) for row in rows}) == 20
    assert (len({row.task for row in rows}), len({row.system for row in rows})) == (5, 4)
    assert (
        read_table(LOGS / "promptfoo_same.jsonl").rows == read_table(log("promptfoo", "same")).rows
    )


def test_promptfoo_sets_repeats_and_code_that_throws():
    good, bad = (row.case.columns for row in read_table(log("promptfoo")).rows[0:5:4])
    assert (good["judge.right"], good["score.right"], good["success"]) == ("pass", 0.8, "pass")
    assert [bad[f"judge.{n}"] for n in ("form", "contains", "contains.2")] == [
        "pass",
        "pass",
        "fail",
    ]
    thrown = "error: Custom function threw error: missing is not defined"
    assert bad["judge.javascript"] == bad["score.javascript"] == bad["success"] == thrown


def test_an_echoed_output_is_not_its_own_input(reread):
    [result] = documents(LOGS / "promptfoo_same.jsonl")
    result["prompt"]["raw"] = result["testCase"]["vars"]["said"] = result["response"]["output"]
    assert reread(result).rows[0].case.input == "Capital of Mali?"


def test_a_rating_in_promptfoos_viewer_is_a_label_and_in_no_other_column(reread):
    def rated(verdict):
        [result] = documents(LOGS / "promptfoo_same.jsonl")
        rating = {"pass": verdict, "score": int(verdict), "assertion": {"type": "human"}}
        result["gradingResult"]["componentResults"].append(rating)
        return reread(result | {"success": verdict}).rows[0]

    up, down = rated(True), rated(False)
    assert (up.label, down.label, up.case) == ("pass", "fail", down.case)


def test_how_a_grader_is_reached_is_not_part_of_it(reread):
    def digest(**config):
        [result] = documents(LOGS / "promptfoo_same.jsonl")
        result["testCase"]["options"]["provider"] = {"id": "openai:chat:m", "config": config}
        return reread(result).judges["judge.right"].digest

    assert digest(apiBaseUrl="one") == digest(apiBaseUrl="another") != digest(temperature=1)
    assert digest(temperature=1) == digest(temperature=1.0)


def test_deepeval_skips_abstain_and_scores_stay_beside_verdicts(score, reread):
    table = read_table(log("deepeval"))
    assert table.rows[0].case.context == "An atlas.\n\nA map."
    assert column(table, "score.right")[:2] == [0.8, 0.2]
    statuses = [row.status for row in score(log("deepeval"), "Exact Match").rows]
    assert statuses == ["ok", "abstain", "ok", "ok"]
    assert reread({"testRunData": documents(log("deepeval"))[0]}).rows == table.rows
    chat = read_table(log("deepeval", "chat")).rows[0].case
    assert chat.input.endswith("Assistant: Hello!\n\nUser: Capital of Fiji?")
    assert chat.output == "writer-1 says GOOD"


def test_a_judges_scores_are_never_guessed_to_be_labels(reread):
    [run] = documents(log("deepeval"))
    run["testCases"] = run["testCases"][:2]
    for case in run["testCases"]:
        case["metricsData"][0]["name"] = "Answer Quality"
    assert reread(run, hints=Hints(["output"], wants_labels=True)).kind is None


def test_mlflow_labels_are_the_majority_of_valid_human_feedback():
    table = read_table(log("mlflow"))
    assert [row.label for row in table.rows] == ["pass", "fail", None, None, None, None]
    assert column(table, "label.ann")[:3] == ["pass", "fail", "pass"]
    # The judge passed the first, and was overridden.
    assert (column(table, "label.cy")[0], column(table, "judge.right")[0]) == ("fail", "pass")
    last = table.rows[-1]
    assert (last.system, last.case.input, last.case.output) == (
        "writer-1",
        CHAT,
        "writer-1 says GOOD",
    )
    assert (last.case.context, last.case.columns["reference"]) == ("An atlas.\n\nA map.", "GOOD")


def test_mlflow_feedback_on_another_question_or_a_step_is_not_the_label(reread):
    def said(question, value, who="ann", **more):
        source = {"source_type": "HUMAN", "source_id": who}
        given = {"assessment_name": question, "source": source, "feedback": {"value": value}}
        return given | {"create_time": "2030"} | more

    [trace] = documents(log("mlflow", "same"))
    trace["data"]["spans"][1]["span_id"] = "AAAAAAAAAAE="
    trace["info"]["assessments"] += [
        *(said("tone", 2), said("tone", 5, "bo"), said("note", "Too curt.")),
        *(said("right", False), said("right", True, span_id="0000000000000001")),
    ]
    row = reread([trace]).rows[0]
    theirs = {k: v for k, v in row.case.columns.items() if k.startswith(("human", "label"))}
    assert (row.label, theirs) == ("fail", {"human.tone": 3.5})


def test_a_column_that_mixes_judges_is_pointed_out(reread):
    table = reread(*documents(log("mlflow", "same")), *documents(log("mlflow", "model")))
    assert table.notes == ["In log, judge.right mixes 2 prompts, models or settings."]


def repacked(path, compression, without=""):
    header, samples = unpacked("", log("inspect").read_bytes())
    members = {"_journal/start.json": {"version": 2, "eval": header["eval"]}}
    members |= {f"samples/{at}.json": sample for at, sample in enumerate(samples)}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (members | {"header.json": header}).items():
            if name != without:
                archive.writestr(name, json.dumps(content))
    return path


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_inspect_archives_from_before_zstandard(compression, tmp_path):
    assert read_table(repacked(tmp_path / "a", compression)).rows == read_table(log("inspect")).rows


def test_an_unfinished_inspect_run_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"did not finish.*'error', with \d of 5.*eval-retry"):
        read_table(log("inspect", "stopped"))
    with pytest.raises(InputError, match="'started'"):
        read_table(repacked(tmp_path / "a", zipfile.ZIP_STORED, without="header.json"))


def test_an_inspect_log_that_lost_samples_is_refused(reread):
    [whole] = documents(LOGS / "inspect_full.json")
    with pytest.raises(InputError, match=r"damaged.*2 of its samples"):
        reread(whole | {"samples": whole["samples"][:2]})


@pytest.mark.parametrize("tool", SUFFIXES)
def test_a_log_that_was_cut_short_is_refused(tool, tmp_path):
    (tmp_path / "log").write_bytes(log(tool).read_bytes()[:-200])
    with pytest.raises(InputError, match=r"half written|not valid JSON"):
        read_table(tmp_path / "log")


def test_damage_to_an_archive_never_changes_the_rows(tmp_path):
    whole, rows = log("inspect", "same").read_bytes(), read_table(log("inspect", "same")).rows
    refused = 0
    for at in range(0, len(whole), 7):
        (tmp_path / "log").write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
        try:
            assert read_table(tmp_path / "log").rows == rows
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "name", ["inspect_full.json", "promptfoo_same.json", "deepeval_full.json", "mlflow_same.jsonl"]
)
def test_a_log_of_the_wrong_shape_is_read_or_refused_but_never_crashes(name, reread):
    chance, refused = random.Random(0), 0
    for _ in range(100):
        [whole] = documents(LOGS / name)
        part = whole
        while isinstance(part, dict | list) and part and (part is whole or chance.random() < 0.9):
            holder = part
            key = chance.choice(list(part) if isinstance(part, dict) else range(len(part)))
            part = part[key]
        holder[key] = chance.choice([None, 3, "x", [], [1], {}])
        try:
            reread(whole)
        except InputError:
            refused += 1
    assert refused


def test_packed_content_is_held_to_the_size_limit_even_if_its_size_is_misstated(
    tmp_path, monkeypatch
):
    data = bytearray(log("inspect").read_bytes())
    monkeypatch.setattr(limits, "FILE_BYTES", len(data))
    with pytest.raises(InputError, match="which is the limit"):
        read_table(log("inspect"))
    for listed in re.finditer(b"PK\x01\x02", bytes(data)):
        struct.pack_into("<I", data, listed.start() + 24, 10)
    (tmp_path / "log").write_bytes(data)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_table(tmp_path / "log")


def test_zstandard_is_loaded_only_for_an_archive():
    code = "import gaugeblock.tables as t, sys; t.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, log("mlflow")], capture_output=True, text=True, check=True
    )
    assert "logs.mlflow" in loaded.stdout
    assert "logs.archive" not in loaded.stdout
