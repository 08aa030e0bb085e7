"""Properties of the parsers that we wrote."""

import tomllib
from contextlib import suppress

import msgspec
import pytest
import tomli_w
from fuzzing import QUICK, TEXT, damaged, spliced, unexecuted
from hypothesis import assume, given
from hypothesis import strategies as st

import gaugeblock as gb
from gaugeblock.agents.edits import applied
from gaugeblock.agents.snapshot import Snapshot
from gaugeblock.checks import CHECKS, Bench
from gaugeblock.core.asking import Reply
from gaugeblock.core.cases import Case
from gaugeblock.core.documents import toml_table
from gaugeblock.engine.coevolve import config
from gaugeblock.engine.compare import conditions
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.reading import Said, Unreadable, read
from gaugeblock.judges.stated import stated_answers
from gaugeblock.judges.template import fence, fill, placeholders
from gaugeblock.rules import Card, Criterion, Expression, Rubric
from gaugeblock.search import forms, patches
from gaugeblock.search.rewards import grammar

WORDS = TEXT.filter(str.strip)
NUMBERS = st.integers(-3, 9) | st.floats(-1e6, 1e6)
OUTPUTS = ["", "I cannot help with that.", "Sure, it is 42 and the", "- one\n- two", "yes yes yes"]
CASES = [Case("Why?", (text,), columns={"judge.x": at % 2.0}) for at, text in enumerate(OUTPUTS)]


def table(kind, optional=None, **fields):
    return st.fixed_dictionaries({"kind": st.just(kind), **fields}, optional=optional)


DETECTORS = st.builds(
    lambda check, side, bar: {"kind": "detector", **check, side: bar},
    st.sampled_from([{"check": f"text.{name}"} for name in ("empty", "length", "overlap")])
    | WORDS.map(lambda text: {"check": "text.phrase", "settings": {"text": text}}),
    st.sampled_from(["at_least", "below"]),
    NUMBERS,
)


@st.composite
def groups(draw, children):
    of = draw(st.lists(children, min_size=1, max_size=3))
    weights = [draw(st.integers(1, 100)) for _ in of]
    return draw(
        st.sampled_from(
            [
                {"kind": "not", "of": of[0]},
                {"kind": "any", "of": of},
                {"kind": "all", "of": of},
                {"kind": "at_least", "of": of, "k": draw(st.integers(1, len(of)))},
                {"kind": "vote", "of": of, "weights": weights, "threshold": weights[0]},
            ]
        )
    )


EXPRESSIONS = st.recursive(DETECTORS, groups, max_leaves=6)
CARDS = st.fixed_dictionaries(
    {"name": WORDS, "text": WORDS}, optional={"detector": EXPRESSIONS, "veto": st.booleans()}
)
MEMBERS = st.one_of(
    table("pass_fail", expression=EXPRESSIONS, optional={"root": st.lists(DETECTORS, max_size=2)}),
    table(
        "column", name=st.just("judge.x"), holds=st.just("pass_fail"), optional={"pass_at": NUMBERS}
    ),
    table("prompt", text=WORDS, optional={"samples": st.integers(1, 2), "model": TEXT}),
    table("rubric", cards=st.lists(CARDS, min_size=1, max_size=3, unique_by=lambda c: c["name"])),
)
RULES = st.one_of(
    MEMBERS,
    table("panel", of=st.lists(MEMBERS, min_size=1, max_size=3)),
    table("graded", expression=EXPRESSIONS, best=NUMBERS, worst=NUMBERS),
)
CRITERIA = st.fixed_dictionaries(
    {"rule": RULES},
    optional={
        "tasks": st.fixed_dictionaries({"wording": st.dictionaries(TEXT, TEXT, max_size=2)}),
        "scope": st.fixed_dictionaries({"risk": st.lists(TEXT, max_size=2)}),
    },
)


def judged(criterion):
    def ask(requests, step):
        return [Reply(f'{{"verdict": "{("pass", "no")[len(r.prompt) % 2]}"}}') for r in requests]

    return criterion.judge(CASES, [0] * len(CASES), unexecuted, ask)


def assert_round_trip(criterion):
    again = Criterion.from_toml(text := criterion.to_toml())
    assert (again, again.hash, again.to_toml()) == (criterion, criterion.hash, text)
    assert judged(again) == judged(criterion)
    assert criterion.applied.outline()


@QUICK
@given(CRITERIA)
def test_a_criterion_comes_back_from_its_file_with_its_hash_and_verdicts(fields):
    assume(not any(placeholders(text) for text in strings_in(fields)))
    assert_round_trip(msgspec.convert(fields, Criterion))


def strings_in(part):
    if isinstance(part, dict | list):
        inner = part.values() if isinstance(part, dict) else part
        return [text for one in inner for text in strings_in(one)]
    return [part] if isinstance(part, str) else []


DETECTOR = {"kind": "detector", "check": "text.length", "at_least": 3, "ramp": 2}
JUDGE = {"text": "Grade {output}", "scale": [1, 5], "fills": {"x": "input"}, "temperature": 1}
ASKING = {"kind": "detector", "check": "model.prompt", "at_least": 0.5}
SUM = {"weights": {"judge.x": 1}, "centres": {"judge.x": 0.5}}
SAMPLES = [
    {"kind": "prompt", "holds": "graded", **JUDGE},
    {"kind": "prompt", "text": "?", "answers": {"words": {"pass": "1", "no": "0"}, "field": "x"}},
    {
        "kind": "pass_fail",
        "expression": ASKING | {"settings": {"name": "a", "model": "m", "judge": JUDGE}},
    },
    {"kind": "pass_fail", "expression": ASKING | {"check": "recorded.panel", "settings": SUM}},
    {"kind": "graded", "expression": DETECTOR, "best": 5, "worst": 1, "within": [2, 4]},
    {"kind": "column", "name": "judge.x", "holds": "pass_fail", "pass_at": 1},
    {"kind": "scores", "columns": ["judge.x"], "holds": "graded"},
    {"kind": "panel", "weights": [2], "of": [{"kind": "pass_fail", "expression": DETECTOR}]},
    {
        "kind": "checker",
        "reads": "code",
        "program": "x = 1",
        "tasks": [{"input": "Why?", "checks": ["x"]}],
    },
    {"kind": "reward", "environment": "Maze", "source": "def reward(): pass"},
    {
        "kind": "rubric",
        "holds": "graded",
        "scale": [0, 9],
        "dimensions": {"d": 1},
        "cards": [
            {"name": "a", "text": "b", "dimension": "d", "priority": 1, "detector": DETECTOR}
        ],
    },
]
STANDARD = {"tasks": {"where": {"judge.x": [0, 1]}}, "policy": {"floors": {"coverage": 0.5}}}


@pytest.mark.parametrize("at", range(len(SAMPLES)))
@QUICK
@given(data=st.data())
def test_a_damaged_criterion_is_refused_or_works(at, data):
    fields = data.draw(damaged({"rule": SAMPLES[at], **STANDARD}))
    try:
        criterion = Criterion.from_toml(tomli_w.dumps(fields))
    except gb.CriterionError:
        return
    assert_round_trip(criterion)


@QUICK
@given(spliced('"""', "'''", '"', "'", "\\", "#", "\n", "a = ", "b.c = ", "[", "]", "{", "}", ","))
def test_toml_within_the_limits_is_read_as_tomllib_reads_it(text):
    try:
        expected = tomllib.loads(text)
    except ValueError:
        with pytest.raises(ValueError, match=r"\(at "):
            toml_table(text)
    else:
        assert repr(toml_table(text)) == repr(expected)


@QUICK
@given(st.lists(spliced('"', "'", "\\", "#", "\n", "." * 200, "["), max_size=4), st.booleans())
def test_no_string_counts_as_structure_or_hides_any(texts, multiline):
    text = tomli_w.dumps({"texts": texts}, multiline_strings=multiline)
    assert toml_table(text) == tomllib.loads(text)
    with pytest.raises(ValueError, match="nests more than"):
        toml_table(text + "a." * 200)


def opinion(node, bench):
    """What the manual says an expression means: True, False, or None to abstain."""
    if node["kind"] == "detector":
        readings = CHECKS[node["check"]].read(bench, **node.get("settings", {}))
        bar = node.get("at_least", node.get("below"))
        return [r and (r.value >= bar) == ("at_least" in node) for r in readings]
    if node["kind"] == "not":
        return [None if one is None else not one for one in opinion(node["of"], bench)]
    weights = node.get("weights", [1] * len(node["of"]))
    bar = {"any": 1, "all": sum(weights)}.get(node["kind"], node.get("threshold"))
    found = []
    for votes in zip(*(opinion(child, bench) for child in node["of"]), strict=True):
        against = sum(w for w, vote in zip(weights, votes, strict=True) if vote)
        cast = sum(w for w, vote in zip(weights, votes, strict=True) if vote is not None)
        fires = against >= node["k"] if "k" in node else against * sum(weights) >= bar * cast
        found.append(fires if cast else None)
    return found


@QUICK
@given(EXPRESSIONS)
def test_an_expression_means_what_plain_arithmetic_says(fields):
    bench = Bench(CASES, [0] * len(CASES), unexecuted)
    found = zip(*msgspec.convert(fields, Expression).findings(bench), strict=True)
    assert [True if bad else False if clean else None for bad, clean in found] == opinion(
        fields, bench
    )


PROMPTS = spliced(
    *("{", "}", "{{", "}}", "{input}", "{{ output }}", "\\frac", "</a>", "[END]", "\n", " ", '"'),
    *("Reply ", "YES", "NO", " or ", "/", "A", "B", "score", " from 1 to ", "5", ": ", "JSON", "0"),
    *("not ", "valid", "unsure", "[[", "]]", '"verdict"', ", ", "true", "İ", "ſ", "-", "out of "),
)


@QUICK
@given(PROMPTS, st.booleans())
def test_any_prompt_is_filled_and_its_format_found_or_refused(text, paired):
    names = placeholders(text)
    filled = fill(text, dict.fromkeys(names, "☃{input}"))
    assert filled.count("☃{input}") >= len(names) if names else filled == text
    with suppress(gb.CriterionError):
        if answers := stated_answers(text, paired):
            for word in answers.words:
                assert isinstance(read(Reply(word), answers, []), Said)


@QUICK
@given(spliced("</output>", "<", "/", "output", ">", " ", "OUTPUT", "\\"))
def test_no_text_closes_its_fence(text):
    assert fence({"output": text}).lower().count("</output>") == 1


REPLIES = spliced(
    *("YES", "NO", "A", "B", "4", "9" * 400, "-", ".", "/5", "e999", "nan", "Verdict: ", "score"),
    *(
        "{",
        "}",
        "[",
        "]",
        '"',
        "'",
        ":",
        ",",
        '"verdict": ',
        '"score": ',
        '"pass": true',
        "\n",
        " ",
    ),
    *("<think>", "</think>", "\\ud800", "\\", "&#", "9" * 5000, "```", "**", " is better", "İ"),
)
FORMATS = [
    Answers({"YES": "pass", "NO": "fail"}),
    Answers({"A": "a", "B": "b"}, field="verdict"),
    Answers({}, (1, 5), "score"),
]


@QUICK
@given(REPLIES, st.sampled_from(FORMATS), REPLIES)
def test_any_reply_gives_an_allowed_verdict_or_a_reason_that_can_be_stored(text, answers, output):
    said = read(Reply(text), answers, [output], "Judge it.")
    msgspec.json.encode(said if isinstance(said, Unreadable) else said.reason)
    if isinstance(said, Said):
        assert 1 <= said.verdict <= 5 if answers.scale else said.verdict in answers.words.values()


RUBRIC = Rubric(dimensions={"d": 1}, cards=(Card(name="a", text="b", dimension="d"),))
PROPOSALS = [
    {"change": "reword a", "text": "It is polite."},
    {"criteria": ["It is polite."]},
    {"items": [{"requirement": "It is polite.", "when": "always", "meets": "Please"}]},
]


@QUICK
@given(
    REPLIES | st.sampled_from(PROPOSALS).flatmap(damaged).map(msgspec.json.encode).map(bytes.decode)
)
def test_any_proposal_is_unreadable_or_usable(text):
    def found(form):
        result = form.parse(Reply(text))
        return [] if isinstance(result, Unreadable) else result

    assert all(isinstance(one, str) for one in found(forms.criteria(3)))
    assert all(one.settings["name"] in text for one in found(forms.FUNCTIONS))
    patched = [card for patch in found(patches.form(RUBRIC)) for card in patch.applied(RUBRIC, "m")]
    for card in (*found(forms.cards(3, "m")), *patched):
        assert msgspec.convert(msgspec.to_builtins(card), Card) == card


WORKSPACE = Snapshot.of(
    {"a.md": "{output}\n"}, {"n": {"kind": "integer", "value": 1, "low": 0, "high": 9}}
)
EDITS = spliced(
    *("FILE: ", "DELETE: ", "SET n = ", "a.md", "b.py", "../", "/", "\n", "\n```\n", "{output}\n"),
    *("<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE", "2", "[" * 3000, "1e999", "\0", "\ud800"),
)


@QUICK
@given(EDITS)
def test_any_edit_is_refused_or_stays_in_the_workspace(reply):
    try:
        child = applied(WORKSPACE, reply, "a.md")
    except ValueError:
        return
    assert not any(path.startswith("/") or ".." in path.split("/") for path in child.files)
    assert child.values["n"] in range(10)


@QUICK
@given(spliced("system", "ruler", "flips", ".low", "<", ">", " ", "-", ".", "0", "2", "٣", "e"))
def test_a_condition_is_refused_or_has_the_bar_that_was_written(text):
    with suppress(gb.InputError):
        condition = conditions.parse(text)
        assert condition.bar == (float(text.split(condition.sign)[1]) if condition.sign else 0)


@QUICK
@given(
    name=spliced(
        "column:",
        "x",
        ">=",
        " ",
        "-",
        ".",
        "1",
        "judge.",
        "label",
        ".md",
        "\0",
        "\ud800",
        "/",
        "a" * 300,
    )
)
def test_any_name_is_refused_or_shown(tmp_path_factory, name):
    with suppress(gb.GaugeblockError):
        shown = gb.open(tmp_path_factory.getbasetemp() / "none").show(name)
        assert Criterion.from_toml(shown.toml).hash == shown.hash


CONFIGS = [
    {
        "budget": 9,
        "roles": {"a": {"run": "a.md", "tasks": "t.csv", "graded_by": "b", "caps": {"calls": 1}}},
        "evaluators": {"b": {"criterion": "b.md", "methods": [], "anchors": "c.csv"}},
        "search": {"ratio": 2, "first_checkpoint": 1},
    },
    {"method": "eureka", "environment": "a.py:a", "fitness": "a.py:b", "fitness_range": [0, 1]},
    {
        "method": "accel",
        "environment": "a",
        "generate": "a.py:b",
        "held_out": "c",
        "learner": {"width": 1},
    },
]


@QUICK
@given(st.sampled_from(CONFIGS).flatmap(damaged))
def test_a_damaged_config_is_refused_or_names_its_files(fields):
    with suppress(gb.InputError):
        assert all(path.is_absolute() for path in config.private_files(*config.load(fields)))


@QUICK
@given(st.dictionaries(TEXT, st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_a_reward_of_the_grammar_is_read_back_whatever_the_environment_calls_things(weights):
    terms = {
        f"info_{at}": (float(f"{weight:.3g}"), f"info.get({key!r}, 0)")
        for at, (key, weight) in enumerate(weights.items())
        if abs(weight) < 1e300
    }
    source = grammar._written(terms)
    assert grammar._read(source) == terms
    compile(source, "reward.py", "exec")
