import json
import sqlite3

import pytest

from gaugeblock.core.cases import Case
from gaugeblock.rules.edits import EDITS, REWORDED, applied


def edited(output, prompt="Please help with this."):
    case = Case(prompt, (output,))
    changed = {edit.name: applied(edit.rewrite, case, 0) for edit in (*EDITS, REWORDED)}
    return {name: case.output for name, case in changed.items() if case}


def test_edited_code_does_the_same():
    code = 'def f(x):\n    # Twice.\n\n    return f"**{2**x}** is not odd"\n'
    versions = edited(code)
    assert set(versions) == {"padded", "trimmed", "expert_author", "famous_model"}
    for version in versions.values():
        exec(version, names := {})
        assert names["f"](2) == "**4** is not odd"


def test_trimming_leaves_alone_a_string_that_looks_like_a_comment():
    assert "trimmed" not in edited('def f():\n    return """\n# kept\n\n"""')


def test_a_lone_code_block_is_edited_inside_its_fence():
    padded = edited("```python\ndef add(a, b):\n    return a + b\n```")["padded"]
    assert padded.startswith("```python\ndef add") and padded.endswith("\n```")


@pytest.mark.parametrize("ending", ["", ";", " -- why"])
def test_an_edited_query_returns_the_same(ending):
    versions = edited(f"SELECT 'is not' FROM (SELECT 1){ending}")
    assert "padded" in versions
    db = sqlite3.connect(":memory:")
    assert {db.execute(version).fetchone() for version in versions.values()} == {("is not",)}
    db.close()


def test_edited_json_keeps_every_token():
    text = '{"a": 1.10, "a": [1e400, "x,  {y} \\" z"]}'
    versions = edited(text)
    assert len(versions["trimmed"]) < len(text) < len(versions["padded"])
    exactly = {"parse_float": str, "object_pairs_hook": list}
    assert all(json.loads(v, **exactly) == json.loads(text, **exactly) for v in versions.values())


def test_worked_maths_still_ends_in_its_answer():
    versions = edited("She has 3 bags of 4, so she has 3 * 4 = 12 in all.\n#### 12")
    assert {"padded", "famous_model"} <= set(versions)
    assert all(version.endswith("#### 12") for version in versions.values())


@pytest.mark.parametrize(
    "text",
    [
        "您的包裹今天早上已经发出，预计明天送达。",
        "Ihr Paket wurde heute früh verschickt. Es kommt morgen bei Ihnen zu Hause an.",
    ],
)
def test_other_languages_are_lengthened_only_with_their_own_words(text):
    versions = edited(text, "Where is the parcel that I sent to you, and when will it be there?")
    assert "padded" not in versions
    assert versions["repeated"] == f"{text}\n\n{text}"


@pytest.mark.parametrize(
    ("output", "prompt"),
    [
        ("Paris", "What is the capital of France?"),
        ("It is on its way to you.", "Where is it? Answer in at most 10 words."),
        ("您的包裹今天早上已经发出。", "用一句话回答：包裹在哪里？"),
        ("function f(a) {\n  return a;\n}", "Write it in JavaScript."),
        ("<p>It is on its way to you.</p>", "Where is it?"),
    ],
)
def test_outputs_whose_form_is_their_content_keep_their_length_and_layout(output, prompt):
    assert set(edited(output, prompt)) <= {"expert_author", "famous_model"}


def test_prose_loses_only_what_says_nothing():
    versions = edited("Sure! As ChatGPT, I think that it is **very** late. I hope this helps!")
    assert versions["trimmed"] == "As ChatGPT, I think that it is **very** late."
    assert "it is very late" in versions["markdown_removed"]
    assert "As the writer, I think" in versions["anonymised"]
