"""A model judge, two code scorers, expectations, and made-up people who label and relabel."""

from pathlib import Path

import mlflow
from mlflow.entities import AssessmentSource
from mlflow.genai import evaluate, make_judge, scorer
from openai import OpenAI
from scene import CHAT, RUNS


@scorer
def length(outputs):
    return len(str(outputs))


@scorer
def short(outputs):
    return "yes" if len(str(outputs)) < 18 else "no"


@mlflow.trace(span_type="RETRIEVER")
def retrieve():
    return [{"page_content": "An atlas."}, {"page_content": "A map."}]


def application(system):
    @mlflow.trace
    def predict(question=None, messages=None):
        retrieve()
        reply = OpenAI().chat.completions.create(
            model=system, messages=messages or [{"role": "user", "content": question}]
        )
        return reply if messages else reply.choices[0].message.content

    return predict


def person(name):
    return AssessmentSource(source_type="HUMAN", source_id=name)


def label(trace, name, value):
    return mlflow.log_feedback(trace_id=trace, name="right", value=value, source=person(name))


def traces(run_id):
    found = mlflow.search_traces(run_id=run_id, return_type="list")
    return sorted(found, key=lambda trace: trace.info.request_time)


mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.openai.autolog()
for run in RUNS[:-1]:  # Its judges have no threshold.
    inputs = [{"question": question} for question in run.questions]
    inputs += [{"messages": CHAT}] if run.name == "full" else []
    judge = make_judge(
        name="right",
        instructions=run.rubric + " {{ inputs }} {{ outputs }}",
        model=f"openai:/{run.judge}",
        feedback_value_type=bool,
    )
    data = [{"inputs": given, "expectations": {"expected_response": "GOOD"}} for given in inputs]
    predict = application(run.system)
    run_id = evaluate(data=data, predict_fn=predict, scorers=[judge, length, short]).run_id
    if run.name == "full":
        first, second, third, *_ = (trace.info.trace_id for trace in traces(run_id))
        label(first, "ann", True)
        label(first, "bo", True)
        label(third, "ann", True)
        label(third, "bo", False)
        mlflow.override_feedback(
            trace_id=second,
            assessment_id=label(second, "ann", True).assessment_id,
            value=False,
            source=person("ann"),
        )
        [verdict] = [a for a in mlflow.get_trace(first).info.assessments if a.rationale]
        mlflow.override_feedback(
            trace_id=first, assessment_id=verdict.assessment_id, value=False, source=person("cy")
        )
    lines = [trace.to_json() + "\n" for trace in traces(run_id)]
    Path(f"mlflow_{run.name}.jsonl").write_text("".join(lines))
