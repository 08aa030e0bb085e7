"""Which labels a search may have fitted a criterion to."""

from collections.abc import Iterable

from gaugeblock.engine.naming import Named
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column, Criterion, Panel, Prompt, Rubric, Rule
from gaugeblock.rules.binding import with_models
from gaugeblock.store.events import Proposed


def searched_tasks(space: Workspace, named: Named) -> set[str]:
    """The development tasks of the last search that made the rule, or a possible ancestor."""
    rule, made = _unbound(named.criterion.rule), []
    found: dict[int, Rule] = {}
    for seq, _, event in space.ledger.of(Proposed):
        proposed = _unbound(Criterion.from_toml(event.criterion).rule)
        if event.odds is not None:
            found[seq] = proposed
            made += [seq] * (proposed == rule)
        elif proposed == rule and not made and not _may_descend(rule, found.values()):
            return set()
    # A column that is named as such was chosen by the person who named it.
    if named.name.startswith("column:") and not _may_descend(rule, found.values()):
        return set()
    last = max(made or (found if _may_descend(rule, found.values()) else ()), default=0)
    tiers = space.vault.tiers()
    return {task for task in space.vault.tasks_labelled_before(last) if tiers.get(task) == "dev"}


def _unbound(rule: Rule) -> Rule:
    """Another model does not make a fitted rule innocent."""
    return with_models(rule, dict.fromkeys(rule.needs.models, ""))


def _may_descend(rule: Rule, found: Iterable[Rule]) -> bool:
    """An edited copy cannot be told from a new rule, unless it has nothing that a search fits."""
    if not (found := list(found)):
        return False
    if isinstance(rule, Column):
        return rule.pass_at is not None and any(rule.name in f.needs.columns for f in found)
    if isinstance(rule, Prompt):
        pasted = any(line in rule.text for other in found for line in _written(other))
        return bool(rule.criteria) or rule.pass_at is not None or pasted
    return True


def _written(rule: Rule) -> list[str]:
    if isinstance(rule, Panel):
        return [line for member in rule.of for line in _written(member)]
    if isinstance(rule, Rubric):
        return [card.text for card in rule.cards]
    return list(rule.criteria) if isinstance(rule, Prompt) else []
