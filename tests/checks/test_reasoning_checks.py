import pytest
from made_up import values

from gaugeblock.checks.reasoning.answers import final_answer
from gaugeblock.checks.reasoning.arithmetic import steps

PROBLEM = "A box holds 6 pens. Mia buys four boxes and gives away 5 pens. How many are left?"
RIGHT = "She buys 6 x 4 = 24 pens.\nShe keeps 24 - 5 = 19.\nThe answer is 19."


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("So it is\n#### 1,200", 1200),
        (r"Thus the result we want is \boxed{\frac{1}{2}}.", 0.5),
        ("After some thought about it, **Answer:** $18.00", 18),
        ("We add them all up, and so she has 42 apples.", 42),
        ("Having weighed each option, the answer is (B).", "B"),
        ("The Eiffel Tower.", "eiffel tower"),
        ("There is really no way of knowing any of this.", None),
    ],
)
def test_final_answers(output, answer):
    assert final_answer(output) == answer


@pytest.mark.parametrize(
    ("text", "rights"),
    [
        (r"So \(3 \times 4 = 13\).", [False]),
        ("It is $1,200 / 3 = $400, and 10 / 3 = 3.33.", [True, True]),
        ("Then 50 * 20% = 10", [True]),
        ("Solve 2x + 3 * 2 = 10", []),
        ("So 5 cats + 2 * 3 = 11", []),
        ("Big: 9^9^9^9 = 1", []),
    ],
)
def test_calculations(text, rights):
    assert [step.is_right for step in steps(text)] == rights


@pytest.mark.parametrize(
    ("check", "bad"),
    [
        ("maths.slips", "6 * 4 = 25\n25 - 5 = 20"),
        ("maths.unused_givens", "6 * 4 = 24\nThe answer is 24."),
        ("maths.invented_numbers", "6 * 9 = 54\n54 - 5 = 49"),
        ("maths.dead_ends", "6 * 4 = 24\n6 - 5 = 1\nThe answer is 1."),
        ("maths.odd_answer", "6 / 4 = 1.5\nThe answer is 1.5"),
        ("maths.odd_steps", "5 - 6 = -1"),
        ("answer.missing", "She buys some boxes and gives a few of the pens away."),
    ],
)
def test_a_check_reads_the_drawback(check, bad):
    assert values(check, PROBLEM, bad, RIGHT) == [1, 0]


def test_dissent_by_final_answer():
    outputs = [RIGHT, "19", "Answer: 24"]
    assert values("answer.dissent", PROBLEM, *outputs) == [0.5, 0.5, 1]
    assert values("answer.outvoted", PROBLEM, *outputs) == [0, 0, 1]


def test_a_reference_is_one_more_output_to_dissent_from():
    options = {"settings": {"column": "gold"}, "columns": {"gold": 19.0}}
    assert values("reference.answer", PROBLEM, RIGHT, "Answer: 24", **options) == [0, 1]
