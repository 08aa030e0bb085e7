"""The judge of a final audit, and what keeps it apart from every loop."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import CriterionError
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.wording import KINDS
from gaugeblock.engine import naming
from gaugeblock.engine.final_audit.matches import Match
from gaugeblock.engine.judging import judge
from gaugeblock.engine.naming import Named
from gaugeblock.engine.prompts import Setting
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Panel, Prompt, Rule, Standard
from gaugeblock.rules.binding import unbound

DEFAULT_AUDITOR = Path(__file__).with_name("auditor.md")


def appoint(
    space: Workspace,
    reference: naming.Reference | None,
    matches: Sequence[Match],
    mapped: Mapping[str, str],
) -> Named:
    pairs = [match.pair for match in matches]
    cases = Setting(pairs, "pairwise", {**space.history.mappings, **mapped})
    source = reference or DEFAULT_AUDITOR
    name, criterion = naming.resolve(space, source, cases)
    name, rule = name if reference else "the default auditor", _plain(criterion.rule)
    for version in space.history.versions:
        if unbound(_plain(naming.resolve(space, version).criterion.rule)) == unbound(rule):
            raise CriterionError(
                f"The auditor is this project's {version}, which cannot audit what it has shaped.",
                "Leave out --auditor, or name a judge that has never been a version here.",
            )
    if rule.gives != "pairwise":
        raise CriterionError(
            f"{name} gives {KINDS[rule.gives]}, but an auditor chooses between two outputs.",
            "Leave out --auditor, or name a prompt with {output_a} and {output_b}.",
        )
    # A prompt would otherwise inherit the scope and the columns of the criterion under audit.
    standard = Standard().granting(rule) if naming.is_prompt(source) else criterion
    named = naming.with_judges(space, Named(name, standard.with_rule(rule)))
    naming.check_fit(space, named, pairs, "the columns that both files agree on")
    return named


def hear(
    space: Workspace, auditor: Named, matches: Sequence[Match]
) -> list[tuple[Judgment, Judgment] | None]:
    """Each pair with the evolved output first, then second. None where the two are the same."""

    def ask(requests: Sequence[Request], step: str) -> list[Reply]:
        # No other request has a negative sample index, so none shares a stored reply with these.
        apart = [replace(request, sample=-1 - request.sample) for request in requests]
        # Without its token probabilities, a reply counts only for what it says.
        return [replace(reply, tokens=()) for reply in space.ask(apart, "Auditing")]

    differ = [len(set(match.pair.case.outputs)) > 1 for match in matches]
    pairs = [match.pair for match, differs in zip(matches, differ, strict=True) if differs]
    # Its columns are those that both files agree on, so none belongs to a side.
    swapped = [replace(p, case=replace(p.case, outputs=p.case.outputs[::-1])) for p in pairs]
    orders = (judge(space, auditor.criterion, rows, ask) for rows in (pairs, swapped))
    heard = zip(*orders, strict=True)
    return [next(heard) if differs else None for differs in differ]


def shared_models(space: Workspace, auditor: Named) -> dict[str, list[str]]:
    """The roles that the auditor's models had in making the current criterion."""
    history, shared = space.history, defaultdict(list)
    if history.current:
        record = space.ledger.detail(history.versions[history.current].seq)
        for role, model in record.get("models", {}).items():
            if model in auditor.criterion.rule.needs.models:
                shared[model].append(role)
    return dict(shared)


def _plain(rule: Rule) -> Rule:
    """The rule as it judges one order, since the audit compares the two itself."""
    if isinstance(rule, Panel):
        return replace(rule, of=tuple(map(_plain, rule.of)))
    if isinstance(rule, Prompt):
        return replace(rule, both_orders=False, probabilities=False)
    return rule
