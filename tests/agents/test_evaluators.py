import pytest

from gaugeblock.agents import Evaluator, Snapshot
from gaugeblock.core.cases import Case
from gaugeblock.core.errors import CriterionError
from gaugeblock.rules import Criterion, Standard

DECLARED = {
    "bar": {"kind": "integer", "value": 2, "low": 1, "high": 9},
    "tries": {"kind": "integer", "value": 1, "low": 1, "high": 9},
}
CODE = {
    "check.py": "from lib import size\ndef check(output, parameters):\n"
    "    return None if output == '?' else size.of(output) >= parameters.bar or 'too short'",
    "lib/size.py": "def of(text): return len(text) * int(open('lib/unit.txt').read())",
    "lib/unit.txt": "1",
    "agent.py": "def solve(parameters): return parameters.tries",
}
PROMPT = "[rule]\nkind = 'prompt'\ntext = 'Is it good?'\n"


def judged(space, criterion, *outputs):
    cases = [Case("task", each if isinstance(each, tuple) else (each,)) for each in outputs]
    return criterion.judge(cases, range(len(cases)), space.run)


@pytest.mark.sandbox
def test_code_becomes_a_criterion_that_stands_alone(host):
    stored = Evaluator("check.py:check")(Snapshot.of(CODE, DECLARED)).to_toml()
    found = judged(host(), Criterion.from_toml(stored), "a", "ab", "?")
    assert [judgment.verdict for judgment in found] == ["fail", "pass", None]
    assert "too short" in found[0].fired[0].on


@pytest.mark.sandbox
def test_code_can_grade_or_prefer(host):
    snapshot, space = Snapshot.of({"g.py": "def grade(output): return len(output)"}), host()
    grades = judged(space, Evaluator("g.py", "graded", (0, 7))(snapshot), "", "abc", "x" * 9)
    assert [judgment.verdict for judgment in grades] == [0, 3, 7]
    [pair] = judged(space, Evaluator("g.py", "pairwise", (0, 7))(snapshot), ("a", "abc"))
    assert pair.verdict == "b"


@pytest.mark.sandbox
def test_an_evaluator_cannot_read_the_anchors(host, guarded):
    snapshot = Snapshot.of({"c.py": f"def check(output): return open({str(guarded[0])!r}).read()"})
    [found] = judged(host(), Evaluator("c.py")(snapshot), "x")
    assert found.status == "error"
    assert "PermissionError" in found.note


def test_only_what_it_uses_makes_it_another_ruler():
    read, parent = Evaluator("check.py"), Snapshot.of(CODE, DECLARED)
    assert read(parent.edited({"agent.py": "x = 1"}, {"tries": 2})).hash == read(parent).hash
    children = [parent.edited({"lib/unit.txt": "2"}), parent.edited(values={"bar": 3}), parent]
    assert len({read(child).hash for child in children}) == 3


def test_parameters_fill_a_file_as_values_or_as_words():
    files = {"r.toml": PROMPT + "samples = '${bar}'", "r.md": "Pass ${bar} lines. ${HOME}"}
    snapshot = Snapshot.of(files, DECLARED)
    assert Evaluator("r.toml", models=("m",))(snapshot).rule.samples == 2
    snapshot = snapshot.edited({"r.md": "Pass ${bar} lines."})
    rule = Evaluator("r.md", models=("m",), standard=Standard())(snapshot).rule
    assert (rule.text, rule.model) == ("Pass 2 lines.", "m")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("r.md", "Does {output} match {reference}?", "reads `reference`"),
        ("r.md", "Say {label}.", "no rule may see `label`"),
        ("r.toml", PROMPT + "[policy]\nuse = ['tests']", "changes the policy"),
        ("r.toml", PROMPT + "[tasks.where]\nslice = ['easy']", "changes the tasks"),
        ("r.toml", PROMPT + "model = 'openai/dear'", "not named with --model"),
        ("r.toml", PROMPT + "holds = 'pairwise'", "pairwise, not pass_fail"),
        ("r.toml", "[rule", "not a valid"),
        ("r.py", "x = 1", "defines no function"),
        ("r.md", " ", "empty"),
    ],
    ids=lambda value: value[-20:],
)
def test_an_edit_may_change_the_rule_alone(name, text, said):
    read = Evaluator(name, "pass_fail", models=("m",), standard=Standard())
    with pytest.raises(CriterionError, match=said):
        read(Snapshot.of({name: text}))


def test_the_first_standard_holds_whether_or_not_a_child_repeats_it():
    root = Snapshot.of({"r.toml": PROMPT + "[policy]\nuse = ['spec']\nfloors = {coverage = 0.9}"})
    first = Evaluator("r.toml", models=("m",))(root)
    read = Evaluator("r.toml", models=("m",), standard=Standard(**first.parts()))
    assert read(root) == read(root.edited({"r.toml": PROMPT})) == first
