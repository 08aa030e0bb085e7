"""`export`, and the callable that its file becomes."""

import asyncio
import copy
import pickle
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock, patch

import pytest
from made_up import support_rows
from mock_server import Failure

import gaugeblock as gb
from gaugeblock.engine import counter
from gaugeblock.integrations.ruler import Ruler
from gaugeblock.rules import Criterion, Prompt

NEW_ROWS = support_rows(40, seed=1, start=200)


@pytest.fixture
def exported(project, tmp_path):
    project.evolve(support_rows(60))
    return project.export(output=tmp_path / "judge.toml")


@pytest.fixture
def prompt(prompt_file):
    return prompt_file("Is {output} a good answer to {input}? Say YES or NO.")


def fussy(prompt):
    return "NO" if "rubbish" in prompt else "YES"


def test_the_file_judges_as_its_project_did_once_that_is_gone(project, exported):
    scored = project.score(NEW_ROWS)
    verdicts = [row.verdict for row in scored.rows]
    shutil.rmtree(project.path)
    with gb.load(exported.path) as scorer:
        assert scorer.hash == scored.hash == exported.hash
        assert [scorer(row["input"], row["output"]).verdict for row in NEW_ROWS] == verdicts
        assert [judgment.verdict for judgment in scorer.batch(NEW_ROWS)] == verdicts
    assert set(verdicts) == {"pass", "fail"}


def test_a_scorer_leaves_no_file_and_no_thread(prompt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.iterdir()), threading.active_count()
    with gb.load(prompt, model=fussy) as scorer:
        assert scorer("q", "rubbish").value == 0
    assert (set(tmp_path.iterdir()), threading.active_count()) == before


def test_the_command_exports_the_current_version(project, exported, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("export")[0] == 0
    assert (tmp_path / "criterion.toml").read_text() == (tmp_path / "judge.toml").read_text()


def test_export_replaces_only_its_own_files(project, exported, tmp_path):
    project.export(output=exported.path)
    mine = tmp_path / "pyproject.toml"
    mine.write_text("[project]\n")
    with pytest.raises(gb.InputError, match="not a file that `export` wrote"):
        project.export(output=mine)
    assert mine.read_text() == "[project]\n"


def test_an_edited_file_says_that_it_is_another_ruler(project, prompt, tmp_path):
    path = tmp_path / "judge.toml"
    assert project.export(prompt, output=path).evidence is None
    path.write_text(path.read_text().replace("a good", "a bad"))
    with pytest.warns(UserWarning, match="it has been edited"):
        gb.load(path, model=fussy).close()


def test_a_model_must_be_named_when_the_file_is_loaded(project, prompt, tmp_path, server):
    project.challenge(prompt, model="openai/judge")
    path = project.export(output=tmp_path / "judge.toml").path
    with pytest.raises(gb.ModelError, match="openai/judge"):
        gb.load(path)


def test_a_column_is_given_by_name_and_its_absence_is_an_error(prompt):
    prompt.write_text("Does {output} agree with {reference}? Say YES or NO.")
    with gb.load(prompt, model=fussy) as scorer:
        assert scorer("q", "a", reference="rubbish", label=7, split="train").verdict == "fail"
        with pytest.raises(gb.CriterionError, match="reads reference"):
            scorer("q", "a")


def test_a_pair_is_given_as_a_tuple(prompt):
    prompt.write_text("A: {output_a}\nB: {output_b}\nWhich is better? Say A or B.")
    with gb.load(prompt, model=lambda p: "A" if "A: good" in p else "B") as scorer:
        assert [scorer("q", pair).value for pair in (("good", "bad"), ("bad", "good"))] == [1, 0]
        with pytest.raises(gb.InputError, match="judges pairs"):
            scorer("q", "good")


def test_an_unreadable_reply_has_no_value(prompt):
    with gb.load(prompt, model=lambda prompt: "Bananas.") as scorer:
        judgment = scorer("q", "a")
    assert (judgment.status, judgment.value) == ("error", None)
    assert judgment.feedback.startswith("Error.")


def test_callers_share_calls_and_caps_but_not_faults(prompt):
    started, queued = threading.Event(), threading.Event()
    together = threading.Barrier(3, timeout=20)

    def model(prompt):
        started.set()
        (queued if "first" in prompt else together).wait()
        return fussy(prompt)

    async def main(scorer):
        first = asyncio.ensure_future(scorer.acall("q", "first"))
        await asyncio.to_thread(started.wait)
        calls = [scorer.acall("q" if n else " ", f"rubbish {n}") for n in range(4)]
        later = asyncio.gather(*calls, return_exceptions=True)
        await asyncio.sleep(0)
        queued.set()
        await first
        return await later

    with gb.load(prompt, model=model, concurrency=4, max_calls=4) as scorer:
        fault, *judged = asyncio.run(main(scorer))
        assert isinstance(fault, gb.InputError)
        assert [judgment.verdict for judgment in judged] == ["fail"] * 3
        with pytest.raises(gb.SuspendedError):
            copy.deepcopy(scorer)("q", "one too many")


def test_threads_get_their_own_answers(prompt):
    outputs = [f"{'rubbish' if n % 3 else 'fine'} {n}" for n in range(60)]
    with gb.load(prompt, model=fussy) as scorer, ThreadPoolExecutor(8) as threads:
        values = list(threads.map(lambda output: scorer("q", output).value, outputs))
    assert values == [float(n % 3 == 0) for n in range(60)]


def test_cancelling_stops_the_spending(prompt):
    asked = []

    def slow(prompt):
        asked.append(prompt)
        time.sleep(0.02)
        return "YES"

    async def main(scorer):
        rows = [{"input": "q", "output": f"answer {n}"} for n in range(500)]
        task = asyncio.ensure_future(scorer.abatch(rows))
        while not asked:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return await scorer.acall("q", "later")

    with gb.load(prompt, model=slow, concurrency=1) as scorer:
        assert asyncio.run(main(scorer)).verdict == "pass"
    assert len(asked) < 250


def test_a_cache_keeps_replies_for_the_next_scorer(prompt, tmp_path):
    for most in (1, 0):
        with gb.load(prompt, model=fussy, cache=tmp_path / "cache", max_calls=most) as scorer:
            assert scorer("q", "a").verdict == "pass"


def test_a_scorer_can_be_sent_to_another_process(exported):
    with gb.load(exported.path) as scorer, pickle.loads(pickle.dumps(scorer)) as other:
        assert (other.name, other.hash) == (scorer.name, scorer.hash)
        assert other.batch(NEW_ROWS) == scorer.batch(NEW_ROWS)


@pytest.mark.filterwarnings("error:.*is not the ruler")
def test_a_stored_prompt_is_exported_and_loaded_as_the_same_ruler(project, tmp_path):
    unread = Criterion(rule=Prompt(text="Is {output} right for {input}? Say YES or NO."))
    exported = project.export(unread, output=tmp_path / "judge.toml")
    with gb.load(exported.path, model=fussy) as scorer:
        assert scorer._criterion.rule.answers is None


def together(scorer, *outputs):
    async def main():
        calls = (scorer.acall("q", output) for output in outputs)
        return await asyncio.gather(*calls, return_exceptions=True)

    return [getattr(outcome, "verdict", type(outcome)) for outcome in asyncio.run(main())]


@pytest.fixture
def gathering(monkeypatch):
    """Callers who start together share a batch, however slow the test machine is."""
    monkeypatch.setattr(counter, "_GATHERING_SECONDS", 0.1)


@pytest.mark.parametrize(
    ("fault", "raised"), [(ValueError, gb.SuspendedError), (Failure, gb.ModelError)]
)
def test_a_prompt_that_the_model_refuses_fails_only_its_own_caller(
    prompt, server, gathering, fault, raised
):
    def model(prompt):
        if "poison" in prompt:
            raise ValueError
        return "YES"

    server.answer = lambda prompt, body: Failure(400) if "poison" in prompt else "YES"
    with gb.load(prompt, model=model if fault is ValueError else "openai/judge") as scorer:
        outcomes = together(scorer, "poison 1", "poison 2", "a", "b")
    assert outcomes == [raised, raised, "pass", "pass"]


def test_a_cap_spares_the_callers_whose_replies_were_paid_for(prompt, gathering):
    with gb.load(prompt, model=fussy, max_calls=2) as scorer:
        assert together(scorer, *"abcde") == ["pass"] * 2 + [gb.SuspendedError] * 3


def test_an_outage_is_not_waited_out_once_for_each_caller(prompt, server, gathering):
    server.answer = lambda prompt, body: Failure(429, headers={"Retry-After": 3600})
    with gb.load(prompt, model="openai/judge") as scorer:
        attempts = Mock(wraps=counter.judge)
        with patch.object(counter, "judge", attempts):
            assert set(together(scorer, *"abcdefgh")) == {gb.SuspendedError}
    assert attempts.call_count == 3


def test_cancelling_stops_the_spending_in_a_shared_batch(prompt, gathering):
    asked = []

    def slow(prompt):
        asked.append(prompt)
        time.sleep(0.02)
        return "YES"

    async def main(scorer):
        rows = [{"input": "q", "output": f"answer {n}"} for n in range(200)]
        large, small = map(asyncio.ensure_future, (scorer.abatch(rows), scorer.acall("q", "a")))
        while not asked:
            await asyncio.sleep(0.01)
        large.cancel()
        return await small

    with gb.load(prompt, model=slow) as scorer:
        assert asyncio.run(main(scorer)).verdict == "pass"
    assert len(set(asked)) == len(asked) < 100


def test_rows_that_raise_anything_leave_the_scorer_working(prompt):
    async def main(scorer):
        with pytest.raises(gb.Halt):
            await asyncio.wait_for(scorer.abatch(map(halt, "a")), 10)
        return await asyncio.wait_for(scorer.acall("q", "a"), 10)

    def halt(row):
        raise gb.Halt

    with gb.load(prompt, model=fussy) as scorer:
        assert asyncio.run(main(scorer)).verdict == "pass"


def test_a_closed_scorer_says_so_and_gets_no_new_caps(prompt):
    started, closed = threading.Event(), threading.Event()

    def model(prompt):
        started.set()
        closed.wait(10)
        return "YES"

    scorer = gb.load(prompt, model=model, max_calls=1)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(scorer, "q", "a")
        waiting.add_done_callback(lambda _: closed.set())
        started.wait(10)
        scorer.close()
    for call in (waiting.result, lambda: scorer("q", "b")):
        with pytest.raises(gb.InputError, match="closed"):
            call()


def test_a_model_that_calls_its_own_scorer_is_told_so(prompt):
    class Recursive:
        async def __call__(self, prompt):
            return (await asyncio.wait_for(self.scorer.acall("q", "inner"), 5)).verdict

    model = Recursive()
    with gb.load(prompt, model=model) as model.scorer:  # noqa: SIM117
        with pytest.raises(gb.SuspendedError, match="its own model"):
            model.scorer("q", "outer")


def test_a_forked_process_that_exits_takes_no_reply_with_it(prompt):
    script = (
        "import os, sys, gaugeblock as gb\n"
        "judge = gb.load(sys.argv[1], model=lambda prompt: 'YES', max_calls=1)\n"
        "judge('q', 'a')\n"
        "os.wait() if os.fork() else sys.exit(judge('q', 'b').verdict != 'pass')\n"
        "print(judge('q', 'a').verdict)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, prompt], text=True) == "pass\n"


def test_an_export_reads_columns_by_the_names_that_its_project_learnt(project, prompt, tmp_path):
    def model(prompt):
        return '{"verdict": "pass"}' if "the moon" in prompt else '{"verdict": "fail"}'

    rows = [{"q": f"q{n}", "a": "a", "passage": "the moon", "good": n % 2} for n in range(4)]
    project.add(rows, columns={"input": "q", "output": "a", "context": "passage", "label": "good"})
    prompt.write_text("Be strict.")
    project.challenge(prompt, model=model)
    path = project.export(output=tmp_path / "judge.toml").path
    assert project.score(rows, model=model).rows[0].verdict == "pass"
    with gb.load(path, model=model) as scorer:
        assert scorer("q0", "a", passage="the moon").verdict == "pass"
        assert {judgment.verdict for judgment in scorer.batch(rows)} == {"pass"}
    with gb.load(path, model=model, columns={"context": "source", "database": ""}) as scorer:
        assert scorer("q0", "a", source="the moon", database="not a file").verdict == "pass"


def test_an_adapter_takes_any_column_and_knows_the_file_of_a_scorer(project, prompt, tmp_path):
    project.challenge(prompt, model=lambda prompt: "NO")
    path = tmp_path / "judge.toml"
    project.export(output=path)
    with gb.load(path, model=fussy) as scorer:
        ruler = Ruler(scorer)
        assert (ruler.path, ruler.name) == (path, f"judge-{scorer.hash[:8]}")
        assert ruler.judge("q", "a", {"self": 1, 2: 3}).verdict == "pass"


def test_a_file_to_write_that_is_given_as_the_criterion_points_to_the_option(exported, cli):
    code, printed = cli("export", "mine.toml")
    assert (code, "pass -o mine.toml" in printed) == (2, True)
