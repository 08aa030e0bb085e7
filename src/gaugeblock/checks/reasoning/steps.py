"""Whether the working of a word problem hangs together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, flag
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.language import numbers, spelled_numbers, words
from gaugeblock.checks.reasoning.answers import shown
from gaugeblock.checks.reasoning.arithmetic import Step, lines, steps, without_units
from gaugeblock.checks.reasoning.conclusion import final_answer
from gaugeblock.checks.reasoning.notation import plain
from gaugeblock.checks.text.form import is_code
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex

_CALCULATION = regex(r"\d[^=]{0,20}= ?\W{0,3}\d")


def _shows_working(case: Case) -> bool:
    return not is_code(case) and any(map(_CALCULATION.search, lines(case.output)))


MATHS = Family("maths", suits=_shows_working)

_QUANTITY_WORDS = {
    **dict.fromkeys(["half", "twice", "double", "doubled", "doubles"], 2),
    **dict.fromkeys(["thrice", "triple", "tripled", "triples", "thirds"], 3),
    **dict.fromkeys(["quarter", "quadruple"], 4),
}
# These may or may not be meant as numbers, so a solution is free to use them or not.
_OPTIONAL_WORDS = {"third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
# "The two shops" counts things already named; it is no new quantity.
_ALREADY_COUNTED = regex(r"\b(?:the|these|those|all|his|her|their) (?:two|three|four|five)\b", re.I)
_NUMBERING = regex(r"^\W*(?:step \d+|\d+[.)] )", re.I)
# Units of time and measure, and percentages, which a problem need not state.
_COMMON_KNOWLEDGE = {0, 1, 2, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1000, 0.01}


@dataclass(frozen=True)
class Working:
    problem: str
    givens: list[float]
    lines: list[str]
    steps: list[Step]
    answer: float | None


def workings(bench: Bench) -> list[Working]:
    return [_working(case.input, case.output) for case in bench.cases]


@lru_cache(maxsize=4096)
def _quantities(text: str) -> list[float]:
    named = [_QUANTITY_WORDS[word] for word in words(text) if word in _QUANTITY_WORDS]
    return [*numbers(plain(text)), *spelled_numbers(text), *named]


# An audit edits one output at a time, and reads its unedited peers again with each.
@lru_cache(maxsize=2048)
def _working(problem: str, output: str) -> Working:
    optional = [_OPTIONAL_WORDS[word] for word in words(problem) if word in _OPTIONAL_WORDS]
    givens = [*_quantities(problem), *optional]
    answer = final_answer(output, problem)
    number = answer if isinstance(answer, float) else None
    return Working(problem, givens, lines(output), steps(output), number)


def _guises(values: Iterable[float]) -> set[float]:
    return {guise for value in values for guise in _guises_of(value)}


@lru_cache(maxsize=4096)
def _guises_of(value: float) -> list[float]:
    """The value with the other ways to use it: 20% as 0.2, 1.2 or 0.8, and a half as 2."""
    guises = [value, value / 100, value * 100, 1 + value / 100, 1 - value / 100]
    return [round(guise, 4) for guise in (*guises, 1 / value if value else 0)]


def _used(working: Working) -> Iterator[float]:
    """The numbers that the solution works with, and does not just repeat."""
    worked, givens = {step.line for step in working.steps}, set(working.givens)
    for at, line in enumerate(working.lines):
        if at in worked:
            runs = re.split(r"[a-zA-Z]+", "=".join(map(without_units, line.split("="))))
            yield from numbers(" ".join(run for run in runs if re.search(r"[-+*/=]", run)))
        # Algebra and prose are not read as steps, but a new number shows that work was done.
        elif "=" in line or not givens.issuperset(numbers(_NUMBERING.sub("", line))):
            yield from _quantities(line)


def _listed(values: Iterable[float]) -> list[str]:
    return [shown(float(value)) for value in dict.fromkeys(values)]


@MATHS.check(workings, failure="arithmetic", trust=Trust.STRONG, fires_at=(1,))
def slips(working: Working) -> Result:
    """How many written calculations are wrong."""
    wrong = [step for step in working.steps if not step.is_right]
    return count([f"{step.text} (it is {shown(step.computed)})" for step in wrong], "wrong")


@MATHS.check(workings, failure="ignored input", trust=Trust.STRONG, fires_at=(1,))
def unused_givens(working: Working) -> Result:
    """How many of the problem's numbers no calculation uses."""
    used = {round(number, 4) for number in _used(working)}
    needed = _quantities(_ALREADY_COUNTED.sub("", working.problem))
    unused = [given for given in needed if given != 1 and not _guises([given]) & used]
    return count(_listed(unused), "never used")


@MATHS.check(workings, failure="unsupported", trust=Trust.HINT, fires_at=(1,))
def invented_numbers(working: Working) -> Result:
    """How many operands are neither given, nor worked out, nor common knowledge."""
    results = numbers(" ".join(re.findall(r"[=≈]\W{0,5}([\d.,]+)", "\n".join(working.lines))))
    results += [result for step in working.steps for result in step.results]
    known = _guises([*working.givens, *results]) | _COMMON_KNOWLEDGE
    operands = [operand for step in working.steps for operand in step.operands]
    return count(_listed(n for n in operands if round(n, 4) not in known), "from nowhere")


@MATHS.check(workings, failure="incoherence", trust=Trust.STRONG, fires_at=(1,))
def dead_ends(working: Working) -> Result:
    """How many results are worked out and then never used."""
    calculations = [numbers(line) if "=" in line else [] for line in working.lines]
    last_seen = {guise: at for at, line in enumerate(calculations) for guise in _guises(line)}
    dead = [
        step.text
        for step, following in pairwise(working.steps)
        if step.stated != working.answer
        and following.line > step.line
        and all(last_seen.get(guise, 0) <= step.line for guise in _guises([abs(step.stated)]))
    ]
    return count(dead, "never used")


@MATHS.check(workings, failure="implausible", trust=Trust.STRONG, fires_at=(1,))
def odd_answer(working: Working) -> Result:
    """The answer is negative or fractional, though everything given is a whole number."""
    answer = working.answer
    if answer is None:
        return None
    whole = all(float(given).is_integer() for given in working.givens)
    is_odd = answer < 0 or (not answer.is_integer() and (whole or round(answer, 2) != answer))
    return flag(f"it answers {shown(answer)}" if is_odd else None)


@MATHS.check(workings, failure="implausible", trust=Trust.HINT, fires_at=(1,))
def odd_steps(working: Working) -> Result:
    """How many calculations come out negative, or do not come out even."""
    odd = [
        s for s in working.steps if s.computed < 0 or round(s.computed, 3) != round(s.computed, 9)
    ]
    return count([step.text for step in odd], "negative or uneven")


@MATHS.check(workings, failure="complexity", trust=Trust.HINT)
def problem_size(working: Working) -> Result:
    """How long the problem is, in words: more to keep track of, more to get wrong."""
    size = len(words(working.problem))
    return Reading(size, f"the problem has {size} words")


@MATHS.comparison(workings, failure="dissent", trust=Trust.HINT, fires_at=(0.5,))
def lone_steps(pool: list[Working]) -> list[Result]:
    """The share of its results that no other solution of the task reaches."""
    results = [{round(step.stated, 4) for step in working.steps} for working in pool]
    reached = Counter(
        value
        for working, own in zip(pool, results, strict=True)
        for value in {*numbers("\n".join(working.lines)), *map(abs, own)}
    )

    def read(own: set[float]) -> Reading:
        lone = sorted(value for value in own if reached[abs(value)] <= 1)
        share = len(lone) / len(own)
        return Reading(share, count(_listed(lone), "no other solution reaches").evidence)

    return [read(own) if own else None for own in results]
