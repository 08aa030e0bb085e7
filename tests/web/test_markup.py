"""Formatting must not change what an output says."""

import time

import pytest

from gaugeblock.tables.chat import input_text, output_text
from gaugeblock.web.markup import LONGEST_FORMATTED, formatted


def text_of(nodes):
    return "".join(node if isinstance(node, str) else text_of(node.children) for node in nodes)


def found(nodes, name):
    """The text of each element with this tag or style."""
    texts = []
    for node in (node for node in nodes if not isinstance(node, str)):
        texts += [text_of([node])] * (name in (node.tag, node.style)) + found(node.children, name)
    return texts


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = <<2*3*4=24>>24, and (1+2)**2 or 3**2",
        "Override __init__ in my_own_class.",
        r"\(x \* y\) &lt; <b>1</b> <!-- pass this -->",
        "[safe](javascript:run()) ![a](probe.png) <mailto:a@b>\n[unused]: probe.html",
        "- 5",
        "For example:\n>>> double(2)\n4",
        "*a " * 2000 + "b* " * 2000,
    ],
    ids=["sums", "names", "markup", "links", "minus", "prompt", "nested"],
)
def test_what_markdown_would_swallow_is_kept(text):
    [paragraph] = formatted(text)
    assert all(isinstance(child, str) for child in paragraph.children)
    assert text_of([paragraph]) == text


def test_markdown_is_formatted_and_a_list_keeps_its_own_numbers():
    nodes = formatted("# Plan\n\n1. **Mix**\n1. Bake\n7) `eat`\n\n|a|b|\n|-|-|\n|1|2|")
    assert found(nodes, "mark") == ["1.", "1.", "7)"]
    assert [found(nodes, tag) for tag in ("strong", "code", "td")] == [["Mix"], ["eat"], ["1", "2"]]


@pytest.mark.parametrize(
    ("code", "keyword"),
    [
        ("# Sum\ndef f(*a, **b):\n    return a", "def"),
        ("SELECT count(*), max(*) FROM t", "SELECT"),
        ("if (a) {\n    b;\n}", "if"),
        ('{"a": true}', "true"),
    ],
    ids=["python", "sql", "braces", "json"],
)
def test_code_with_no_fence_is_highlighted_whole(code, keyword):
    nodes = formatted(code)
    assert found(nodes, "pre") == [code + "\n"]
    assert found(nodes, "keyword")[0] == keyword


def test_stored_conversations_are_shown_turn_by_turn():
    ask = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi\n\nthere"}]
    call = {"role": "assistant", "tool_calls": [{"name": "find", "arguments": "[1]"}]}
    steps = [call, {"role": "tool", "content": "[\n [1]\n]"}, {"role": "ai", "content": "One."}]
    assert found(formatted(input_text(ask)), "caption") == ["System", "User"]
    nodes = formatted(output_text(steps))
    assert (found(nodes, "pre"), found(nodes, "p")) == (["find([1])", "[\n [1]\n]"], ["One."])


@pytest.mark.parametrize(
    "text",
    ["|a|\n|-|\n|1|dropped|", "> " * 200 + "deep\ndown", "x" * 50_001],
    ids=["cell", "quotes", "long"],
)
def test_text_that_formatting_would_cut_is_left_raw(text):
    assert formatted(text) is None


@pytest.mark.parametrize("unit", ["[tool call: \n", "`a ``", "*a", "select \n", "\n", " ", "- "])
def test_the_longest_odd_text_is_quick(unit):
    start = time.process_time()
    formatted(unit * (LONGEST_FORMATTED // len(unit)))
    assert time.process_time() - start < 3
