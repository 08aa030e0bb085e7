"""Which labels may measure a criterion: unsealed, drawn at random, and unsearched.

Every command that reports a figure asks here. No label's value is read.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from math import inf
from typing import Literal, TypeAlias

from gaugeblock.core.cases import Row
from gaugeblock.core.hashing import uniform
from gaugeblock.core.spool import Lookup, beside
from gaugeblock.engine.judging import tiers_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column, Criterion, Detector, Panel, Prompt, Rubric, Rule
from gaugeblock.rules.binding import unbound
from gaugeblock.store.events import Drew, Proposed
from gaugeblock.store.vault import DRAWN_FOR

NEGLIGIBLE_SHARE = 0.05

Unfair: TypeAlias = Literal["handpicked", "searched"]
Bar: TypeAlias = Literal["sealed", "uneven"] | Unfair


def bars(
    space: Workspace, criterion: Criterion | None, rows: Sequence[Row]
) -> Iterable[Bar | None]:
    """Why a label on each row of a file could not be used, if it could not."""
    if not space.vault.tiers() and not any(row.split for row in rows):
        return repeat(None, len(rows))
    unfair, tasks = unfair_tasks(space, criterion), space.vault.tasks_of(rows)
    tiered = zip(tiers_of(space, rows, tasks), tasks, strict=True)
    barred: Sequence[Bar | None] = beside(
        rows, ("sealed" if tier in ("gate", "final") else unfair.get(task) for tier, task in tiered)
    )
    usable = (not bar and row.label is not None for bar, row in zip(barred, rows, strict=True))
    extra = Lookup[Bar]((task, "uneven") for task in surplus(space, tasks, usable))
    return (extra.get(task) or bar for task, bar in zip(tasks, barred, strict=True))


def surplus(space: Workspace, tasks: Sequence[str], usable: Iterable[bool]) -> Iterable[str]:
    """The tasks to leave out, so that each part of a file is labelled as densely as the others.

    A draw reaches only the tasks that were added before it, and later ones may be unlike those.
    """
    if not (draws := [entry.seq for entry in space.ledger.of(Drew)]):
        return ()
    arrivals = space.vault.task_arrivals()

    def part(task: str) -> int:
        return bisect(draws, arrivals.get(task, inf))

    offered = beside(tasks, compress(tasks, usable))
    sizes, labelled = Counter(map(part, tasks)), Counter(map(part, offered))
    shares = {p: labelled[p] / n for p, n in sizes.items() if n > NEGLIGIBLE_SHARE * len(tasks)}
    least = min(shares.values(), default=1)
    return (t for t in offered if uniform("surplus", t) * shares.get(part(t), 0) > least)


def unfair_tasks(space: Workspace, criterion: Criterion | None) -> dict[str, Unfair]:
    """The project's tasks whose labels give no fair figure, even once they are open."""
    vault, tiers = space.vault, space.vault.tiers()
    seen = vault.tasks_labelled_before(_last_search(space, criterion.rule) if criterion else 0)
    searched: dict[str, Unfair] = {task: "searched" for task in seen if tiers.get(task) == "dev"}
    labels = vault.all_labels(space.ledger.next_seq)
    picked = (key for key, label in labels.items() if label.layer or label.drawn != "random")
    # What is left of tasks that cases were chosen from is no more random than the chosen.
    needs = space.draws.needs()
    sifted = (task for task, need in needs.items() if need in DRAWN_FOR)
    chosen = [*(row.task for row in vault.rows(picked).values()), *sifted]
    unfair: dict[str, Unfair] = searched | dict.fromkeys(chosen, "handpicked")
    # Only as a whole are those tasks a random part of a file, so a search has seen all or none.
    stretch = [task for task, need in needs.items() if need == "dev"]
    if searched.keys() & stretch:
        unfair.update(dict.fromkeys(stretch, "searched"))
    return unfair


def _last_search(space: Workspace, rule: Rule) -> int:
    """The event of the last search that the rule may come from, or else 0."""
    rule, born = unbound(rule), space.ledger.next_seq
    finalists: dict[int, Rule] = {}
    for seq, _, event in space.ledger.of(Proposed):
        frozen = unbound(Criterion.from_toml(event.criterion).rule)
        if event.search:
            finalists[seq] = frozen
        if frozen == rule:
            born = min(born, seq)
    made = [seq for seq, found in finalists.items() if found == rule]
    if born not in made and any(_may_copy(rule, f) for seq, f in finalists.items() if seq < born):
        return max(made or finalists)
    # A search that ends on the judge that it was given has fitted nothing.
    return 0 if born not in made and _is_plain(rule) else max(made, default=0)


def _is_plain(rule: Rule) -> bool:
    """Whether it is a column or a prompt with none of the settings that a search fits."""
    if isinstance(rule, Prompt):
        return rule.pass_at is None and not rule.criteria
    return isinstance(rule, Column) and rule.pass_at is None


def _may_copy(rule: Rule, finalist: Rule) -> bool:
    """Nothing records where an edit came from, so most copies cannot be told from new rules."""
    if isinstance(rule, Column):
        # A search that ends on one column has chosen it, whatever guards it sets in the root.
        is_single = isinstance(getattr(finalist, "expression", finalist), Column | Detector)
        is_all_of_it = is_single and finalist.needs.columns == (rule.name,)
        return is_all_of_it if _is_plain(rule) else rule.name in finalist.needs.columns
    if isinstance(rule, Prompt) and _is_plain(rule):
        return any(line in rule.text for line in _written(finalist))
    return True


def _written(rule: Rule) -> Iterator[str]:
    """The lines that a search may have put into a rule."""
    if isinstance(rule, Panel):
        yield from (line for member in rule.of for line in _written(member))
    elif isinstance(rule, Rubric):
        yield from (card.text for card in rule.cards)
    elif isinstance(rule, Prompt):
        yield from rule.criteria
    else:
        settings = (detector.settings for detector in rule.detectors())
        yield from (one["requirement"] for one in settings if "requirement" in one)
