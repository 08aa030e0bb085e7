"""SkillCoach under scripted models, on trajectories whose faults are known by construction."""

import re

import pytest

from benchmarks.trajectories import trajectories
from gaugeblock.core.errors import InputError, ModelError
from gaugeblock.rules import Card, Criterion, Rubric

UNCHECKED = ("unchecked result",)
CALLS = "It calls something."
CHECKS = "It mentions “checked”."
GOOD = {"change": "add reflection", "text": CHECKS}
IDLE = {"change": "reword calls", "text": "It calls anything."}
PROMPTS = {}
"""By role. A model's name covers what it closes over, so its log is kept apart."""


def mark(prompt):
    """A card is met where the trajectory has the words that it quotes, unless it says “never”."""
    output = re.search(r"<output>\n(.*)\n</output>", prompt, re.S)[1]
    card = re.search(r"Requirement: (.*)", prompt)[1]
    wanted = re.search("“(.*)”", card)
    is_met = not wanted or bool(re.search(wanted[1], output)) != ("never" in card)
    quote = "words from nowhere" if "unseen" in card else output[:12]
    return {"verdict": "yes" if is_met else "no", "quote": quote if is_met else ""}


def judge(prompt):
    PROMPTS["judge"].append(prompt)
    return mark(prompt)


def verifier(prompt):
    PROMPTS["verifier"].append(prompt)
    return mark(prompt)


def author(*patches):
    def propose(prompt):
        PROMPTS["proposer"].append(prompt)
        if "<rubric>" not in prompt:
            return {"criteria": [f"It minds {re.search(r'as to (.*?)[.]', prompt)[1]}."]}
        asked = sum("<rubric>" in earlier for earlier in PROMPTS["proposer"])
        return patches[min(asked, len(patches)) - 1]

    return propose


@pytest.fixture(autouse=True)
def fresh_logs():
    PROMPTS.update(judge=[], verifier=[], proposer=[])


def rubric(*cards, **settings):
    return Criterion(rule=Rubric(cards=(Card(name="calls", text=CALLS), *cards), **settings))


def evolve(project, *patches, rows=None, **options):
    models = {"model": judge, "verifier": verifier, "proposer": author(*patches)}
    rows = rows or trajectories(16, faults=UNCHECKED)
    return project.evolve(rows, method="skillcoach", **models | options)


def history(project, *patches, **options):
    result = evolve(project, *patches, **{"from_": rubric()} | options)
    return project.show(result.candidate).search


def finalist(project, result):
    return Criterion.from_toml(project.show(result.candidate).toml).rule


def tasks_seen_by(role):
    return {int(n) for prompt in PROMPTS[role] for n in re.findall(r'"id": (\d+)', prompt)}


def test_a_good_patch_is_accepted_and_promoted(project):
    result = evolve(project, GOOD, rows=trajectories(60), from_=rubric(), use=["skills", "order"])
    assert (result.decision, result.evidence, result.version) == ("promoted", "sealed", "v2")
    rule, unseen = finalist(project, result), trajectories(16, start=2000)
    assert [(c.dimension, c.source.partition("/")[0], c.key) for c in rule.cards] == [
        ("following", "person", False),
        ("selection", "skillcoach", True),
        ("composition", "skillcoach", True),
        ("reflection", "python", False),
    ]
    assert list(rule.dimensions.values()) == [0.4, 0.3, 0.2, 0.1]
    assert rule.cards[-1].calibration[0].discrimination > 0.5
    judged = project.score(unseen, model=judge).rows
    assert [row.verdict for row in judged] == [row["label"] for row in unseen]


def test_each_role_sees_only_its_own_trajectories(project):
    tiers = ["dev"] * 30 + ["gate"] * 10
    rows = trajectories(40, faults=UNCHECKED)
    evolve(project, IDLE, GOOD, rows=[r | {"split": t} for r, t in zip(rows, tiers, strict=True)])
    shown, held, sealed = tasks_seen_by("proposer"), tasks_seen_by("verifier"), range(1030, 1040)
    assert len(shown) > 10 and len(held) == 15 and shown.isdisjoint(held)
    assert (shown | held).isdisjoint(sealed) and tasks_seen_by("judge").issuperset(sealed)
    assert max(prompt.count("<output>") for prompt in PROMPTS["proposer"]) == 10
    assert not any(re.search("quality|rejected", prompt) for prompt in PROMPTS["proposer"])


KEY = Card(name="polite", text="It is polite.", key=True)
NO_ERROR = Card(name="clean", text="It never shows “error”.", dimension="reflection")
TOUCHES_KEY = "it touches the key card polite"


@pytest.mark.parametrize(
    ("patch", "start", "reason"),
    [
        (
            {"change": "add reflection", "text": "It has “checked”, unseen."},
            rubric(),
            "it claims more credit without evidence",
        ),
        ({"change": "remove polite"}, rubric(KEY), TOUCHES_KEY),
        ({"change": "reword polite", "text": CHECKS}, rubric(KEY), TOUCHES_KEY),
        ({"change": "add style", "text": CHECKS}, rubric(), "it adds the dimension style"),
        ({"change": "remove clean"}, rubric(NO_ERROR), "it empties the dimension reflection"),
        (
            {"change": "add following", "text": "It mentions “checked”."},
            rubric(NO_ERROR),
            "quality changes by -0.010, and must rise by more than 0.02",
        ),
        (IDLE, rubric(), "nothing material changes; quality changes by +0.000"),
        ({"change": "remove nothing"}, rubric(), "the author wrote nothing usable"),
    ],
)
def test_a_patch_is_rejected_for_what_it_breaks(project, patch, start, reason):
    lines = history(project, patch, IDLE, from_=start)
    assert lines[1].startswith("rejected") and lines[1].partition(": ")[2].startswith(reason)
    assert lines[-1] == "the finalist is version 0"


def test_better_agreement_does_not_excuse_credit_for_a_distractor(project):
    rows = trajectories(24, faults=("distractor tool", "unchecked result"))
    diluting = {"change": "add selection", "text": CHECKS}
    lines = history(project, diluting, GOOD, rows=rows, use=["skills"])
    assert lines[1].endswith(": it gives more credit for using a distractor")
    assert lines[2].startswith("version 1")


def test_better_agreement_does_not_excuse_passing_a_failure(project):
    rows = trajectories(32, faults=("unchecked result",) * 3 + ("skipped step",))
    harsh = Criterion(rule=Rubric(cards=(Card(name="harsh", text="It says “please”."),)))
    lines = history(project, {"change": "reword harsh", "text": CHECKS}, rows=rows, from_=harsh)
    assert lines[1].endswith(": it passes more failed trajectories")


def test_the_admission_judge_decides(project):
    lines = history(project, GOOD, verifier=lambda prompt: {"verdict": "no", "quote": ""})
    assert lines[-1] == "the finalist is version 0"


def test_it_stops_after_three_rejections_in_a_row(project):
    lines = history(project, IDLE, GOOD, IDLE)
    assert [line[:3] for line in lines[1:-1]] == ["rej", "ver", "rej", "rej", "rej"]


def test_it_stops_after_six_rounds(project):
    rows = trajectories(32, faults=("unchecked result", "distractor tool"))
    focused = {"change": "add following", "text": "It never calls “weather|translate|horoscope”."}
    lines = history(project, IDLE, IDLE, GOOD, IDLE, IDLE, focused, rows=rows)
    assert [line[:3] for line in lines[1:-1]] == ["rej", "rej", "ver", "rej", "rej", "ver"]
    assert lines[-1] == "the finalist is version 2"


def test_a_gain_in_coverage_is_accepted_but_agreement_picks_the_finalist(project):
    rows = [row | {"split": "dev"} for row in trajectories(64, faults=UNCHECKED)]
    unquoted = Card(name="unquoted", text="It is fine, unseen.")
    start = Criterion(rule=Rubric(cards=(Card(name="checks", text=CHECKS), unquoted)))
    # It fails one sound trajectory of those that are held back.
    fussy = {"change": "reword unquoted", "text": "It never says “1000”."}
    lines = history(project, fussy, rows=rows, from_=start)
    assert lines[1].startswith("version 1") and "agreement 0.969, coverage 1.00" in lines[1]
    assert lines[-1] == "the finalist is version 0"


@pytest.mark.parametrize(
    ("use", "prose", "detected", "drafted"),
    [([], False, 0, 4), (["skills", "order", "steps"], False, 2, 1), (["skills"], True, 0, 4)],
)
def test_the_author_drafts_what_the_columns_leave_open(project, use, prose, detected, drafted):
    rows = [row | {"steps": "Look, then act."} for row in trajectories(16, faults=UNCHECKED)]
    if prose:
        rows = [row | {"output": row["output"][-1]["content"]} for row in rows]
    cards = finalist(project, evolve(project, "No.", rows=rows, use=use)).cards
    assert len({card.dimension for card in cards}) == len(cards) == 4
    assert sum(bool(card.detector) for card in cards) == detected
    assert sum(not card.key for card in cards) == drafted


def test_a_users_own_dimensions_stay(project):
    card = Card(name="calls", text=CALLS, dimension="care")
    start = Criterion(rule=Rubric(cards=(card,), dimensions={"care": 2.0, "thrift": 1.0}))
    result = evolve(project, {"change": "add thrift", "text": CHECKS}, from_=start, use=["skills"])
    rule = finalist(project, result)
    assert rule.dimensions == {"care": 2, "thrift": 1} and len(rule.cards) == 2


def test_the_calls_stay_within_the_dry_run(project):
    wordy = [{"change": "add following", "text": f"It has virtue {n}."} for n in range(4)]
    patches, rows = [*wordy[:2], GOOD, *wordy[2:]], trajectories(40, faults=UNCHECKED)
    estimate = evolve(project, *patches, rows=rows, dry_run=True)
    assert not any(PROMPTS.values())
    evolve(project, *patches, rows=rows)
    assert estimate.cost.calls / 3 < sum(map(len, PROMPTS.values())) <= estimate.cost.calls


@pytest.mark.parametrize("kind", ["graded", "pairwise"])
def test_it_learns_from_grades_and_pairs(project, kind):
    rows = trajectories(24, faults=UNCHECKED)
    if kind == "graded":
        rows = [row | {"label": 5 if row["label"] == "pass" else 2} for row in rows]
    else:
        rows = [
            {"input": a["input"], "output_a": a["output"], "output_b": b["output"]}
            | {"label": "a" if a["label"] == "pass" else "b"}
            for a, b in zip(rows, reversed(rows), strict=True)
        ]
    result = evolve(project, GOOD, rows=rows)
    judged = project.score(rows, criterion=result.candidate, model=judge).rows
    assert [row.verdict for row in judged] == [row["label"] for row in rows]


def test_an_author_that_writes_nothing_is_an_error(project):
    with pytest.raises(ModelError, match="Every proposal"):
        evolve(project, proposer=lambda prompt: "No.")


def test_one_task_leaves_nothing_to_replay_on(project):
    with pytest.raises(InputError, match="only one development task"):
        evolve(project, GOOD, rows=[row | {"task": "one"} for row in trajectories(4)])
