"""Our side of each integration, called as its tool would call it."""

import importlib
import pickle
import subprocess
import sys

import pytest
from rulers import DOUBTFUL, GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

import gaugeblock as gb
from gaugeblock.integrations import promptfoo
from gaugeblock.integrations.pytest import Assertion
from gaugeblock.integrations.trl import Reward

ANSWERS = [f"The answer is {number}." for number in (4, 4, 4, 7)]


@pytest.mark.parametrize(
    ("tool", "package"),
    [("dspy", "dspy"), ("gepa", "gepa"), ("inspect", "inspect_ai"), ("mlflow", "mlflow")],
)
def test_a_missing_tool_gives_its_install_command(monkeypatch, tool, package):
    for name in [package, *(name for name in sys.modules if name.startswith(f"{package}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"gaugeblock.integrations.{tool}", raising=False)
    with pytest.raises(ImportError, match=rf"needs {package},.*install 'gaugeblock\[{tool}\]'"):
        importlib.import_module(f"gaugeblock.integrations.{tool}")


@pytest.mark.parametrize("make", [Assertion, promptfoo.Assertion])
@pytest.mark.parametrize(
    ("name", "pass_at"),
    [
        ("grades", None),
        ("grades", 1),
        ("grades", 85),
        ("pairs", None),
        ("pairs", 0),
        ("refusals", 0),
    ],
)
def test_no_bar_is_assumed_and_none_decides_every_case(criterion, make, name, pass_at):
    with pytest.raises(gb.InputError, match="pass_at"):
        make(criterion(name), pass_at=pass_at)


def test_a_loaded_criterion_keeps_its_own_caps(criterion, judge):
    loaded = gb.load(criterion("prompt"), model=MODEL, max_calls=1)
    with pytest.raises(gb.InputError, match="max_calls cannot be set"):
        Assertion(loaded, max_calls=5)
    Assertion(loaded)("Where is it?", GOOD)
    with pytest.raises(gb.SuspendedError):
        Reward(loaded)(["Where is it?"], [REFUSAL])


def test_two_rulers_from_one_file_have_different_names(criterion, judge):
    names = {Reward(criterion("prompt"), model=m).__name__ for m in (MODEL, MODEL, "openai/other")}
    assert len(names) == 2


def test_pytest_shows_what_fired(criterion, tmp_path):
    (tmp_path / "test_reply.py").write_text(
        "from gaugeblock.integrations.pytest import Assertion\n"
        f"check = Assertion({str(criterion('refusals'))!r})\n"
        f"def test_good(): check('Where is it?', {GOOD!r})\n"
        f"def test_bad(): check('Where is it?', {REFUSAL!r})\n"
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "test_reply.py"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in printed
    assert f"The output fails refusals-{gb.load(criterion('refusals')).hash[:8]}" in printed
    assert "text.refusal" in printed
    assert "integrations/pytest.py" not in printed


@pytest.mark.parametrize("output", [GARBLED, DOUBTFUL, OUTAGE])
def test_an_assertion_without_a_verdict_neither_passes_nor_blames_the_output(
    criterion, judge, output
):
    with pytest.raises(gb.GaugeblockError, match="quota" if output == OUTAGE else "no verdict"):
        Assertion(criterion("prompt"), model=MODEL)("Where is it?", output)


def test_grades_are_held_to_the_bar(criterion):
    check = Assertion(criterion("grades"), pass_at=5)
    assert check("Where is it?", GOOD).verdict == 5
    with pytest.raises(AssertionError, match=r"passes from 5.\nVerdict: 1"):
        check("Where is it?", REFUSAL)


def test_a_pair_is_the_output_against_its_baseline(criterion):
    beats, matches = (Assertion(criterion("pairs"), pass_at=bar) for bar in (1, 0.5))
    beats("Where is it?", GOOD, baseline=REFUSAL)
    matches("Where is it?", GOOD, baseline=GOOD)
    for check, output in ((beats, GOOD), (matches, REFUSAL)):
        with pytest.raises(AssertionError):
            check("Where is it?", output, baseline=GOOD)
    with pytest.raises(gb.CriterionError, match="`baseline`"):
        beats("Where is it?", GOOD)


def test_peers_are_a_column_and_are_never_done_without(criterion):
    check = Assertion(criterion("dissent"))
    check("What is 2 + 2?", ANSWERS[0], peers=ANSWERS[1:])
    with pytest.raises(AssertionError, match="dissent"):
        check("What is 2 + 2?", ANSWERS[-1], peers=ANSWERS[:-1])
    with pytest.raises(gb.CriterionError, match="`peers`"):
        check("What is 2 + 2?", ANSWERS[0])


def test_a_tools_own_columns_do_not_replace_what_is_judged(criterion):
    stored = {"Output": GOOD, "output_a": GOOD, "input": "x", "label": "spam", "split": "train"}
    context = {"prompt": {"label": "Where is it?"}, "vars": stored}
    assert not promptfoo.Assertion(criterion("refusals"))(REFUSAL, context)["pass"]
    columns = {name: [cell] for name, cell in stored.items()}
    assert Reward(criterion("refusals"))(["Where is it?"], [REFUSAL], **columns) == [0]


def test_a_prompts_completions_are_each_others_peers_and_no_one_elses(criterion):
    prompts = ["What is 2 + 2?"] * 4 + ["What is 3 + 4?"] * 4
    completions = ANSWERS + ANSWERS[-1:] * 3 + ANSWERS[:1]
    reward = Reward(criterion("dissent"))
    assert reward(prompts, completions) == [1, 1, 1, 0] * 2
    # Late in training, a prompt's completions are often all the same.
    assert reward(prompts[:3], completions[:3]) == [1, 1, 1]


def test_rewards_read_chat_and_columns_as_plain_text(criterion, judge):
    reward = Reward(criterion("sourced"), model=MODEL)
    columns = {"context": [["One.", "Two."]], "reference": ["Soon"], "tone": ["warm"]}
    chat = [[{"role": "user", "content": "Where?"}]], [[{"role": "assistant", "content": GOOD}]]
    for prompts, completions in (chat, (["Where?"], [GOOD])):
        assert reward(prompts, completions, trainer_state=object(), **columns) == [1]
    [prompt] = judge.prompts
    assert f"<Where?> given <One.\n\nTwo.> wanting <Soon> in <warm> said <{GOOD}>" in prompt
    with pytest.raises(gb.CriterionError, match="reference"):
        reward(["Where?"], [GOOD])


def test_a_reward_without_a_verdict_is_none_and_is_counted(criterion, judge, caplog):
    reward, logged = Reward(criterion("prompt"), model=MODEL), {}
    completions = [GOOD, REFUSAL, GARBLED, DOUBTFUL]
    assert reward(["Q"] * 4, completions, log_metric=logged.__setitem__) == [1, 0, None, None]
    assert logged == {f"rewards/{reward.name}/unscored": 0.5}
    assert reward.counts == {"ok": 2, "error": 1, "abstain": 1}
    assert "no verdict on 2 of 4" in caplog.text
    assert Reward(criterion("prompt"), model=MODEL, unscored=-1)(["Q"], [GARBLED]) == [-1]
    with pytest.raises(gb.SuspendedError):
        reward(["Q"] * 2, [GOOD, OUTAGE])


def test_pairs_reward_the_share_of_peers_beaten_or_a_win_against_the_baseline(criterion):
    reward = Reward(criterion("pairs"))
    prompts, completions = ["Q", "Q", "Q", "R"], [GOOD, REFUSAL, GOOD, GOOD]
    assert reward(prompts, completions) == [0.75, 0, 0.75, None]
    assert reward(prompts, completions, baseline=[REFUSAL] * 4) == [1, 0.5, 1, 1]
    with pytest.raises(gb.CriterionError, match="one completion"):
        reward(["Q"], [GOOD])


def test_a_reward_is_scaled_and_can_be_sent_to_another_process(criterion):
    reward = pickle.loads(pickle.dumps(Reward(criterion("grades"))))
    assert reward(["Q", "Q"], [GOOD, REFUSAL]) == [1, 0]
