"""Which tools an agent called, and in what order, against what its task required."""

import re
from itertools import pairwise

from gaugeblock.checks.base import Family, Fault, Reading, Result, Trust, count, excerpt
from gaugeblock.checks.bench import cases
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex

_NAME = regex(r"\w+(?:[-.:/]+\w+)*")
# A result is matched only to be passed over, with whatever it quotes.
_STEP = regex(
    rf"^\[tool (?:call: ({_NAME.pattern})|result:.*?(?:\] *$|\Z))", re.MULTILINE | re.DOTALL
)


def is_trajectory(case: Case) -> bool:
    return any(map(_calls, case.outputs))


TRAJECTORY = Family("trajectory", suits=is_trajectory)


def distractors(case: Case, column: str) -> set[str]:
    """The tools that were called, though the task does not require them."""
    return set(_calls(case.output)).difference(_names(_cell(case, column)))


@TRAJECTORY.check(cases, failure="wrong process", trust=Trust.STRONG, settings={"column": str})
def selection(case: Case, column: str) -> Result:
    """One less the F1 of the tools called against those required."""
    used, required = set(_calls(case.output)), set(_names(_cell(case, column)))
    wrong = {"never calls": required - used, "needlessly calls": used - required}
    evidence = "; ".join(
        count(sorted(tools), how).evidence for how, tools in wrong.items() if tools
    )
    return Reading(len(used ^ required) / max(1, len(used) + len(required)), evidence)


@TRAJECTORY.check(cases, failure="wrong process", trust=Trust.STRONG, settings={"column": str})
def composition(case: Case, column: str) -> Result:
    """The share of ordering dependencies that are not honoured."""
    cell, calls = _cell(case, column), _calls(case.output)
    chains = [chain.split(">") for chain in re.split(r"[,;\n]", cell) if _names(chain)]
    if any(len(chain) < 2 or {len(_names(link)) for link in chain} != {1} for chain in chains):
        return Fault(f"{column} holds “{excerpt(cell)}”; write it as search > book; book > pay")
    pairs = sorted({pair for chain in chains for pair in pairwise(_names(" ".join(chain)))})
    firsts = {name: at for at, name in reversed(list(enumerate(calls)))}
    broken = [
        f"{first} before {second}"
        for first, second in pairs
        if firsts.get(first, len(calls)) >= firsts.get(second, 0)
    ]
    evidence = count(broken, "does not call").evidence
    return Reading(len(broken) / len(pairs), evidence) if pairs else None


def _calls(output: str) -> list[str]:
    return [name.casefold() for name in _STEP.findall(output) if name]


def _cell(case: Case, column: str) -> str:
    cell = str(case.columns.get(column, "")).casefold()
    return "" if cell.strip() == "none" else cell


def _names(text: str) -> list[str]:
    return _NAME.findall(text)
