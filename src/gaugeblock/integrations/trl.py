"""A criterion as a reward function for TRL's GRPO and RLOO trainers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from gaugeblock.core.errors import CriterionError
from gaugeblock.integrations.ruler import Given, Ruler, others


class Reward(Ruler):
    """Rewards from 0 to 1. A prompt's completions are peers, and the data set holds the columns.

    A criterion of pairs rewards the share of its peers that a completion beats or, if the data
    set has one, a win against the `baseline`.

    Args:
        unscored: The reward without a verdict. TRL leaves `None` out of the group's mean.
    """

    def __init__(self, criterion: Given, *, unscored: float | None = None, **options: Any) -> None:
        super().__init__(criterion, **options)
        self._unscored, self.__name__ = unscored, self.name

    def __call__(
        self,
        prompts: Sequence[object],
        completions: Sequence[object],
        completion_ids: object = None,
        log_metric: Callable[[str, float], None] | None = None,
        **given: Any,
    ) -> list[float | None]:
        columns = {name: cells for name, cells in others(given).items() if isinstance(cells, list)}
        cases = [
            {name: cells[at] for name, cells in columns.items()} | {"input": prompt}
            for at, prompt in enumerate(prompts)
        ]
        if self.scorer.kind != "pairwise":
            rewards = self._shares(cases, output=completions)
        elif "baseline" in given:
            rewards = self._shares(cases, output_a=completions, output_b=given["baseline"])
        else:
            rewards = self._win_rates(cases, completions)
        if log_metric:
            log_metric(f"rewards/{self.name}/unscored", rewards.count(None) / len(rewards))
        return [self._unscored if reward is None else reward for reward in rewards]

    def _shares(
        self, cases: list[dict[str, Any]], **outputs: Sequence[object]
    ) -> list[float | None]:
        rows = [
            case | dict(zip(outputs, cells, strict=True))
            for case, *cells in zip(cases, *outputs.values(), strict=True)
        ]
        return [self.share(self.counted(judgment)) for judgment in self.scorer.batch(rows)]

    def _win_rates(
        self, cases: list[dict[str, Any]], completions: Sequence[object]
    ) -> list[float | None]:
        groups = defaultdict(list)
        for at, case in enumerate(cases):
            groups[repr((case["input"], case.get("context")))].append(at)
        pairs = [pair for group in groups.values() for pair in combinations(group, 2)]
        if not pairs:
            raise CriterionError(
                f"{self.name} judges pairs, and each prompt has one completion.",
                "Generate several for each prompt, or add a `baseline` column.",
            )
        shares = self._shares(
            [cases[a] for a, _ in pairs],
            output_a=[completions[a] for a, _ in pairs],
            output_b=[completions[b] for _, b in pairs],
        )
        earned: list[list[float]] = [[] for _ in cases]
        for (a, b), share in zip(pairs, shares, strict=True):
            if share is not None:
                earned[a].append(share)
                earned[b].append(1 - share)
        return [fmean(won) if won else None for won in earned]
