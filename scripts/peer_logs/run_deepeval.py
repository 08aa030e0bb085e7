"""G-Eval with given and with generated steps, a metric with no model, and a conversation."""

from pathlib import Path

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import ConversationalGEval, ExactMatchMetric, GEval
from deepeval.test_case import (
    ConversationalTestCase,
    LLMTestCase,
    MultiTurnParams,
    SingleTurnParams,
    Turn,
)
from scene import CHAT, FATES, RUNS, answer


def save(name, cases, metrics, system):
    evaluate(
        cases,
        metrics,
        hyperparameters={"model": system},
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(
            show_indicator=False, print_results=False, results_folder=name
        ),
        error_config=ErrorConfig(ignore_errors=True, skip_on_missing_params=True),
    )
    next(Path(name).glob("*.json")).rename(f"deepeval_{name}.json")


for run in RUNS:
    cases = [
        LLMTestCase(
            input=question,
            actual_output=answer(run.system, question),
            expected_output=None if FATES.get(question) == "BAD" else "writer-1 says GOOD",
            retrieval_context=["An atlas.", "A map."],
        )
        for question in run.questions
        if FATES.get(question) != "CRASH"  # It is handed outputs, and runs no system.
    ]
    shared = {"model": run.judge, "threshold": run.threshold}
    sees = {"evaluation_params": [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]}
    metrics = [
        GEval(name="Right", evaluation_steps=[run.rubric], **sees, **shared),
        GEval(name="Planned", criteria=run.rubric, **sees, **shared),
        ExactMatchMetric(),
    ]
    save(run.name, cases, metrics, run.system)

said = ["Hello.", "Hello!", CHAT[-1]["content"], answer("writer-1", "")]
turns = [Turn(role=("user", "assistant")[at % 2], content=text) for at, text in enumerate(said)]
metric = ConversationalGEval(
    "Right", [MultiTurnParams.CONTENT], RUNS[0].rubric, model=RUNS[0].judge
)
save("chat", [ConversationalTestCase(turns=turns)], [metric], "writer-1")
