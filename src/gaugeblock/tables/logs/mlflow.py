"""MLflow's traces, with the assessments of judges and of people."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any, TypeAlias

from gaugeblock.core.cases import Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.tables.chat import is_chat
from gaugeblock.tables.logs.entries import Entry, Mark, judge, numbered
from gaugeblock.tables.names import column_name

Answers: TypeAlias = dict[str, dict[str, Verdict]]
"""By question, then by person."""

_IDENTITY = ("mlflow.assessment.scorerDigest", "mlflow.assessment.scorerVersion")


def entries(name: str, traces: list[Any]) -> Iterator[Entry]:
    # A scorer's own calls can be traced too.
    traces = [t for t in traces if "mlflow.trace.sourceScorer" not in t["info"].get("tags", {})]
    read = [(_entry(name, trace), _answers(trace)) for trace in traces]
    questions = {question for _, answers in read for question in answers}
    judged = questions & {column_name(scorer) for entry, _ in read for scorer in entry.marks}
    meant = judged or questions
    chosen = min(meant) if len(meant) == 1 else ""
    people = {person for _, answers in read for person in answers.get(chosen, {})}
    for entry, answers in read:
        for question, said in answers.items():
            column = "label" if question == chosen else f"human.{question}"
            entry.cells[column] = _consensus(list(said.values()))
        if len(people) > 1:
            entry.cells |= {f"label.{who}": said for who, said in answers.get(chosen, {}).items()}
        yield entry


def _entry(name: str, trace: Any) -> Entry:
    info, spans = trace["info"], trace["data"].get("spans") or []
    root = next((span for span in spans if not span.get("parent_span_id")), None)
    if root is None:
        raise InputError(
            f"In {name}, the trace {info['trace_id']} lacks the span with its input and output.",
            "Export it again once it has finished, with include_spans=True.",
        )
    expected = {
        column_name(found["assessment_name"]): _value(found["expectation"])
        for found in _assessments(trace, "expectation")
    }
    passages = [
        document.get("page_content") if isinstance(document, dict) else document
        for span in spans
        if _attribute(span, "spanType") == "RETRIEVER"
        for document in _attribute(span, "spanOutputs") or []
    ]
    models = filter(None, (_attribute(span, "llm.model") for span in spans))
    cells = {
        "id": info["trace_id"],
        "system": info.get("trace_metadata", {}).get("mlflow.modelId") or next(models, None),
        "input": input_of(_attribute(root, "spanInputs")),
        "output": output_of(_attribute(root, "spanOutputs")),
        "context": passages or None,
        "reference": expected.pop("expected_response", None),
    }
    entry = Entry(cells, _marks(trace), expected)
    if info["state"] in ("ERROR", "IN_PROGRESS"):
        entry.crash = root["status"].get("message") or f"the trace's state is {info['state']}"
    return entry


def _attribute(span: Any, name: str) -> Any:
    return json.loads(span["attributes"].get(f"mlflow.{name}", "null"))


def input_of(arguments: Any) -> object:
    if not isinstance(arguments, dict):
        return arguments
    given = {name: value for name, value in arguments.items() if value is not None}
    if len(given) == 1:
        return input_of(*given.values())
    return next(filter(is_chat, given.values()), given)


def output_of(returned: object) -> object:
    match returned:
        case {"choices": [{"message": reply}, *_]} | {"output": [*_, reply]} if is_chat(reply):
            return reply
    return returned


def _value(holder: Any) -> object:
    serialised = holder.get("serialized_value")
    return json.loads(serialised["value"]) if serialised else holder.get("value")


def _assessments(trace: Any, kind: str) -> list[Any]:
    """In the order in which each supersedes the last."""
    found = [each for each in trace["info"].get("assessments") or [] if kind in each]
    return sorted(found, key=lambda each: (each.get("valid", True), each["create_time"]))


def _inner_span(trace: Any, assessment: Any) -> str:
    """The step that an assessment is about; empty if it is about the whole trace."""
    inner = (span["span_id"] for span in trace["data"]["spans"] if span.get("parent_span_id"))
    span_id: str = assessment.get("span_id") or ""
    return span_id if span_id and base64.b64encode(bytes.fromhex(span_id)).decode() in inner else ""


def _marks(trace: Any) -> dict[str, Mark]:
    """A verdict that a person overrode is marked invalid, but it is still what the judge said."""
    latest = {}
    for found in _assessments(trace, "feedback"):
        source, metadata = found["source"], found.get("metadata") or {}
        if source["source_type"] == "HUMAN":
            continue
        value, error = _value(found["feedback"]), found["feedback"].get("error")
        if error or value is None:
            mark = Mark(error=(error or {}).get("error_message") or "it gave no value")
        else:
            model = source["source_id"] if source["source_type"] != "CODE" else ""
            by = judge(model, metadata.get("guideline"), *map(metadata.get, _IDENTITY))
            mark = Mark(value, reason=found.get("rationale"), by=by)
        about = _inner_span(trace, found), metadata.get("chunk_index")
        latest[found["assessment_name"], about] = mark
    return numbered((scorer, mark) for (scorer, _), mark in latest.items())


def _answers(trace: Any) -> Answers:
    answers: Answers = defaultdict(dict)
    for found in _assessments(trace, "feedback"):
        source = found["source"]
        if source["source_type"] != "HUMAN" or not found.get("valid", True):
            continue
        try:
            verdict = parse_verdict(_value(found["feedback"]))
        except ValueError:  # A comment.
            continue
        if verdict is not None and not _inner_span(trace, found):
            person = column_name(source.get("source_id"))
            answers[column_name(found["assessment_name"])][person] = verdict
    return answers


def _consensus(verdicts: list[Verdict]) -> Verdict | None:
    """The mean of grades, or else the verdict of more than half."""
    grades = [verdict for verdict in verdicts if isinstance(verdict, float)]
    if len(grades) == len(verdicts) and not {0, 1}.issuperset(grades):
        return fmean(grades)
    verdict, count = Counter(verdicts).most_common(1)[0]
    return verdict if 2 * count > len(verdicts) else None
