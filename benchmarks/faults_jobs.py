"""The commands that `faults.py` disturbs, each on made-up data in the working folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import coevolving
import corridor
import scripted
from made_up import judged_rows, support_rows, unlabelled, write
from project import test_double_ratchet_run as ratchet
from task_sets import test_level_runs as levels

import gaugeblock as gb
from gaugeblock.demo.coding import solutions
from gaugeblock.store import database

IN_FLIGHT = 4
MODEL = f"--model openai/mock --concurrency {IN_FLIGHT}"
JUDGES = {"old": 0.65, "new": 0.95}
LABELLER = """
import scripted

def label(case):
    if "ticket " in case.output and "order number" in case.input:
        return not any(scripted.faults_in(case.output))
    return int(case.input.strip("Question ?")) % 2 == 1
"""


class Job(NamedTuple):
    command: str | Callable[[], object]
    prepare: Callable[[], object] = lambda: None
    output: str | None = None
    is_paced: bool = False
    """Whether the clock decides how draws and answers are grouped into events."""


def truth(question: str) -> str:
    return "pass" if int(question.strip("Question ?")) % 2 else "fail"


def write_inputs() -> None:
    write(Path("support.jsonl"), support_rows(100))
    write(Path("more.jsonl"), support_rows(300, 1, 100))
    write(Path("helpdesk.jsonl"), scripted.helpdesk(60))
    Path("judge.md").write_text("{input}\n{output}\n\nIs the answer polite? Reply YES or NO.\n")
    Path("strict.md").write_text("{input}\n{output}\n\nPolite, and nothing untrue? YES or NO.\n")
    Path("labeller.py").write_text(LABELLER)


def _undecided(pool: int = 200) -> None:
    project = gb.open()
    project.add(judged_rows(30, **JUDGES), unlabelled(judged_rows(pool, 1, 30, **JUDGES)))
    project.challenge("column:old")
    project.challenge("column:new")


def _undecided_prompts() -> None:
    project = gb.open()
    project.add(scripted.helpdesk(20), unlabelled(scripted.helpdesk(90, 20)))
    for prompt in ("judge.md", "strict.md"):
        project.challenge(prompt, model="openai/mock")


def _filled_sheet() -> None:
    _undecided()
    gb.open().label(export="sheet.jsonl", count=30)
    rows = map(json.loads, Path("sheet.jsonl").read_text().splitlines())
    write(Path("sheet.jsonl"), [row | {"label": truth(row["input"])} for row in rows])


def _first_schema() -> None:
    Path(".gaugeblock").mkdir()
    database.connect(Path(".gaugeblock", database.FILE_NAME), database.MIGRATIONS[:1]).close()


def _coevolve() -> None:
    gb.open().coevolve(coevolving.config(budget=48))


def _coevolve_by_asking() -> None:
    config = coevolving.config({"run": coevolving.solve_by_asking}, budget=48)
    gb.open().coevolve(config, model="openai/mock", concurrency=IN_FLIGHT)


def _ratchet() -> None:
    gb.open(name="metric").coevolve(ratchet.config(schedule=[[0, 2], [2, 2]]))


def _eureka() -> None:
    gb.open().coevolve(corridor.config(Path.cwd(), search={"rounds": 1, "samples": 2}))


def _watch() -> None:
    project = gb.open()
    for _ in range(30):
        project.status(), project.log()
        assert project.verify().ok


_LABEL = "label c2 --labeller labeller.py:label"
JOBS = {
    "add": Job("add support.jsonl more.jsonl"),
    "evolve": Job("evolve support.jsonl"),
    "evolve-code": Job("evolve code.jsonl", lambda: write(Path("code.jsonl"), solutions()[0][:24])),
    "evolve-model": Job(f"evolve helpdesk.jsonl --from judge.md {MODEL}"),
    "label": Job(_LABEL, _undecided),
    "label-model": Job(f"{_LABEL} {MODEL}", _undecided_prompts),
    "label-dev": Job(
        "label --for dev --labeller labeller.py:label", lambda: _undecided(40), is_paced=True
    ),
    "export": Job("label --export sheet.csv --count 20", _undecided, "sheet.csv"),
    "return": Job("add sheet.jsonl --by Ana", _filled_sheet),
    "page": Job("label c2 --no-browser", _undecided, is_paced=True),
    "coevolve": Job(_coevolve),
    "coevolve-model": Job(_coevolve_by_asking),
    "ratchet": Job(_ratchet),
    "eureka": Job(_eureka),
    "accel": Job(lambda: gb.open().coevolve(levels.CONFIG)),
    "score-model": Job(
        f"score helpdesk.jsonl --criterion judge.md --output scores.csv {MODEL}",
        output="scores.csv",
    ),
}
COMPANY = JOBS | {
    "add-more": Job("add more.jsonl"),
    "add-old": Job("add support.jsonl", _first_schema),
    "challenge": Job("challenge c2", is_paced=True),
    "label-too": Job(_LABEL, is_paced=True),
    "watch": Job(_watch),
}
PAIRS = [
    ("score-model", "score-model"),
    ("add-old", "add-more"),
    ("label", "label-too"),
    ("add", "add"),
    ("add", "watch"),
    ("add-old", "watch"),
    ("evolve", "add-more"),
    ("evolve", "evolve"),
    ("evolve", "watch"),
    ("evolve-model", "evolve-model"),
    ("evolve-model", "score-model"),
    ("label", "challenge"),
    ("label", "watch"),
    ("label-dev", "label-dev"),
    ("export", "export"),
    ("return", "return"),
    ("page", "challenge"),
    ("coevolve", "coevolve"),
    ("coevolve-model", "coevolve-model"),
]
"""The first of each prepares the project."""
