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
