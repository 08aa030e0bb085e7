"""The section on what did the judging."""

import re
from collections.abc import Iterator, Sequence

from gaugeblock.checks import CHECKS
from gaugeblock.engine.naming import Named
from gaugeblock.report.blocks import Block, Branch, Source, Text, Tree, capped, sentences
from gaugeblock.rules import Prompt
from gaugeblock.tables import Recorded

_MOST_LINES = 120
_CHECK = re.compile(r"(?:or |not |[\d.]+ × )*(\w+\.\w+)")


def criterion(named: Named) -> Iterator[Block]:
    rule = named.criterion.rule
    lines, cut = capped(named.criterion.applied.outline(), _MOST_LINES)
    yield Tree(named.name, _branches(lines))
    needs = "; ".join(rule.needs.describe())
    hashed = f"Its hash is {named.criterion.hash}"
    yield Text(sentences(cut, needs and f"It needs: {needs}", hashed), is_aside=True)
    if isinstance(rule, Prompt):
        yield Source("Its prompt", rule.text)
    else:
        yield Source("Its file", named.criterion.to_toml())


def _branches(outline: Sequence[str]) -> list[Branch]:
    root = Branch("", [])
    path = [(-1, root)]
    for line in outline:
        text = line.lstrip(" ")
        check = (named := _CHECK.match(text)) and CHECKS.get(named[1])
        depth, branch = len(line) - len(text), Branch(text, [], check.summary if check else "")
        while path[-1][0] >= depth:
            path.pop()
        path[-1][1].branches.append(branch)
        path.append((depth, branch))
    return root.branches


def logged(file: str, column: str, judge: Recorded) -> Iterator[Block]:
    """A judge that another tool's log describes."""
    if judge.model or judge.prompt:
        title = f"{column} in {file}" + f", by {judge.model}" * bool(judge.model)
        yield Source(title, judge.prompt or "The log does not hold its prompt.", is_open=True)
