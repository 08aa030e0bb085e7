"""Inspect's logs: a header, and a sample for each input and epoch."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from gaugeblock.core.errors import InputError
from gaugeblock.tables.cells import as_text
from gaugeblock.tables.chat import input_text
from gaugeblock.tables.logs.entries import Entry, Judge, Mark, judge, numbered

# As Inspect counts them, so a column's mean is the accuracy that it reports.
_LETTERS = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_FAILURES = ("grader_failed", "scoring_failed")
_UNPARSED = "Grade not found in model output"
"""Earlier releases record it as incorrect."""
_DECODING = ("temperature", "top_p", "top_k", "max_tokens", "system_message")
_REASONING = ("reasoning_effort", "reasoning_tokens", "effort")


def entries(name: str, header: Any, samples: Iterable[Any]) -> Iterator[Entry]:
    run = header["eval"]
    epochs = run["config"].get("epochs") or 1
    options = _options(run.get("scorers") or [])
    graders: dict[str, set[Judge]] = defaultdict(set)
    read = []
    for sample in samples:
        for scorer, grader in _graders(sample):
            graders[scorer].add(grader)
        order = (sample["epoch"], str(sample["id"]).zfill(20))
        read.append((order, entry_of(sample, run["model"], epochs), sample.get("scores") or {}))
    _check_finished(name, header, len(read), epochs)

    parts: dict[str, dict[str, None]] = {scorer: {} for scorer in options}
    for _, _, scores in read:
        for scorer, score in scores.items():
            parts.setdefault(scorer, {}).update(dict.fromkeys(_parts(score.get("value"))))
    judges = {scorer: _judge(options.get(scorer, {}), graders[scorer]) for scorer in parts}
    for _, entry, scores in sorted(read, key=lambda item: item[0]):
        entry.marks = numbered(
            (scorer + part, _mark(scores.get(scorer), part, entry.failure, judges[scorer]))
            for scorer in parts
            for part in parts[scorer] or [""]
        )
        yield entry


def _check_finished(name: str, header: Any, count: int, epochs: int) -> None:
    status = header.get("status", "started")
    planned = len(header["eval"]["dataset"].get("sample_ids") or []) * epochs
    if status == "started" or (status != "success" and count < planned):
        raise InputError(
            f"{name} is of an Inspect run that did not finish: its status is {status!r}, "
            f"with {count:,} of {planned:,} samples.",
            "Wait for it, or finish it with `inspect eval-retry`.",
        )
    if not count:
        raise InputError(
            f"{name} is an Inspect log without samples.", "Run it without --no-log-samples."
        )
    if count < (header.get("results") or {}).get("completed_samples", 0):
        raise ValueError(f"it holds only {count:,} of its samples")


def entry_of(sample: Any, model: str, epochs: int) -> Entry:
    choices = [f"{chr(ord('A') + at)}) {c}" for at, c in enumerate(sample.get("choices") or [])]
    target = sample.get("target")
    cells = {
        "id": f"{sample['id']}#{sample['epoch']}" if epochs > 1 else sample["id"],
        "task": sample["id"],
        "system": model,
        "input": "\n".join([input_text(sample["input"]), *choices]),
        "output": _output(sample),
        "reference": ("\n".join(target) if isinstance(target, list) else target) or None,
    }
    metadata = {k: v for k, v in sample.get("metadata", {}).items() if not isinstance(v, dict)}
    entry = Entry(cells, {}, metadata)
    if error := sample.get("error"):
        entry.failure = error["message"] or "the sample failed"
        entry.crash = None if _reached_scoring(sample) else entry.failure
    elif sample.get("invalidation"):
        entry.crash = "the sample was invalidated"
    return entry


def _output(sample: Any) -> object:
    messages, output = sample.get("messages") or [], sample["output"]
    if any(message.get("tool_calls") for message in messages):
        given = sample["input"]
        return [_with_calls(m) for m in messages[len(given) if isinstance(given, list) else 0 :]]
    return output.get("completion") or [c["message"] for c in output["choices"][:1]] or ""


def _with_calls(message: Any) -> dict[str, object]:
    calls = [call | {"name": call["function"]} for call in message.get("tool_calls") or []]
    failed = (message.get("error") or {}).get("message")
    return {"role": message["role"], "content": failed or message["content"], "tool_calls": calls}


def _reached_scoring(sample: Any) -> bool:
    """A scorer's exception and a solver's are recorded alike, but for the events before them."""
    for event in sample.get("events") or []:
        if event["event"] == "error" or event.get("type") == "scorer":
            return bool(event["event"] != "error")
    return False


def _options(scorers: list[Any]) -> dict[str, Any]:
    """By the names in the samples, where a scorer's second use is NAME1."""
    uses: Counter[str] = Counter()
    options = {}
    for scorer in scorers:
        options[f"{scorer['name']}{uses[scorer['name']] or ''}"] = scorer.get("options") or {}
        uses[scorer["name"]] += 1
    return options


def _graders(sample: Any) -> Iterator[tuple[str, Judge]]:
    """The models that each scorer called. Unless told otherwise, it calls the one under test."""
    scorer = None
    for event in sample.get("events") or []:
        if event.get("type") == "scorer":
            scorer = event["name"]
        elif scorer and event["event"] == "model":
            settings = map(event["config"].get, (*_DECODING, *_REASONING))
            yield scorer, judge(event["model"], "", *settings)


def _judge(options: Any, graders: set[Judge]) -> Judge:
    models = ", ".join(sorted({grader.model for grader in graders}))
    prompt = "\n\n".join(as_text(options[k]) for k in ("template", "instructions") if k in options)
    settings = {key: value for key, value in options.items() if key != "model"}
    return judge(models or options.get("model"), prompt, settings, sorted(graders))


def _parts(value: object) -> dict[str, object]:
    """A score may hold several values. Each gets a column, named by a suffix."""
    if isinstance(value, list):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        return {f".{key}": part for key, part in value.items()}
    return {}


def _mark(score: Any, part: str, failure: object, by: Judge) -> Mark:
    if score is None or score.get("reason") == "excluded":
        return Mark(error=None if score else failure, by=by)
    value, explanation = score.get("value"), as_text(score.get("explanation"))
    if parts := _parts(value):
        if part not in parts:
            return Mark(by=by)
        value = parts[part]
    is_unscored = value is None or (isinstance(value, float) and math.isnan(value))
    if is_unscored or score.get("reason") in _FAILURES or explanation.startswith(_UNPARSED):
        return Mark(error=explanation or score.get("reason") or "it gave no score", by=by)
    return Mark(_LETTERS.get(as_text(value), value), reason=explanation, by=by)
