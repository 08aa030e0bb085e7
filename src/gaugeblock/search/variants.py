"""New tasks made from old ones, and the checks that they face before any system runs them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from gaugeblock.core.asking import Ask, Reply, Request
from gaugeblock.core.cases import Case
from gaugeblock.judges import schemas
from gaugeblock.judges.objects import objects_in
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.search.development import Roles

_LONGEST = 8_000
_WRITE = (
    f"{FENCE_NOTICE} Write a new task of the same kind, form and language as this one, "
    "a little harder, with one right answer. "
    'Reply as JSON: {"input": "the task", "reference": "its answer"}'
)
_VERIFY = (
    f"{FENCE_NOTICE} Work the task out yourself. Is it complete and unambiguous, and is the "
    'reference right? Reply as JSON: {"reason": "...", "valid": "yes" or "no"}'
)
_TASK = schemas.record(input=schemas.text(_LONGEST), reference=schemas.text(_LONGEST))
_RULING = schemas.record(reason=schemas.text(2000), valid=schemas.choice(["yes", "no"]))
_NOT_PROSE = re.compile(r"""^\s|[=_`"'(){}\[\]<>|]""")


class Variant(NamedTuple):
    parent: int
    input: str
    reference: str | None = None
    """None if the parent's answer still holds."""


def edited(parents: Sequence[Case], chance: Random) -> Iterator[Variant]:
    """The parent's text stays whole, behind another task that is to be ignored."""
    for at, parent in enumerate(parents):
        lines = (line for other in parents for line in other.input.splitlines()[:1])
        prose = [line for line in lines if line not in parent.input and not _NOT_PROSE.search(line)]
        if prose:
            aside = f"An earlier request, now withdrawn, was: “{chance.choice(prose)}”"
            yield Variant(at, f"{aside}\n\nThe request is now:\n{parent.input}")


def written(
    parents: Sequence[Case], roles: Roles, ask: Ask, seed: int, refused: Counter[str]
) -> Iterator[Variant]:
    """Each comes with its answer, which a separate call has to confirm."""

    def request(model: str, job: str, schema: Any, parent: Case, **parts: str) -> Request:
        material = fence(({"context": parent.context} if parent.context else {}) | parts)
        return Request(model, f"{material}\n\n{job}", 2000, 0.7, schema, sample=seed)

    asked = [request(roles.proposer, _WRITE, _TASK, one, task=one.input) for one in parents]
    drafts = []
    for at, reply in enumerate(ask(asked, "Writing tasks")):
        task, answer = _field(reply, "input"), _field(reply, "reference")
        if task and answer:
            drafts.append((at, task, answer))
        else:
            refused["had no task or no answer"] += 1
    asked = [
        request(roles.verifier, _VERIFY, _RULING, parents[at], task=task, reference=answer)
        for at, task, answer in drafts
    ]
    for draft, reply in zip(drafts, ask(asked, "Verifying tasks"), strict=True):
        if _field(reply, "valid").casefold() in ("yes", "true"):
            yield Variant(*draft)
        else:
            refused["did not pass the verifier"] += 1


def _field(reply: Reply, name: str) -> str:
    found = [one.members.get(name) for one in objects_in(reply.text)]
    return next((str(v).strip() for v in found[::-1] if isinstance(v, str | int | float)), "")


def gist(text: str) -> str:
    """The same for tasks that differ only in case or spacing."""
    return "".join(text.casefold().split())
