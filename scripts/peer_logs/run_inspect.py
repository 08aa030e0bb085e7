"""Two epochs, a model grader, a string match, and scorers that give letters and a dict."""

import shutil

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, accuracy, includes, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from scene import CHAT, RUNS


@scorer(metrics=[accuracy()])
def letters():
    async def score(state, target):
        return Score(value={"GOOD": "C", "BAD": "P"}.get(state.output.completion.split()[-1], "N"))

    return score


@scorer(metrics={"*": [mean()]})
def shape():
    async def score(state, target):
        text = state.output.completion
        return Score(value={"length": len(text), "short": len(text) < 18})

    return score


@tool
def atlas():
    async def look_up(country: str):
        """Find a capital.

        Args:
            country: Its name.
        """
        return "Bamako, " * 20

    return look_up


def save(name, task, system, **settings):
    [log] = eval(task, f"openai-api/mock/{system}", max_retries=0, display="none", **settings)
    shutil.copy(log.location, f"inspect_{name}.eval")
    return log


for run in RUNS[:-1]:  # Its graders have no threshold.
    is_full = run.name == "full"
    samples = [Sample(q, target="GOOD", metadata={"topic": "maps"}) for q in run.questions]
    if is_full:
        system, user = (message["content"] for message in CHAT)
        chat = [ChatMessageSystem(content=system), ChatMessageUser(content=user)]
        samples.append(Sample(chat, target=["GOOD", "Suva"]))
    grader = model_graded_qa(instructions=f"{run.rubric} End with GRADE: C or GRADE: I.")
    log = save(
        run.name,
        Task(samples, scorer=[includes(), grader, letters(), shape()]),
        run.system,
        model_roles={"grader": f"openai-api/mock/{run.judge}"},
        epochs=2 if is_full else 1,
        fail_on_error=False,
    )
    if is_full:
        write_eval_log(log, "inspect_full.json", format="json")

named = model_graded_qa(model="openai-api/mock/gpt-4o", instructions="Strictly. GRADE: C or I.")
agent = Task(
    [Sample("Capital of Mali?", choices=["Bamako", "Gao"], target="A", id="mali")],
    solver=[use_tools(atlas()), generate()],
    scorer=[model_graded_qa(), named],
)
save("agent", agent, "writer-1")
doomed = Task([Sample(question) for question in reversed(RUNS[0].questions)], scorer=includes())
save("stopped", doomed, "writer-1", max_samples=1)
