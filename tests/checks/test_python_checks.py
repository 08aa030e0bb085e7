import time

import pytest
from made_up import read, values

from gaugeblock.checks.python.examples import examples
from gaugeblock.checks.python.mutation import probes

TASK = "Return the largest item.\nassert largest([1, 5, 3]) == 5"
RIGHT = "def largest(items):\n    return max(items)"


@pytest.mark.parametrize(
    "prompt",
    [
        "Double it.\nassert double(2) == 4",
        "Double it, so that `assert double(2) == 4` holds.",
        "Double it.\n```python\nassert double(\n    2\n) == 4\n```",
        'def double(n):\n    """\n    >>> double(2)\n    4\n    """',
        "Double it. For example, double(2) -> 4",
    ],
)
def test_examples_are_found_however_they_are_written(prompt):
    [example] = examples(prompt)
    assert example.test == "double(2) == 4"
    assert example.call_with((7,)) == "double(7)"


def test_mutations_keep_a_length_argument_true():
    calls = probes("assert total([4, 1, 7, 2], 4) == 14").typical
    assert len(calls) > 20
    assert all(eval(call, {"total": lambda items, n: len(items) == n}) for call in calls)


@pytest.mark.parametrize(
    "output",
    [
        RIGHT,
        f"Here it is:\n```python\n{RIGHT}\n```\nUse it so:\n```\n>>> largest([1])\n```",
        f"```python\n{RIGHT}",
        f"Sure, here you go:\n{RIGHT}\nThis uses the built-in max.",
    ],
)
def test_code_is_found_in_a_reply(output):
    assert values("python.syntax_error", TASK, output) == [0]


@pytest.mark.parametrize(
    ("check", "bad"),
    [
        ("python.syntax_error", "def largest(items:\n    pass"),
        ("python.undefined_names", "def largest(items):\n    return math.fsum(items)"),
        ("python.prints_instead", "def largest(items):\n    print(max(items))"),
        ("python.unused_arguments", "def largest(items):\n    return 5"),
    ],
)
def test_static_checks(check, bad):
    assert values(check, TASK, bad, RIGHT) == [1, 0]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("check", "body", "evidence"),
    [
        ("python.fails_examples", "return min(items)", "but it gives 1"),
        ("python.crashes", "return sorted(items)[2]", "IndexError"),
        ("python.hangs", "while len(items) != 3: pass\n    return 5", "does not finish"),
        ("python.constant_result", "return 5", "give 5"),
        ("python.changes_type", "return 5 if 5 in items else None", "gives None"),
    ],
)
def test_execution_checks(check, body, evidence):
    bad, good = read(check, TASK, f"def largest(items):\n    {body}", RIGHT)
    assert bad.value > 0
    assert evidence in bad.evidence
    assert good.value == 0


@pytest.mark.sandbox
def test_dissent_finds_the_solution_that_only_fits_the_example():
    lucky, other = (
        "def largest(x):\n    return x[len(x) // 2]",
        "def largest(x):\n    return sorted(x)[-1]",
    )
    wrong = "def largest(x):\n    return 0"
    found = values("python.dissent", TASK, lucky, RIGHT, other, *[wrong] * 5)
    assert found[0] == 1
    assert max(found[1:3]) <= 0.5


@pytest.mark.sandbox
def test_a_function_body_completes_the_stub_in_the_input():
    stub = 'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n'
    assert values("python.fails_examples", stub, "    return 2 * n", "    return n") == [0, 1]


@pytest.mark.sandbox
def test_execution_checks_abstain_without_an_example():
    assert read("python.fails_examples", "Return the largest item.", RIGHT) == [None]


STUB = '''from typing import List

def half(n):
    return n / 2

def total(items: List[int]):
    """
    >>> total([1, 2])
    3
    """
'''
SOLUTION = "class Solution:\n    def add(self, nums: List[int], k: int):\n        "
SAMPLES = (
    "Add.\n\n-----Input-----\nTwo numbers.\n\n-----Output-----\nTheir sum.\n\n"
    "-----Examples-----\nInput\n1 2\n\nOutput\n3\n\nThat is all."
)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    "reply",
    [
        "def total(items: List[int]):\n    return half(2 * sum(items))",
        "```python\n    return sum(items)\n```",
        "return sum(items)",
        "result = sum(items)\n    return result",
        " Here it is:\n```python\ndef total(x):\n    return sum(x)\n```",
        "n = input()\ndef total(x):\n    return sum(x)\nassert total([]) == 1\nexit()",
        "from __future__ import annotations\ndef total(x):\n    return sum(x)",
    ],
)
def test_a_reply_is_read_with_the_code_in_the_prompt(reply):
    assert values("python.fails_examples", STUB, reply, reply.replace("sum", "max")) == [0, 1]
    assert values("python.undefined_names", STUB, reply) == [0]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("prompt", "template", "right", "wrong"),
    [
        ("assert f(n=1) == 2", "def f(n): return {}", "n + 1", "n"),
        ("f(1) == true", "def f(n): return {}", "True", "False"),
        ("assert f(1) == null", "def f(n): return {}", "None", "1"),
        ("`f(1)` should be 2. Be quick.", "def f(n): return {}", "2", "1"),
        ("For n = 1 the output should be 2.", "def f(n): return {}", "2", "1"),
        ("f(10) -> 0.8333", "def f(n): return {}", "n / 12", "n / 11"),
        (">>> f(2)\nline 0\nline 1\n", "def f(n):\n for i in {}: print('line', i)", "0, 1", "1, 2"),
        (
            ">>> c = C(2)\n>>> c.add(3)\n5\n>>> c.add(3)\n8\n",
            "class C:\n def __init__(c, n): c.n = n\n def add(c, k): c.n += k; return {}",
            "c.n",
            "5",
        ),
        (
            "Example 1:\n**Input:** nums = [1,2], k = 9\n**Output:** [10,11]\nExplanation: sums.",
            SOLUTION + "return {}",
            "[n + k for n in deque(nums)]",
            "nums",
        ),
        (
            SAMPLES,
            "if __name__ == '__main__':\n print({}(map(int, input().split())))",
            "sum",
            "max",
        ),
    ],
)
def test_each_style_of_example_tells_right_from_wrong(prompt, template, right, wrong):
    outputs = template.format(right), template.format(wrong)
    assert values("python.fails_examples", prompt, *outputs) == [0, 1]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("prompt", "output"),
    [
        ("Recall that fib(5) -> 5.", RIGHT),
        (">>> largest(data)\n5\n", RIGHT),
        (">>> largest([1])\nthe only item\n", RIGHT),
        ("In any order.\nInput: nums = [1,2], k = 0\nOutput: [2,1]", SOLUTION + "return nums"),
        ("Input: nums = [2,1], k = 0\nOutput: [1,2]", SOLUTION + "nums.sort()"),
        ("Input: head = [1,2]\nOutput: [2]", "def rest(head):\n    return head.next"),
        ("Input: two numbers\nOutput: their sum", "print(input())"),
    ],
)
def test_an_example_that_may_not_apply_fails_nothing(prompt, output):
    assert values("python.fails_examples", prompt, output) == [None]
    assert not values("python.crashes", prompt, output)[0]


@pytest.mark.sandbox
def test_the_evidence_shows_why_loading_failed():
    [result] = read("python.fails_examples", TASK, f"@cached\n{RIGHT}")
    assert "loading the code raises NameError: name 'cached'" in result.evidence


@pytest.mark.sandbox
def test_type_hints_stand_in_for_an_example():
    stub = 'def largest(items: list[int]):\n    """The largest item."""\n'
    outputs = ["return items[0]", "return max(items)", "return sorted(items)[-1]"]
    assert values("python.dissent", stub, *outputs) == [1, 0.5, 0.5]
    assert values("python.fails_examples", stub, *outputs) == [None] * 3


@pytest.mark.parametrize(
    "unit", ["f(", "a.", " ", "\n", ">>> a == ", "Input:\n", "for a=", "import a\n", "def ", "1"]
)
def test_degenerate_text_is_read_quickly(unit):
    text = unit * (100_000 // len(unit))
    start = time.process_time()
    examples(text)
    read("python.syntax_error", text, text)
    assert time.process_time() - start < 5


@pytest.mark.sandbox
def test_a_solution_that_refuses_all_but_the_example_does_not_blind_dissent():
    stub = (
        "def largest(items):\n    if items == [1, 5, 3]:\n        return 5\n"
        "    raise ValueError('unsupported')"
    )
    *right, refusing = values("python.dissent", TASK, RIGHT, RIGHT + "\n", RIGHT + "\n\n", stub)
    assert (right, refusing) == ([0, 0, 0], 1)
