"""The earlier labels from which a trial can tell what share of the outputs pass."""

from statistics import fmean

from msgspec import Struct

from gaugeblock.engine.fair_labels import unfair_tasks
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.shares import Counts, share_of_passes
from gaugeblock.store.vault import Vault

_MOST_TASKS = 400


class Known(Struct, frozen=True):
    """Only cases on which the two sides agree count here. It holds no label."""

    labelled: dict[str, bool] = {}
    """For one case of each task, whether both pass it."""
    approved: float = 0.0
    """The share of the unlabelled cases that both pass."""
    unlabelled: int = 0
    """Their tasks."""

    def counts(self, vault: Vault) -> Counts:
        labels = vault.labels_of(self.labelled)
        good, bad = (
            [self.labelled[key] for key, label in labels.items() if label.verdict == verdict]
            for verdict in ("pass", "fail")
        )
        return share_of_passes(good, bad, self.approved, self.unlabelled)


def known(space: Workspace, contest: Contest) -> Known:
    """A side errs less on labels that its search saw, so those are left out."""
    if not contest.dev.labels.is_balanced:
        return Known()
    vault, tiers, has_label = space.vault, space.vault.tiers(), space.vault.labelled_keys()
    unfair = {task for side in contest.sides for task in unfair_tasks(space, side)}
    fair = (task for task in vault.label_counts() if task not in unfair and tiers[task] != "final")
    stored = vault.outputs(sorted(fair)[:_MOST_TASKS])
    if not any(side.rule.needs.peers for side in contest.sides):
        stored = [case for case in stored if case.key in has_label]
    by_task = {
        stored[at].row.task: (stored[at].key, approved)
        for at, approved in _agreements(contest, Sample(space, stored)).items()
        if stored[at].key in has_label
    }
    rows, agreed = contest.sample.rows, _agreements(contest, contest.sample)
    others = [at for at in agreed if rows[at].label is None]
    approved = fmean([agreed[at] for at in others] or [0])
    return Known(dict(by_task.values()), approved, len({rows[at].task for at in others}))


def _agreements(contest: Contest, sample: Sample) -> dict[int, bool]:
    new, old = map(sample.verdicts, contest.sides)
    same = (at for at, row in enumerate(sample.rows) if old[at] == new[at] and contest.counts(row))
    return {at: new[at] == "pass" for at in same}
