"""A judge that is a prompt, run as its author wrote it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct

from gaugeblock.core.asking import Ask, Request
from gaugeblock.core.cases import Case, exchanged
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.opinion import DATA_NOTICE, Opinion, pooled, shown, texts
from gaugeblock.judges.reading import Said, Unreadable, read
from gaugeblock.judges.schemas import choice, record, text
from gaugeblock.judges.template import fence, fill, placeholders, places
from gaugeblock.tables.names import PAIR

CASE_PARTS = ("input", "context", "output", *PAIR)
_LONGEST = 200_000
_MOST_PLACES = 200
"""Each may hold a whole output."""


class Judge(
    Struct, frozen=True, dict=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    text: Annotated[str, Meta(pattern=r"\S")]
    criteria: tuple[str, ...] = ()
    """Set before the text, which stays as it is."""
    fills: dict[str, str] = {}
    """The column behind each placeholder that is not named after one."""
    answers: Answers | None = None
    """The reply format that the text states. Without one, it is asked for JSON."""
    scale: tuple[float, float] | None = None
    """The grades to ask for, when the text states none."""
    both_orders: bool = True
    probabilities: bool | None = None
    """Whether to read token probabilities. Unset, they are read for pairs."""
    samples: Annotated[int, Meta(ge=1, le=100)] = 1
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.0
    max_tokens: Annotated[int, Meta(ge=1, le=1_000_000)] = 1024

    def __post_init__(self) -> None:
        if self.scale and not self.scale[0] < self.scale[1]:
            raise ValueError("`scale` goes from the lowest grade to the highest")
        if len(self.text) + sum(map(len, self.criteria)) > _LONGEST:
            raise ValueError(f"it has more than {_LONGEST:,} characters, which is the limit")
        if places(self.text) > _MOST_PLACES:
            raise ValueError(f"it has more than {_MOST_PLACES} placeholders, which is the limit")

    @cached_property
    def columns(self) -> dict[str, str]:
        return {name: self.fills.get(name, name) for name in placeholders(self.text)}

    @property
    def extra_columns(self) -> tuple[str, ...]:
        """Those that it reads beyond the parts of a case."""
        return tuple(dict.fromkeys(c for c in self.columns.values() if c not in CASE_PARTS))

    @property
    def grades(self) -> tuple[float, float] | None:
        return self.answers.scale if self.answers else self.scale

    def opinions(self, cases: Sequence[Case], model: str, ask: Ask) -> list[Opinion | Unreadable]:
        if not cases:
            return []
        is_paired = len(cases[0].outputs) > 1
        answers, instruction, schema = self._format(is_paired)
        orders = (False, True) if is_paired and self.both_orders else (False,)
        hearings = [(is_swapped, sample) for is_swapped in orders for sample in range(self.samples)]
        requests = [
            Request(
                model,
                self._prompt(case, is_swapped) + instruction,
                self.max_tokens,
                self.temperature,
                schema,
                probabilities=True,
                sample=sample,
            )
            for case in cases
            for is_swapped, sample in hearings
        ]
        replies = zip(requests, ask(requests, "Judging"), strict=True)
        soft = is_paired if self.probabilities is None else self.probabilities

        def opinion(case: Case) -> Opinion | Unreadable:
            judged = list(texts(case).values())
            found = [
                read(reply, answers, judged, request.prompt)
                for request, reply in islice(replies, len(hearings))
            ]
            heard: list[tuple[Said, bool]] = []
            for said, (is_swapped, _) in zip(found, hearings, strict=True):
                if isinstance(said, Unreadable):
                    return said
                heard.append((said, is_swapped))
            return pooled(heard, soft)

        return [opinion(case) for case in cases]

    def _prompt(self, case: Case, is_swapped: bool) -> str:
        cells = texts(case) if self.columns else shown(case)
        if is_swapped:
            cells = exchanged(cells, {*case.sided, *self.columns.values()})
        values = {name: cells.get(column, "") for name, column in self.columns.items()}
        parts = [self._preamble, fill(self.text, values)]
        if self.columns:
            unplaced = {"output", *PAIR}.difference(self.columns.values())
            cells = {name: cell for name, cell in cells.items() if name in unplaced}
        if cells:
            parts += [f"\n\n{DATA_NOTICE}\n\n", fence(cells)]
        return "".join(parts)

    @cached_property
    def _preamble(self) -> str:
        listed = "".join(f"- {criterion}\n" for criterion in self.criteria)
        return f"Apply these criteria in the task below.\n{listed}\n" if listed else ""

    def _format(self, is_paired: bool) -> tuple[Answers, str, dict[str, Any] | None]:
        """How replies are read, what is added to the prompt to ask for that, and its schema."""
        if self.answers:
            return self.answers, "", None
        if self.scale:
            low, high = self.scale
            words, example = ["abstain"], f"{high:g}"
            allowed = f"a grade from {low:g} (worst) to {high:g} (best)"
            verdict = {"anyOf": [{"type": "number"}, choice(words)]}
        else:
            words = ["a", "b", "tie", "abstain"] if is_paired else ["pass", "fail", "abstain"]
            example, verdict = f'"{words[0]}"', choice(words)
            allowed = '"a" or "b" for the better output, "tie"' if is_paired else '"pass" or "fail"'
        instruction = (
            f'\n\nReply with one JSON object, such as {{"reason": "...", "verdict": {example}}}. '
            f'Keep the reason short. The verdict is {allowed}, or "abstain" if you cannot tell.'
        )
        answers = Answers({word: word for word in words}, self.scale, "verdict")
        return answers, instruction, record(reason=text(600), verdict=verdict)
