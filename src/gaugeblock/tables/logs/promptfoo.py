"""promptfoo's results: one for each test, prompt and provider."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gaugeblock.core.hashing import digest
from gaugeblock.core.lazy import regex
from gaugeblock.tables.cells import as_text
from gaugeblock.tables.logs.entries import Entry, Judge, Mark, judge, numbered

_ERROR = 2
"""The `failureReason` of a test that could not be run or graded."""
# Only some kinds of assertion set `graderError`.
_FAILURE = regex(
    r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error"
    r"|API (call )?error|Could not extract JSON|Error parsing output|Moderation API error"
    r"|Invalid (regex pattern|similarity score)|Could not perform remote grading"
    r"|Unknown error fetching|Embedding not found"
)
_USES_MODEL = regex(
    r"rubric|model-graded|g-eval|factuality|relevance|context-|similar|classifier|moderation"
    r"|select-best|goal-success"
)
_TEXT_FILE = regex(r"file://(?!.*\.([cm]?[jt]s|py|rb)(:[\w.:]+)?$)")
_CONNECTION = regex(r"api|url|header|basepath|organization|retries", re.IGNORECASE)
_HOLDS_REFERENCE = ("equals", "factuality", "model-graded-factuality", "similar")
_LONGEST_LABEL = 40


def entries(results: list[Any]) -> Iterator[Entry]:
    results = sorted(results, key=lambda result: (result["testIdx"], result["promptIdx"]))
    names = {result["promptIdx"]: _system(result) for result in results}
    for result in results:
        system = names[result["promptIdx"]]
        if [*names.values()].count(system) > 1:  # One model at two temperatures, say.
            system += f" #{result['promptIdx'] + 1}"
        yield _entry(result, system)


def _system(result: Any) -> str:
    provider, label = result["provider"], as_text(result["prompt"].get("label"))
    if len(label) > _LONGEST_LABEL or "\n" in label:
        label = f"prompt {digest(label)[:8]}"
    return f"{provider.get('label') or provider['id']} / {label}"


def _entry(result: Any, system: str) -> Entry:
    test, response = result["testCase"], result.get("response") or {}
    prompt, output = result["prompt"]["raw"], response.get("output")
    variables = dict(test.get("vars") or result.get("vars") or {})
    task = f"test {digest(json.dumps(variables, sort_keys=True))[:12]}" if variables else None
    # Stored outputs are graded by echoing them, and then the input is among the other variables.
    if prompt == output:
        variables = {name: value for name, value in variables.items() if value != output}
        given = {name: value for name, value in variables.items() if name != "context"}
        prompt, task = given if len(given) > 1 else next(iter(given.values()), prompt), None

    graded = (result.get("gradingResult") or {}).get("componentResults") or []
    ratings = [part["pass"] for part in graded if _assertion(part).get("type") == "human"]
    graded = [part for part in graded if _assertion(part).get("type") != "human"]
    references = (a.get("value") for a in map(_assertion, graded) if a["type"] in _HOLDS_REFERENCE)
    cells = {
        "id": f"{result['testIdx']}-{result['promptIdx']}",
        "task": task,
        "system": system,
        "input": prompt,
        "output": output,
        "context": variables.pop("context", None),
        "reference": variables.pop("reference", None) or next(references, None),
        "label": ratings[-1] if ratings else None,
    }
    marks = numbered(
        (_assertion(part).get("metric") or _assertion(part)["type"], _mark(part, test))
        for part in graded
    )
    # A person's rating overwrites `success`, which would then give the label away.
    success = None if ratings else result["success"]
    entry = Entry(
        cells, marks, (test.get("metadata") or {}) | variables, success, test.get("threshold")
    )
    if result.get("failureReason") == _ERROR or response.get("error"):
        entry.failure = response.get("error") or result.get("error") or "the test failed to run"
        entry.crash = entry.failure if response.get("error") or output is None else None
    return entry


def _assertion(part: Any) -> Any:
    of_set = (part.get("metadata") or {}).get("assertionSet")
    return part.get("assertion") or of_set or {"type": "assertion"}


def _members(part: Any) -> list[Any]:
    return part.get("componentResults") or []


def _mark(part: Any, test: Any) -> Mark:
    return Mark(
        part["pass"], part.get("score"), part.get("reason"), _error(part), _judge(part, test)
    )


def _error(part: Any) -> str | None:
    reason = as_text(part.get("reason"))
    is_flagged = (part.get("metadata") or {}).get("graderError")
    if is_flagged or (not part["pass"] and not part.get("score") and _FAILURE.match(reason)):
        return reason.partition("\nStack Trace:")[0] or "the grader failed"
    return next(filter(None, map(_error, _members(part))), None)


def _judge(part: Any, test: Any) -> Judge:
    settings = dict(_assertion(part))
    prompt = settings.pop("value", None)
    if _TEXT_FILE.match(as_text(prompt)):
        prompt = (part.get("metadata") or {}).get("renderedAssertionValue") or prompt
    provider = settings.pop("provider", None)
    if _USES_MODEL.search(settings["type"]):
        options = test.get("options") or {}
        provider = provider or options.get("provider")
        settings["rubricPrompt"] = settings.get("rubricPrompt") or options.get("rubricPrompt")
    model, config = _model(provider)
    is_set = settings["type"] == "assert-set"
    members = [_judge(member, test) for member in _members(part)] if is_set else []
    return judge(model, prompt, settings, config, members)


def _model(provider: Any) -> tuple[object, dict[str, object]]:
    """Its name and settings, without those that only say how to reach it."""
    if not isinstance(provider, dict):
        return provider, {}
    if "text" in provider or "embedding" in provider:
        return _model(provider.get("text") or provider["embedding"])
    config = {k: v for k, v in (provider.get("config") or {}).items() if not _CONNECTION.search(k)}
    return provider.get("id") or provider.get("modelName") or provider.get("label"), config
