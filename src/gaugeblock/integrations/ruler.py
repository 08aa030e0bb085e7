"""What every tool needs of a criterion: one output at a time, a name, a scale and a bar."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.core.judgments import Judgment, Status
from gaugeblock.scorer import Scorer
from gaugeblock.tables.names import PAIR, column_name

Given: TypeAlias = str | PathLike[str] | Scorer
Columns: TypeAlias = Mapping[str, Any]

_OURS = {"input", "output", *PAIR, "task", "peers", "baseline"}
_counting = threading.Lock()
_log = logging.getLogger("gaugeblock")


class Ruler:
    """`options` are those of `gaugeblock.load`."""

    def __init__(self, criterion: Given, **options: Any) -> None:
        if isinstance(criterion, Scorer) and options:
            raise InputError(
                f"{', '.join(options)} cannot be set on a criterion that is already loaded.",
                "Give that to `gaugeblock.load`, or pass the criterion's path.",
            )
        self.scorer = (
            criterion if isinstance(criterion, Scorer) else Scorer(Path(criterion), **options)
        )
        self.path = self.scorer.path or Path("criterion")
        self.hash = self.scorer.hash
        stem = re.sub(r"\W+", "_", self.path.stem)
        self.name = f"{stem}-{self.hash[:8]}"
        """Tools average by name, so two rulers must not share one."""
        self.counts: Counter[Status] = Counter()

    def judge(self, input: object, output: object, columns: Columns) -> Judgment:
        output, others = self._arguments(output, columns)
        return self.counted(self.scorer(input, output, **others))

    async def ajudge(self, input: object, output: object, columns: Columns) -> Judgment:
        output, others = self._arguments(output, columns)
        return self.counted(await self.scorer.acall(input, output, **others))

    def counted(self, judgment: Judgment) -> Judgment:
        with _counting:
            self.counts[judgment.status] += 1
            missed, total = self.counts.total() - self.counts["ok"], self.counts.total()
        if judgment.status != "ok":
            _log.warning(
                "%s has no verdict on %d of %d so far: %s", self.name, missed, total, judgment.note
            )
        return judgment

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.scorer.bounds if self.scorer.kind == "graded" else (0, 1)

    def required(self, judgment: Judgment) -> float:
        """The value, for a tool in which an error is the only thing that is no pass or failure."""
        if judgment.value is None:
            raise CriterionError(
                f"{self.name} gave no verdict: {judgment.note.rstrip('.')}.",
                "The output has neither passed nor failed; check the case and the judge.",
            )
        return judgment.value

    def share(self, judgment: Judgment) -> float | None:
        """The verdict from 0 to 1, which is what optimisers expect."""
        if not self.bounds:
            raise CriterionError(
                f"{self.name} states no scale for its grades.", "Give its rule a `pass_at`."
            )
        low, high = self.bounds
        return None if judgment.value is None else (judgment.value - low) / (high - low)

    def bar(self, pass_at: float | None) -> float:
        """The lowest value that passes. None is assumed, and none may pass everything."""
        if self.scorer.kind == "pass_fail":
            if pass_at is not None:
                raise InputError(f"{self.name} says pass or fail itself.", "Leave out `pass_at`.")
            return 1
        low, high = self.bounds or (float("-inf"), float("inf"))
        if pass_at is not None and low < pass_at <= high:
            return pass_at
        if self.scorer.kind == "pairwise":
            remedy = "Set `pass_at` to 1 if it must beat the baseline, or to 0.5 if a tie will do."
        else:
            remedy = f"Set `pass_at` to the lowest grade that passes: above {low:g}, to {high:g}."
        raise InputError(f"{self.name} needs a bar that an output can pass or fail.", remedy)

    def _arguments(self, output: object, columns: Columns) -> tuple[object, dict[str, Any]]:
        if self.scorer.kind == "pairwise":
            if columns.get("baseline") is None:
                raise CriterionError(
                    f"{self.name} judges pairs, and was given one output.",
                    "Give each case a `baseline`: the output to compare it with.",
                )
            output = output, columns["baseline"]
        peers = columns.get("peers")
        return output, others(columns) | {"peers": () if peers is None else peers}


def others(columns: Columns) -> dict[str, Any]:
    """A tool's own `output` or `task` column must not pass for the one being judged."""
    return {str(name): cell for name, cell in columns.items() if column_name(name) not in _OURS}


def grounds(judgment: Judgment) -> str:
    """Words for a model that reflects on scores, and might take a missing one for a fault."""
    if judgment.status == "ok":
        return judgment.feedback
    return f"The judge could not score this output, so it earned nothing.\n{judgment.feedback}"
