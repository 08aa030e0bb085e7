"""The model that writes proposals. It is shown its own share of the labels, and nothing else."""

import random
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

from gaugeblock.checks.base import excerpt
from gaugeblock.core.asking import Reply, Request
from gaugeblock.judges.opinion import shown
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import Schema
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.search.copying import Originals
from gaugeblock.search.development import Brief
from gaugeblock.search.exam import Exam, Example
from gaugeblock.search.starts import guidance

T = TypeVar("T")

ROOM = 40_000
"""Characters of examples in one request. A model that cannot take them gets a quarter."""
MOST_TOKENS = 2000
_LEAST_ROOM = 2_000
_OPENING = (
    "You are helping to build a grader of AI outputs that agrees with a person's labels. "
    f"{FENCE_NOTICE}"
)
_CLOSING = (
    "Write in the language of the cases. State what holds for any one output of this kind, and "
    "refer to no case; anything that copies a case's words is thrown away."
)
_LABELS = {"a": "output_a is better", "b": "output_b is better"}


class Form(NamedTuple, Generic[T]):
    """How proposals are to be written, and how they are read."""

    instruction: str
    schema: Schema | None
    parse: Callable[[Reply], Sequence[T] | Unreadable]


class Commission(NamedTuple):
    task: str
    examples: Sequence[Example]
    material: dict[str, str] | None = None


class Author:
    def __init__(self, exam: Exam, brief: Brief) -> None:
        self.shown, self.held = exam.split(brief.seed)
        self.model = brief.roles.proposer
        self._brief, self._chance = brief, random.Random(brief.seed)
        self._goal = guidance(brief.start)
        data = exam.data
        labelled = [
            c for c, label in zip(data.batch.cases, data.labels, strict=True) if label is not None
        ]
        self._originals = Originals(labelled, allowed=self._goal)

    def sample(self, size: int, among: Sequence[Example] | None = None) -> list[Example]:
        """Shown cases, with each label as common as the others where there are enough."""
        drawn = list(self.shown.examples if among is None else among)
        self._chance.shuffle(drawn)
        labels = [example.label for example in drawn]
        turns = sorted(range(len(drawn)), key=lambda at: labels[:at].count(labels[at]))
        return [drawn[at] for at in sorted(turns[:size])]

    def write(self, form: Form[T], commissions: Sequence[Commission]) -> list[list[T]]:
        """What each commission yields that can be read and copies no labelled case."""
        samples = [self._chance.getrandbits(30) for _ in commissions]
        replies: dict[int, Reply] = {}
        due, room = list(range(len(commissions))), ROOM
        while due and room >= _LEAST_ROOM:
            requests = [self._request(form, commissions[at], room, samples[at]) for at in due]
            replies.update(zip(due, self.shown.batch.ask(requests, "Proposing"), strict=True))
            due, room = [at for at in due if replies[at].ending == "too_long"], room // 4
        return [self._accepted(form, reply) for reply in replies.values()]

    def _accepted(self, form: Form[T], reply: Reply) -> list[T]:
        found = form.parse(reply)
        if isinstance(found, Unreadable):
            self._brief.attempts.append(found)
            return []
        original = [one for one in found if not self._originals.copied_by(_wording(one))]
        why = "it copied a labelled case" if found else "it was empty"
        self._brief.attempts.append(None if original else Unreadable(why, excerpt(reply.text)))
        return original

    def _request(self, form: Form[T], commission: Commission, room: int, sample: int) -> Request:
        parts = {"grader_instructions": self._goal} if self._goal else {}
        cases = [_labelled(example) for example in commission.examples]
        longest = room // max(1, sum(len(case) - 1 for case in cases))
        blocks = [fence({name: _clipped(t, longest) for name, t in c.items()}) for c in cases]
        files = self._files if self.model.startswith("shell/") else {}
        prompt = [
            _OPENING,
            fence(parts | (commission.material or {})),
            *(f"Case {number}\n{block}" for number, block in enumerate(blocks, 1)),
            *(f"More labelled cases are in {name}, in your working folder." for name in files),
            f"{commission.task} {_CLOSING}",
            form.instruction,
        ]
        text = "\n\n".join(filter(None, prompt))
        model = self._brief.call_on("proposer")
        return Request(model, text, MOST_TOKENS, 1.0, form.schema, sample=sample, files=files)

    @property
    def _files(self) -> dict[str, str]:
        lines = msgspec.json.Encoder().encode_lines(list(map(_labelled, self.shown.examples)))
        return {"cases.jsonl": lines.decode()}


def _labelled(example: Example) -> dict[str, str]:
    case, label, note = example
    said = _LABELS.get(label, label) if isinstance(label, str) else f"{label:g} (higher is better)"
    return shown(case) | {"label": said} | ({"labellers_note": note} if note else {})


def _clipped(text: str, longest: int) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]} […] {text[-half:]}"


def _wording(proposal: object) -> str:
    match msgspec.to_builtins(proposal):
        case dict(fields):
            return "\n".join(map(_wording, fields.values()))
        case list(parts) | tuple(parts):
            return "\n".join(map(_wording, parts))
        case other:
            return str(other)
