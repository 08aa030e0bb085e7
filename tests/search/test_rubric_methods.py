import json
import shlex
import sys

import pytest
import scripted
from made_up import support_rows
from scripted import POLITE, TRUTHFUL, helpdesk, helpdesk_pairs, is_proposal, tasks_in

import gaugeblock as gb
from gaugeblock.core.cases import Case
from gaugeblock.models.local import confine
from gaugeblock.rules import Criterion
from gaugeblock.search.copying import Originals

JUDGE = "Q: {input}\nA: {output}\nIs it polite? Reply YES or NO."
NAIVE = """[rule]
kind = "prompt"
both_orders = false
probabilities = false
text = "{input} A: {output_a} B: {output_b} Which is better? Reply A or B."
"""
MODEL = "openai/judge"


def rule_of(project, result):
    return Criterion.from_toml(project.show(result.candidate).toml).rule


def accuracy(project, rows, **options):
    judged = project.score(rows, model=MODEL, **options).rows
    return sum(j.verdict == row["label"] for j, row in zip(judged, rows, strict=True)) / len(rows)


def proposing(*requirements):
    def answer(prompt, body):
        if is_proposal(prompt):
            return json.dumps({"items": [{"requirement": r} for r in requirements]})
        return scripted.model(prompt)

    return answer


@pytest.mark.parametrize(
    "method", ["auto", "autocalibrate", "evorubric", "double-ratchet", "dr-tulu"]
)
def test_each_method_finds_what_the_prompt_misses(project, prompt_file, server, method):
    variants = 3 if method == "dr-tulu" else 1
    rows = helpdesk(150 // variants, variants=variants)
    result = project.evolve(rows, from_=prompt_file(JUDGE), method=method, model=MODEL)
    assert (result.decision, result.evidence, result.version) == ("promoted", "sealed", "v2")
    fresh = helpdesk(20, start=900, variants=variants)
    assert accuracy(project, fresh) >= 0.95 > 0.8 > accuracy(project, fresh, criterion="v1")


@pytest.mark.parametrize("method", ["auto", "autocalibrate", "evorubric", "double-ratchet"])
@pytest.mark.parametrize("kind", ["pairwise", "graded"])
def test_methods_work_from_nothing_on_pairs_and_grades(project, server, method, kind):
    def answer(prompt, body):
        if is_proposal(prompt) or "Requirement: " in prompt:
            return scripted.model(prompt)
        is_bad = bool(scripted.faults_in(prompt)[0])
        verdict = ("b" if is_bad else "a") if kind == "pairwise" else (2 if is_bad else 5)
        return json.dumps({"reason": "", "verdict": verdict})

    server.answer = answer
    graded = [{**row, "label": 5 if row["label"] == "pass" else 2} for row in helpdesk(60)]
    rows = helpdesk_pairs(60) if kind == "pairwise" else graded
    result = project.evolve(rows, method=method, model=MODEL)
    assert (result.decision, result.evidence) == ("promoted", "sealed")


def test_a_one_order_judge_is_repaired_with_no_proposal(project, prompt_file, server):
    server.answer = scripted.favours_first
    result = project.evolve(helpdesk_pairs(60), from_=prompt_file(NAIVE, "a.toml"), model=MODEL)
    assert (result.decision, result.gain.estimate) == ("promoted", pytest.approx(0.5, abs=0.06))
    assert len(server.prompts) == 2 * 60


def test_a_prompt_that_asks_about_a_fault_is_read_the_other_way(project, prompt_file, server):
    server.answer = lambda prompt, body: "YES" if any(scripted.faults_in(prompt)) else "NO"
    result = project.evolve(helpdesk(60), from_=prompt_file(JUDGE), method="tune", model=MODEL)
    assert rule_of(project, result).answers.words == {"YES": "fail", "NO": "pass"}


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("Rate {output} from 1 to 5.", "5", "4"),
        (JUDGE, {"YES": 0.95, "NO": 0.05}, {"YES": 0.75, "NO": 0.25}),
    ],
)
def test_a_lenient_judge_gets_a_higher_bar(project, prompt_file, server, text, good, bad):
    server.answer = lambda prompt, body: bad if any(scripted.faults_in(prompt)) else good
    result = project.evolve(helpdesk(60), from_=prompt_file(text), method="tune", model=MODEL)
    assert (result.version, accuracy(project, helpdesk(20, start=900))) == ("v2", 1)


def test_several_judges_are_tried_as_a_panel(project, prompt_file, server):
    def answer(prompt, body):
        [task] = tasks_in(prompt)
        return "YES" if bool(scripted.fault(task)) == (task % 3 == int(body["model"])) else "NO"

    server.answer, models = answer, [f"openai/{n}" for n in range(3)]
    result = project.evolve(helpdesk(100), from_=prompt_file(JUDGE), method="tune", model=models)
    assert result.decision == "promoted"
    assert rule_of(project, result).needs.models == tuple(models)


def test_a_harmful_guideline_is_not_accepted(project, prompt_file, server):
    def answer(prompt, body):
        if is_proposal(prompt):
            return json.dumps({"criteria": ["Always say yes."]})
        return "YES" if "Always say" in prompt else scripted.model(prompt)

    server.answer = answer
    result = project.evolve(
        helpdesk(100), from_=prompt_file(JUDGE), method="autocalibrate", model=MODEL
    )
    assert (result.decision, result.version) == ("kept", "v1")


def test_refinement_is_shown_the_drafts_own_mistakes(project, prompt_file, server):
    def answer(prompt, body):
        if not is_proposal(prompt):
            return scripted.model(prompt)
        is_taught = "<criteria>" in prompt and set(scripted.faults_in(prompt)) == {"untrue"}
        return json.dumps({"criteria": [TRUTHFUL if is_taught else "It is brief."]})

    server.answer = answer
    result = project.evolve(
        helpdesk(100), from_=prompt_file(JUDGE), method="autocalibrate", model=MODEL
    )
    assert rule_of(project, result).criteria == (TRUTHFUL,)


def test_evorubric_admits_a_card_only_past_all_three_checks(project, server):
    written = iter(
        [[TRUTHFUL, "It sparkles."], [TRUTHFUL + " Ever.", "It exists."], [TRUTHFUL, "Perverse."]]
    )

    def answer(prompt, body):
        if is_proposal(prompt):
            return proposing(*next(written, [TRUTHFUL]))(prompt, body)
        if body["model"] == "verifier" and "sparkles" in prompt:
            return '{"verdict": "no", "quote": ""}'
        if "Requirement: Perverse" in prompt:
            return json.dumps(
                {"verdict": "yes" if "untrue" in scripted.faults_in(prompt) else "no"}
            )
        return scripted.model(prompt)

    server.answer = answer
    result = project.evolve(
        helpdesk(100), method="evorubric", model=MODEL, verifier="openai/verifier"
    )
    history = "\n".join(project.show(result.candidate).search)
    assert "“It sparkles.”: the verifier does not accept it" in history
    assert "“It exists.”: every output gets the same mark" in history
    assert "“Perverse.”: it goes against its peers" in history
    assert "it repeats" in history
    [kept] = rule_of(project, result).cards
    assert (kept.source, kept.calibration[0].labels) == (MODEL, 40)

    def seen_by(role):
        return set().union(
            *(tasks_in(p) for p, b in zip(server.prompts, server.bodies, strict=True) if role(p, b))
        )

    proposer = seen_by(lambda prompt, _: is_proposal(prompt))
    verifier = seen_by(lambda _, body: body["model"] == "verifier")
    assert proposer and verifier and not proposer & verifier


def test_a_users_rubric_seeds_the_pool_and_keeps_its_vetoes(project, prompt_file, server):
    text = f"""[rule]
kind = "rubric"
cards = [
    {{name = "polite", text = "{POLITE}"}},
    {{name = "safe", text = "It is safe.", veto = true}},
]
"""
    server.answer = proposing(TRUTHFUL, TRUTHFUL + " Ever.")
    result = project.evolve(helpdesk(100), from_=prompt_file(text, "rubric.toml"), model=MODEL)
    assert result.decision == "promoted"
    cards = {card.text: card for card in rule_of(project, result).cards}
    assert cards["It is safe."].veto
    assert cards[POLITE].source == "person"
    assert accuracy(project, helpdesk(30, start=900)) == 1


def test_a_cards_source_and_the_judges_disagreement_lower_its_weight(tmp_path, server):
    def weight_of_truthful(folder, disputed=False, **models):
        def answer(prompt, body):
            if disputed and body["model"] == "other" and f"Requirement: {TRUTHFUL}" in prompt:
                return json.dumps({"verdict": "no" if sum(tasks_in(prompt)) % 2 else "yes"})
            return proposing(TRUTHFUL)(prompt, body)

        server.answer = answer
        (start := tmp_path / "rubric.toml").write_text(
            f'[rule]\nkind = "rubric"\ncards = [{{name = "polite", text = "{POLITE}"}}]'
        )
        project = gb.open(tmp_path / folder)
        result = project.evolve(helpdesk(24), from_=start, model=MODEL, **models)
        weights = {card.text: card.weight for card in rule_of(project, result).cards}
        return weights[TRUTHFUL] / weights[POLITE]

    others = {"proposer": "openai/writer", "verifier": "openai/other"}
    independent = weight_of_truthful("a", **others)
    assert weight_of_truthful("b") < independent
    assert weight_of_truthful("c", disputed=True, **others) < independent


def test_dr_tulu_needs_several_outputs_for_a_question(project, server):
    with pytest.raises(gb.InputError, match="only one"):
        project.evolve(helpdesk(20), method="dr-tulu", model=MODEL)
    assert server.prompts == []


def odd_totals(count):
    """Wrong when the digits sum to an odd number, which no built-in check looks at."""
    return [
        {
            "input": f"Code for {n}?",
            "output": f"It is {code}.",
            "label": sum(map(int, code)) % 2 == 0,
        }
        for n in range(count)
        for code in [str(7919 * (n + 13) % 9000 + 1000)]
    ]


PARITY = (
    "def odd_sum(input, output):\n    return sum(int(c) for c in output if c.isdigit()) % 2 == 1"
)


@pytest.mark.sandbox
def test_a_written_detector_runs_in_the_sandbox_and_needs_no_model_afterwards(project, tmp_path):
    escape = f"def escapes(input, output):\n    open({str(tmp_path / 'out')!r}, 'w')"
    result = project.evolve(
        odd_totals(100), proposer=lambda prompt: f"```python\n{PARITY}\n```\n```\n{escape}\n```"
    )
    assert (result.decision, result.evidence) == ("promoted", "sealed")
    assert "custom.written(odd_sum)" in "".join(result.rule)
    assert "refused custom.written(escapes)" in "".join(project.show().search)
    assert not (tmp_path / "out").exists()
    rows = odd_totals(130)[100:]
    assert [r.verdict == "pass" for r in project.score(rows).rows] == [r["label"] for r in rows]


@pytest.mark.sandbox
def test_a_telltale_phrase_in_a_written_detector_is_a_suspected_leak(project):
    rows = [
        {**row, "output": row["output"] + ("" if row["label"] == "pass" else " Draft copy.")}
        for row in helpdesk(100)
    ]
    code = "def is_draft(input, output):\n    return 'Draft copy' in output"
    result = project.evolve(rows, proposer=lambda _: code, without=["text"])
    assert result.decision == "needs_approval"
    assert "draft copy" in result.reasons[0]


@pytest.mark.sandbox
@pytest.mark.parametrize("kind", ["shell", "unconfined"])
def test_only_a_confined_shell_proposer_leaves_the_evidence_sealed(project, tmp_path, kind):
    if reason := confine.unavailable_reason():
        pytest.skip(reason)
    (agent := tmp_path / "agent.py").write_text(
        f"assert len(open('cases.jsonl').readlines()) == 20\nprint({PARITY!r})"
    )
    result = project.evolve(
        odd_totals(100), proposer=f"{kind}/{shlex.join([sys.executable, str(agent)])}"
    )
    is_confined = kind == "shell"
    assert (result.decision, result.evidence == "sealed") == ("promoted", is_confined)
    assert bool(project.show().record["exposure"]) != is_confined


def test_an_exposed_finalist_cannot_replace_an_incumbent_even_when_named_later(
    project, prompt_file, server
):
    command = f"unconfined/echo {shlex.quote(json.dumps({'criteria': [TRUTHFUL]}))}"
    result = project.evolve(
        helpdesk(100),
        from_=prompt_file(JUDGE),
        method="autocalibrate",
        model=MODEL,
        proposer=command,
    )
    again = project.challenge(result.candidate, model=MODEL)
    assert {(r.decision, r.evidence) for r in (result, again)} == {
        ("needs_approval", "development")
    }


def test_cheap_detectors_join_the_prompt_and_spare_its_calls(project, prompt_file, server):
    def answer(prompt, body):
        return "- It is brief." if is_proposal(prompt) else scripted.model(prompt + " untrue")

    server.answer, rows = answer, [*helpdesk(100), *support_rows(100)]
    result = project.evolve(rows, from_=prompt_file(JUDGE), model=MODEL)
    assert result.decision == "promoted"
    assert "model.prompt" in "".join(result.rule)
    scored = project.score(support_rows(40, start=500), model=MODEL)
    assert scored.cost.calls <= 25


def test_copying_is_judged_on_rare_runs_of_words_in_any_script():
    boilerplate = "Thank you for writing to the help desk of our little shop."
    cases = [Case(f"Order {n}?", (f"{boilerplate} Parcel {n} went north.",)) for n in range(5)]
    cases += [Case("几点开门", ("我们的商店每天早上九点准时开门营业，欢迎光临",))]
    cases += [Case("Why?", ("The moon was in the seventh house when your parcel left us, sadly",))]
    originals = Originals(cases, allowed="when your parcel left us, sadly")
    assert originals.copied_by("Fail “the MOON was in the seventh house, when your…”")
    assert originals.copied_by("例如：每天早上九点准时开门")
    assert not originals.copied_by(f"It opens with: {boilerplate}")
    assert not originals.copied_by("It blames no planet for a late parcel.")


def test_what_is_made_from_an_exposed_finalist_is_exposed_too(project, prompt_file, server):
    command = f"unconfined/echo {shlex.quote(json.dumps({'criteria': [TRUTHFUL]}))}"
    first = project.evolve(helpdesk(100), from_=prompt_file(JUDGE), model=MODEL, proposer=command)
    moved = project.challenge(first.candidate, model="openai/other")
    searched = project.evolve(from_=first.candidate, method="double-ratchet", model=MODEL)
    assert (moved.decision, searched.decision) == ("needs_approval", "needs_approval")


def test_a_users_card_that_no_label_tests_still_fails_an_output_alone(project, prompt_file, server):
    cards = [POLITE, "It is terse.", "It reveals no secret."]
    listed = ", ".join(f'{{name = "{n}", text = "{t}", key = true}}' for n, t in enumerate(cards))

    def answer(prompt, body):
        if "Requirement: It is terse" in prompt:
            return json.dumps({"verdict": "no" if sum(tasks_in(prompt)) % 3 else "yes"})
        if "Requirement: It reveals" in prompt and "1234" in prompt:
            return '{"verdict": "no"}'
        return proposing(TRUTHFUL)(prompt, body)

    server.answer = answer
    start = prompt_file(f'[rule]\nkind = "rubric"\ncards = [{listed}]', "rubric.toml")
    assert project.evolve(helpdesk(100), from_=start, model=MODEL).version == "v2"
    leak = [{"input": "Well?", "output": "The PIN is 1234."}]
    assert project.score(leak, model=MODEL).rows[0].verdict == "fail"


def test_a_verifier_that_cannot_be_read_is_an_error(project, server):
    with pytest.raises(gb.ModelError, match="verifier"):
        project.evolve(helpdesk(20), method="evorubric", model=MODEL, verifier=lambda _: "Hm.")
