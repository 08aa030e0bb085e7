"""A criterion as an Inspect scorer."""

from dataclasses import dataclass
from typing import Any

from gaugeblock.core.errors import CriterionError, needs_extra
from gaugeblock.integrations.ruler import Given, Ruler
from gaugeblock.tables.logs.inspect import entry_of

with needs_extra("inspect"):
    from inspect_ai import scorer as scoring
    from inspect_ai.solver import TaskState

_REASONS = {"abstain": "abstained", "error": "grader_failed"}


def scorer(criterion: Given, **options: Any) -> scoring.Scorer:
    """The target is the column `reference`, and the sample's metadata holds the others.

    The log records the criterion's path, hash and model, from which `inspect score` rebuilds it.
    """
    ruler = Ruler(criterion, **options)
    if models := ruler.scorer.needs.models:
        options["model"] = list(models)
    return _registered(_Loaded(str(ruler.path), ruler), hash=ruler.hash, **options)


@dataclass
class _Loaded:
    """Inspect records an object by its `name`, so this comes back from a log as a path."""

    name: str
    ruler: Ruler


@scoring.metric(scores="unreduced")
def rulers() -> scoring.Metric:
    """Always 1. A retry keeps the finished samples, even if the criterion was edited meanwhile."""

    def count(scores: list[scoring.SampleScore]) -> int:
        hashes = {(one.score.metadata or {}).get("criterion") for one in scores} - {None}
        if len(hashes) > 1:
            raise CriterionError(
                "These samples were scored by different criteria, so they have no common mean.",
                "Score them all again with `inspect score`.",
            )
        return len(hashes)

    return count


def _build(path: str | _Loaded, hash: str = "", **options: Any) -> scoring.Scorer:
    ruler = path.ruler if isinstance(path, _Loaded) else Ruler(path, **options)
    if hash and hash != ruler.hash:
        raise CriterionError(
            f"{ruler.path} is no longer the criterion that this log recorded.",
            "Restore it, or score with the new one: --scorer gaugeblock -S path=FILE.",
        )

    async def score(state: TaskState, target: scoring.Target) -> scoring.Score:
        cells = entry_of(_as_logged(state, target), "", 1).cells
        reference = {"reference": cells["reference"]} if cells["reference"] else {}
        judgment = await ruler.ajudge(cells["input"], cells["output"], state.metadata | reference)
        details: dict[str, Any] = {
            "explanation": judgment.feedback,
            "metadata": {"criterion": ruler.hash, "fired": [f.detector for f in judgment.fired]},
        }
        if judgment.value is None:
            return scoring.Score.unscored(reason=_REASONS[judgment.status], **details)
        return scoring.Score(value=judgment.value, **details)

    return score


# Inspect puts a package's name before its scorers' names, but logs them without it, and so
# cannot find them again.
_build.__module__ = ""
_registered = scoring.scorer([scoring.mean(), scoring.stderr(), rulers()], "gaugeblock")(_build)


def _as_logged(state: TaskState, target: scoring.Target) -> dict[str, Any]:
    """So that a criterion meets the same text here as when it was evolved on a log."""
    given = state.input
    return {
        "id": state.sample_id,
        "input": given if isinstance(given, str) else [m.model_dump() for m in given],
        "choices": [c.value for c in sorted(state.choices, key=lambda c: c.original_position)],
        "target": target.target,
        "messages": [message.model_dump() for message in state.messages],
        "output": state.output.model_dump(),
    }
