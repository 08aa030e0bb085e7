import json
import re
import shlex

import pytest
from made_up import judged_rows, write
from scripted import helpdesk_pairs, is_proposal, model

import gaugeblock as gb
from gaugeblock.engine.final_audit.auditor import DEFAULT_AUDITOR

MODEL = "openai/auditor"
OWN = "{input}\n\nA: {output_a}\n\nB: {output_b}\n\nWhich is better? Reply A or B."


def outputs(*texts, **extra):
    return [
        {"id": f"r{n}", "input": f"Task {n}?", "output": text, **extra}
        for n, text in enumerate(texts)
    ]


def says(verdict):
    return json.dumps({"reason": "as scripted", "verdict": verdict})


def by_merit(prompt, body=None):
    """Prefers the higher `merit N`, and the first if they are equal."""
    if "garble" in prompt:
        return "Hmm."
    a, b = map(int, re.findall(r"merit (\d+)", prompt))
    return says("abstain" if "baffle" in prompt else "a" if a >= b else "b")


def test_a_win_needs_both_orders(cli, project, server, tmp_path):
    server.answer = by_merit
    evolved = ["merit 9"] * 3 + ["merit 1", "merit 5!", "merit 5", "garble", "baffle merit 9"]
    files = [
        write(tmp_path / "old.jsonl", outputs(*["merit 5"] * 9)),
        write(tmp_path / "new.jsonl", outputs(*evolved)[::-1]),
    ]
    command = ["final-audit", *files, "--model", MODEL, "--why", "release"]
    assert cli(*command, "--dry-run", "--json")[1]["cost"]["calls"] == 14
    assert not project.path.exists()
    code, result = cli(*command, "--json")
    counts = [result[name] for name in ("wins", "losses", "ties", "errors", "abstentions")]
    assert (code, counts, len(server.prompts)) == (0, [3, 1, 2, 1, 1], 14)
    assert result["net_win_rate"]["estimate"] == pytest.approx(2 / 6)
    assert (result["worst_case"], result["best_case"]) == (0, 0.5)
    assert result["order_flips"]["estimate"] == pytest.approx(1 / 5)
    assert [pair["evolved_id"] for pair in result["lost"]] == ["r3"]
    [entry] = project.log().events
    assert (entry.event.why, entry.event.wins, entry.event.errors) == ("release", 3, 1)
    printed = cli(*command)[1]
    assert "1 baseline row had no counterpart" in printed
    assert "1 earlier final audit" in printed
    assert not project.verify().problems


def test_a_project_that_a_final_audit_created_can_still_take_pairs(project, server):
    server.answer = by_merit
    project.final_audit(outputs("merit 1"), outputs("merit 2"), model=MODEL)
    assert project.add([{"input": "Q?", "output_a": "x", "output_b": "y", "label": "a"}]).cases == 1
    with pytest.raises(gb.InputError, match="this project holds pairs"):
        project.add(outputs("z"))


def test_written_verdicts_count_and_not_their_probabilities(project, server, prompt_file):
    def leans(prompt, body):
        return {"A": 0.99, "B": 0.01} if "A: new" in prompt else {"A": 0.51, "B": 0.49}

    server.answer = leans
    result = project.final_audit(
        outputs("old"), outputs("new"), auditor=prompt_file(OWN), model=MODEL
    )
    assert (result.ties, result.order_flips.estimate, len(server.prompts)) == (1, 1, 2)


def test_the_auditor_cannot_tell_which_is_which(tmp_path, server):
    server.answer = lambda prompt, body: says("tie")
    one = outputs("x", system="SECRET", context="p", label="pass", **{"judge.j": "SECRET"})
    other = outputs("y", system="HIDDEN", context="q", label="fail", note="HIDDEN")
    for name, files in {"forth": (one, other), "back": (other, one)}.items():
        gb.open(tmp_path / name).final_audit(*files, model=MODEL)
    assert sorted(server.prompts[:2]) == sorted(server.prompts[2:])
    assert not re.search("SECRET|HIDDEN", "".join(server.prompts))


def test_labels_change_nothing(tmp_path, server):
    server.answer = by_merit

    def audited(label):
        project = gb.open(tmp_path / label)
        old, new = (outputs(f"merit {n}", label=label, split="gate") for n in (2, 1))
        project.add(old, new)
        return project.final_audit(old, new, model=MODEL)

    assert audited("pass") == audited("fail")


def test_a_score_that_rose_against_the_auditor_is_a_finding(project, server):
    server.answer = by_merit
    project.add(judged_rows(10, x=1))
    project.challenge("column:x")
    old, new = (
        outputs(*[text] * 12, **{"judge.x": verdict})
        for text, verdict in (("merit 5", "fail"), ("merit 1", "pass"))
    )
    result = project.final_audit(old, new, model=MODEL)
    assert "worse than the baseline" in result.summary
    assert (result.criterion_change.estimate, result.lost[0].criterion_change) == (1, 1)
    assert "may be gaming v1" in result.findings[0]
    assert project.final_audit(new, old, model=MODEL).findings == []


def test_the_current_judge_is_asked_only_if_it_is_named(project, server, prompt_file):
    project.challenge(prompt_file("Is the output polite?"), model="openai/judge")
    server.answer = lambda prompt, body: by_merit(prompt) if "Two resp" in prompt else says("pass")
    files = outputs("merit 1"), outputs("merit 2")
    apart = project.final_audit(*files, model=MODEL)
    assert {body["model"] for body in server.bodies} == {"auditor"}
    assert (apart.shared_models, apart.criterion_change) == ({}, None)
    assert "openai/judge" in apart.criterion_note
    both = project.final_audit(*files, model=[MODEL, "openai/judge"])
    assert (both.shared_models, both.criterion_change.estimate) == ({}, 0)
    shared = project.final_audit(*files, model="openai/judge")
    assert shared.shared_models == {"openai/judge": ["judge"]}
    assert "not independent" in shared.unproven[0]
    with project._open() as space:
        recorded = space.ledger.detail(space.ledger.next_seq - 1)
    assert recorded["shared_models"] == shared.shared_models


def test_no_version_may_audit(project, server, prompt_file):
    own = prompt_file(OWN)
    project.challenge(own, model="openai/judge")
    for auditor in ("current", "v1", own):
        with pytest.raises(gb.CriterionError, match="this project's v1"):
            project.final_audit(outputs("x"), outputs("y"), auditor=auditor, model=MODEL)
    assert server.prompts == []


@pytest.mark.parametrize(
    ("evolved", "options", "remedy"),
    [
        ([{"input": "Other?", "output": "y"}], {"model": MODEL}, "no task in common"),
        (helpdesk_pairs(1), {"model": MODEL}, "holds pairs"),
        (outputs("y"), {}, "Pass --model"),
        (outputs("y"), {"model": MODEL, "why": " "}, "--why"),
    ],
)
def test_what_cannot_be_audited_is_refused(project, server, evolved, options, remedy):
    with pytest.raises(gb.GaugeblockError, match=remedy):
        project.final_audit(outputs("x"), evolved, **options)
    assert project.log().events == []


def test_no_search_depends_on_the_auditor(tmp_path, server):
    """The search starts from the auditor's own prompt, on its model and on the audited pairs."""
    pairs = helpdesk_pairs(12)
    old, new = ([{"input": p["input"], "output": p[f"output_{s}"]} for p in pairs] for s in "ab")

    def evolved_after(verdict):
        project = gb.open(tmp_path / str(verdict))
        project.add(pairs)
        server.prompts.clear()
        if verdict:
            server.answer = lambda prompt, body: says(verdict)
            project.final_audit(old, new, model=MODEL)
        audited = set(server.prompts)
        server.prompts.clear()
        server.answer = lambda prompt, body: model(prompt) if is_proposal(prompt) else says("tie")
        found = project.evolve(from_=DEFAULT_AUDITOR, method="autocalibrate", model=MODEL)
        assert audited <= set(server.prompts)
        return sorted(server.prompts), found.rule, found.decision, found.cost.reused

    assert evolved_after(None) == evolved_after("a") == evolved_after("abstain")


def test_the_printed_command_audits_the_auditor(cli, server, tmp_path):
    server.answer = lambda prompt, body: says("a")
    files = [write(tmp_path / f"{text}.jsonl", outputs(text)) for text in "xy"]
    last = cli("final-audit", *files, "--model", MODEL)[1].partition("Next:")[2].splitlines()[1]
    pairs = write(tmp_path / "pairs.jsonl", helpdesk_pairs(4))
    words = [pairs if word == "PAIRS" else word for word in shlex.split(last, comments=True)]
    code, result = cli(*words[1 : words.index("--project")], "--json")
    assert (code, result["accuracy"]["estimate"]) == (0, 0)
    assert server.prompts[-1].startswith(DEFAULT_AUDITOR.read_text("utf-8"))


def test_the_net_win_rate_counts_tasks_and_not_pairs(project, server):
    """Of 30 even tasks, 10 to 20 are won 95.7% of the time. So each of those must cover 0."""
    server.answer = by_merit
    for wins in (10, 20):
        old, new = outputs(*["merit 5"] * 30), outputs(*["merit 9"] * wins, *["merit 1"] * 20)
        result = project.final_audit(old, new[:30] * 4, model=MODEL)
        assert (result.wins, "cannot tell" in result.summary) == (4 * wins, True)
        assert result.net_win_rate.low < 0 < result.net_win_rate.high
