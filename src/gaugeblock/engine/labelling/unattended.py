"""Labelling by a function or a command, with no one watching."""

from collections.abc import Callable
from typing import Any, TypeAlias

from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.store.draws import Answer

Labeller: TypeAlias = Callable[[Any], object]


def label(desk: Desk, labeller: Labeller | str, count: int | None, by: str) -> None:
    assert callable(labeller)
    done = 0
    while done != count and (cases := desk.cases(1)):
        verdict = parse_verdict(labeller({"id": cases[0].id}))
        state: Any = "unsure" if verdict is None else "given"
        desk.answer([Answer(cases[0].key, by or "a function", state, verdict)])
        done += 1
