"""DeepEval's test runs."""

from collections.abc import Iterator
from typing import Any

from gaugeblock.core.lazy import regex
from gaugeblock.tables.logs.entries import Entry, Judge, Mark, judge, numbered

_G_EVAL = regex(r"\s\[(Conversational\s)?GEval\]\s*$")


def entries(run: Any) -> Iterator[Entry]:
    settings = run.get("hyperparameters") or {}
    system = ", ".join(f"{key}={value}" for key, value in sorted(settings.items()))
    cases = [*run["testCases"], *(run.get("conversationalTestCases") or [])]
    for case in sorted(cases, key=lambda case: case.get("order") or 0):
        asked, answered = _exchange(case)
        cells = {
            "id": case["name"],
            "system": system,
            "input": asked,
            "output": answered,
            "context": case.get("retrievalContext") or case.get("context"),
            "reference": case.get("expectedOutput") or case.get("expectedOutcome"),
            "tools_called": case.get("toolsCalled"),
        }
        metrics = case.get("metricsData") or []
        marks = numbered((_G_EVAL.sub("", metric["name"]), _mark(metric)) for metric in metrics)
        metadata = case.get("metadata") or case.get("additionalMetadata") or {}
        yield Entry(cells, marks, metadata, case.get("success") if marks else None)


def _exchange(case: Any) -> tuple[object, object]:
    if "turns" not in case:
        return case["input"], case.get("actualOutput")
    turns = [{"role": turn["role"], "content": turn["content"]} for turn in case["turns"]]
    if turns[-1]["role"] != "assistant":
        return turns, ""
    return turns[:-1] or case.get("scenario"), turns[-1]["content"]


def _mark(metric: Any) -> Mark:
    score, success = metric.get("score"), metric.get("success")
    error = metric.get("error") or (None if score is not None else "it gave no score")
    by = None if error and not metric.get("verboseLogs") else _judge(metric)
    return Mark(score if success is None else success, score, metric.get("reason"), error, by)


def _judge(metric: Any) -> Judge:
    prompt = ""
    opening, _, rest = (metric.get("verboseLogs") or "").partition("Criteria:\n")
    criteria, _, rest = rest.partition("\nEvaluation Steps:\n")
    steps, is_defined, rest = rest.partition("\nRubric:\n")
    if is_defined and not opening:
        parts = map(str.rstrip, (criteria, steps, rest.partition("\nScore: ")[0]))
        criteria, steps, rubric = ("" if part == "None" else part for part in parts)
        # Given criteria, the model writes the steps anew in every run.
        prompt = "\n\n".join(filter(None, (criteria or steps, rubric)))
    settings = metric.get("threshold"), metric.get("strictMode")
    return judge(metric.get("evaluationModel"), prompt, *settings)
