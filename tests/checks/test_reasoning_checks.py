import pytest
from made_up import values

from gaugeblock.checks import ANSWER, MATHS
from gaugeblock.checks.reasoning.arithmetic import steps
from gaugeblock.checks.reasoning.conclusion import final_answer
from gaugeblock.core.cases import Case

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
        ("#### Step 2: double\n5 * 2 = 10\nSo she has 10.", 10),
        ("**Answer:** Greta makes **$228** from the 20 tickets.", 228),
        ("So the profit is **$228** after selling all of the 20 tickets.", 228),
        ("It comes to **228** dollars.\n\nLet me know if you need more help!", 228),
        ("First, 20 * 12 = 240.\nNext we have to take away the", None),
        ("### Final Answer\n\\[\n228\n\\]\nHope this helps you today!", 228),
        (r"\boxed{2{,}821}", 2821),
        (r"\boxed{\text{B}}", "B"),
        (r"\boxed{2\pi}", "2π"),
        (r"\boxed{2, 3}", "2, 3"),
        ("The answer is B because it is the capital.", "B"),
        ("The correct option is C: Berlin.", "C"),
        ("C. Berlin\n\nExplanation: the delegates met there in 1920.", "C"),
        ("**B) Paris** is correct because the treaty was signed in 1920.", "B"),
    ],
)
def test_final_answers(output, answer):
    assert final_answer(output) == answer


def test_the_question_tells_the_answer_from_a_given():
    output = "So she has 19 pens left from the boxes of 6."
    assert final_answer(output, PROBLEM) == 19


@pytest.mark.parametrize("output", ["Berlin", "(b)", "It was signed in Berlin in the year 1920."])
def test_an_option_may_be_named_by_its_text(output):
    assert final_answer(output, "Where?\nA. Paris\nB. Berlin") == "B"


@pytest.mark.parametrize(
    "outputs",
    [
        ["1/2", "0.5", r"\boxed{\dfrac{1}{2}}", r"\boxed{50\%}", "50 percent"],
        ["12", "Twelve.", r"\boxed{12 \text{ cm}^2}", "x = 12", "$12.00"],
        ["$1.5 million", "1,500,000"],
        [r"\boxed{2\sqrt{3}}", "2√3"],
    ],
)
def test_equal_answers_agree_however_they_are_written(outputs):
    assert set(values("answer.dissent", "How much?", *outputs)) == {0}


@pytest.mark.parametrize(
    ("text", "rights"),
    [
        (r"So \(3 \times 4 = 13\).", [False]),
        ("It is $1,200 / 3 = $400, and 10 / 3 = 3.33.", [True, True]),
        ("Then 50 * 20% = 10", [True]),
        ("Solve 2x + 3 * 2 = 10", []),
        ("So 5 cats + 2 * 3 = 11", [True]),
        ("20 tickets × $12/ticket = $240", [True]),
        ("20 tickets × $12 = $250", [False]),
        ("3 pens + 4 pens = 8 pens", [False]),
        ("- 20 × 12 = **240**", [True]),
        (r"20 \times 120 &= \boxed{2{,}400}", [True]),
        (r"P &= 20 \cdot 12 - 5 \\ &= 240 - 5 \\ &= 236", [True, False]),
        (r"\frac{4 + 6}{2} = 5", [True]),
        ("3/4 + 3/4 = 1 1/2", [True]),
        ("3 + 4 = 7 * 2 = 14", [True, True]),
        ("17 / 5 = 3 remainder 2", [True]),
        ("3 * $500,000 = $1.5 million", [True]),
        ("2 hours + 30 minutes = 150 minutes", []),
        ("2 dozen × $3 = $72", []),
        ("8 packs of 5 bags * $4 = $160", []),
        ("Half of 10 + 2 = 7", []),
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


@pytest.mark.parametrize("check", ["slips", "unused_givens", "invented_numbers", "dead_ends"])
@pytest.mark.parametrize(
    "output",
    [
        "#### Step 1\n4 boxes × 6 pens/box = **24 pens**\n#### Step 2\n24 pens - 5 pens = **19**",
        r"\begin{aligned} n &= 4 \cdot 6 - 5 \\ &= 24 - 5 \\ &= \boxed{19} \end{aligned}",
        "Four boxes of 6 make 24 pens.\n24 - 5 = 19",
    ],
)
def test_a_right_solution_is_clean_in_any_style(check, output):
    assert values(f"maths.{check}", PROBLEM, output) == [0]


def test_dissent_by_final_answer():
    outputs = [RIGHT, "19", "Answer: 24"]
    assert values("answer.dissent", PROBLEM, *outputs) == [0.5, 0.5, 1]
    assert values("answer.outvoted", PROBLEM, *outputs) == [0, 0, 1]


def test_a_reference_is_one_more_output_to_dissent_from():
    options = {"settings": {"column": "gold"}, "columns": {"gold": 19.0}}
    assert values("reference.answer", PROBLEM, RIGHT, "Answer: 24", **options) == [0, 1]


@pytest.mark.parametrize(
    "code", ["def f(n):\n    x1 = 2\n    return x1 + 9", "SELECT a FROM t1 WHERE b = 4"]
)
def test_code_is_not_taken_for_a_worked_answer(code):
    case = Case("Write it.", (code,))
    assert (ANSWER.suits(case), MATHS.suits(case)) == (False, False)
    assert MATHS.suits(Case(PROBLEM, (RIGHT,)))
