"""Patches for one disagreement, found without a model."""

import ast
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gaugeblock.checks.python.source import bound_names, parse
from gaugeblock.core.judgments import Judgment
from gaugeblock.rules import Checker
from gaugeblock.rules.checker import names_in
from gaugeblock.search.checkers.archive import Archive, Run, words
from gaugeblock.search.checkers.edits import EDITS, Clues, edited
from gaugeblock.search.checkers.limits import Cause, Patch, called, endpoints, with_endpoints
from gaugeblock.search.checkers.stock import STOCK, Fact

ADDITION = "something that no check read"
_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
_QUOTED = re.compile(r"""(?<!\w)["'“‘`]([^"'”’`\n]+)["'”’`](?!\w)""")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)")
_MOST_ADDITIONS = 40


def kinds(lessons: Sequence[str]) -> list[str]:
    """The kinds of edit, with those that have worked in this project first."""
    return [*sorted(EDITS, key=lambda kind: -sum(kind in one for one in lessons)), ADDITION]


def patches(
    kind: str, checker: Checker, run: Run, judgment: Judgment, archive: Archive
) -> Iterator[Patch]:
    if kind == ADDITION:
        yield from _readers(checker, judgment)
        yield from _additions(checker, run, archive) if judgment.verdict == "pass" else ()
        return
    cause: Cause = "false success" if judgment.verdict == "pass" else "checker wrong"
    checks, clues = checker.checks_for(run.task), _clues(run, archive)
    suspects = [fired.detector for fired in judgment.fired] or checks
    reached = called(checker, "\n".join(suspects))
    # Endpoints come first, since a repair there serves every task.
    for node in parse(checker.program).tree.body:
        for name in reached.intersection(bound_names(node)):
            for source, change in edited(checker.program, node, EDITS[kind], clues):
                yield Patch(cause, kind, replace(checker, program=source), f"in {name}, {change}")
    for suspect in suspects:
        for source, change in edited(suspect, parse(suspect).tree, EDITS[kind], clues):
            changed = tuple(source if check == suspect else check for check in checks)
            yield Patch(cause, kind, checker.with_checks({run.task: changed}), change)


def unstated(run: Run, judgment: Judgment) -> list[str]:
    """The checks that a run fails by missing a value that its task never gives."""

    def is_unstated(node: ast.AST) -> bool:
        sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        values = [side.value for side in sides if isinstance(side, ast.Constant)]
        return any(type(v) in (str, int, float) and words(v) - words(run.task) for v in values)

    denied = [fired.detector for fired in judgment.fired if judgment.verdict == "fail"]
    found = [check for check in denied if any(map(is_unstated, parse(check).nodes))]
    return found if found == denied else []


def _clues(run: Run, archive: Archive) -> Clues:
    names = [name for fact in archive.facts.get(run.state, ()) for name in fact.place]
    return Clues(sorted({*names, *_QUOTED.findall(run.task)}), _NUMBER.findall(run.task))


def _readers(checker: Checker, judgment: Judgment) -> Iterator[Patch]:
    """A check calls an endpoint that no one wrote, and a stock one may be what it means."""
    for name in dict.fromkeys(_UNDEFINED.findall(" ".join(f.on for f in judgment.fired))):
        for stock, source in STOCK.items() if checker.reads == "state" else ():
            added = with_endpoints(checker, source.replace(stock, name))
            yield Patch("endpoint missing", ADDITION, added, f"added {name}, as the stock {stock}")


def _additions(checker: Checker, run: Run, archive: Archive) -> Iterator[Patch]:
    """New checks on what the task mentions, true of every passed state and not of this one."""
    good = [archive.facts.get(other.state, []) for other in archive.of_task(run.task, "pass")]
    claims = [dict(claim for f in facts for claim in _claims(f, run.task)) for facts in good]
    own = dict(claim for f in archive.facts.get(run.state, ()) for claim in _claims(f, run.task))
    shared = set(claims[0]).intersection(*claims) - own.keys() if claims else set()
    missing = {fact.place[0] for fact in archive.facts.get(run.state, ())} - {
        fact.place[0] for facts in good for fact in facts
    }
    found = {check: claims[0][check] for check in shared}
    found |= {f"not file_exists(state, {name!r})": name for name in missing if good}
    stated = {check: len(_stems(about) & _stems(run.task)) for check, about in found.items()}
    ranked = sorted(filter(stated.get, stated), key=lambda c: (-stated[c], len(c), c))
    for check in ranked[:_MOST_ADDITIONS]:
        [stock] = names_in(check) & STOCK.keys()
        patched = checker.with_checks({run.task: (*checker.checks_for(run.task), check)})
        if stock in endpoints(checker):
            yield Patch("false success", ADDITION, patched, f"added the check `{check}`")
        else:
            change = f"added {stock}, and the check `{check}`"
            yield Patch("endpoint missing", ADDITION, with_endpoints(patched, STOCK[stock]), change)


def _claims(fact: Fact, task: str) -> Iterator[tuple[str, str]]:
    """Checks that the fact makes true, each with the words that it is about."""
    about, value = fact.place[-1], fact.value
    phrases = _QUOTED.findall(task)
    if fact.endpoint == "file_exists":
        yield fact.call, about
    elif fact.endpoint == "json_value":
        yield f"{fact.call} == {value!r}", f"{about} {value}"
    elif fact.endpoint == "document_text":
        for phrase in phrases:
            yield f"{phrase!r} {'in' if phrase in value else 'not in'} {fact.call}", phrase
    else:
        for item in [*phrases, *(v for v in value if words(v) <= words(task))]:
            yield f"{fact.call}.count({item!r}) == {value.count(item)}", f"{about} {item}"
        yield f"len({fact.call}) == {len(value)}", fact.place[1]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words(text) if len(word) > 2 or word.isdigit()}
