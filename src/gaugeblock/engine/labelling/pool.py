"""The unlabelled tasks that cases are drawn from.

Choosing the odd cases leaves the ordinary ones, which are then no fair sample either. So every
draw goes through the pool in a random order, and takes all the tasks that it went through, not
only those that gave a case. What is left is as random as the pool was.
"""

from collections.abc import Mapping, Sequence

from gaugeblock.core.cases import Need, Tier
from gaugeblock.core.hashing import digest
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Drew
from gaugeblock.store.vault import DRAWN_FOR

TIERS: dict[Need, Tier] = {"gate": "gate", "dev": "dev", "final": "final", "rates": "dev"}


def fresh_tasks(space: Workspace, need: Need) -> dict[str, int]:
    """With their sizes, in the order in which they are to be taken."""
    tiers, sizes, tier = space.vault.tiers(), space.vault.task_sizes(), TIERS[need]
    unused = sizes.keys() - space.vault.declared_tasks() - space.draws.needs().keys()
    allowed = (task for task in unused if tiers.get(task, tier) == tier)
    # In an order that other draws had been through, a file that was added since would come first.
    order = "draw" if need in DRAWN_FOR else need
    return {task: sizes[task] for task in sorted(allowed, key=lambda task: digest(order, task))}


def record_draw(
    space: Workspace,
    need: Need,
    chosen: Mapping[str, Sequence[str]],
    trial: int | None = None,
    detail: object = None,
) -> None:
    """`chosen` has every task that was gone through, with the keys of the cases that it gave."""
    if not chosen:
        return
    tiers = dict.fromkeys(sorted(chosen.keys() - space.vault.tiers().keys()), TIERS[need])
    with space.transaction():
        space.draws.write_draw(need, chosen)
        space.vault.write({}, {}, tiers)
        cases = sum(map(len, chosen.values()))
        space.ledger.append(Drew(space.user, need, cases, len(chosen), trial), detail)
