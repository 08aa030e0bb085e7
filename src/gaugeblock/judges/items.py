"""One narrow question about one output."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from gaugeblock.core.asking import Ask, Request
from gaugeblock.core.cases import Case
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.opinion import DATA_NOTICE, Opinion, pooled, shown
from gaugeblock.judges.reading import Unreadable, read
from gaugeblock.judges.schemas import Schema, choice, record, text
from gaugeblock.judges.template import fence

_INSTRUCTIONS = "Check the output against one requirement, and against nothing else."
_MOST_TOKENS = 300


class Item(NamedTuple):
    """A requirement. An `Opinion` of it has the chance that it is met, and a quotation."""

    text: str
    when: str = ""
    meets: Sequence[str] = ()
    breaks: Sequence[str] = ()
    partial: bool = False
    """Whether it can be half met."""
    instructions: str = ""


def check(
    questions: Sequence[tuple[Case, Item]], model: str, ask: Ask
) -> list[Opinion | Unreadable]:
    """One call for each, so that editing an item leaves the others' replies standing."""
    requests = [_request(case, item, model) for case, item in questions]
    opinions: list[Opinion | Unreadable] = []
    replies = ask(requests, "Checking items")
    for (case, item), request, reply in zip(questions, requests, replies, strict=True):
        answers, _, _ = _format(bool(item.when), item.partial)
        said = read(reply, answers, list(shown(case).values()), request.prompt)
        if isinstance(said, Unreadable):
            opinions.append(said)
        else:
            quote = str(said.fields.get("quote") or "")[:300]
            opinions.append(pooled([(said, False)], probabilities=True)._replace(reason=quote))
    return opinions


def is_quoted(quote: str, case: Case) -> bool:
    """Whether the words that a judge cites are really in the output."""
    pieces = [_plain(piece).strip(" \"'“”.") for piece in quote.replace("…", "...").split("...")]
    output = _plain(case.output)
    return any(pieces) and all(piece in output for piece in pieces)


def _plain(words: str) -> str:
    return " ".join(words.casefold().split())


def _request(case: Case, item: Item, model: str) -> Request:
    _, instruction, schema = _format(bool(item.when), item.partial)
    # The case comes before the item, so that a server's prefix cache serves all of its items.
    lines = [
        f"{item.instructions or _INSTRUCTIONS} {DATA_NOTICE}\n",
        fence(shown(case)),
        f"\nRequirement: {item.text}",
        *([f"It applies only when: {item.when}"] if item.when else []),
        *(f"This would meet it: {example}" for example in item.meets),
        *(f"This would break it: {example}" for example in item.breaks),
        instruction,
    ]
    return Request(model, "\n".join(lines), _MOST_TOKENS, schema=schema, probabilities=True)


@cache
def _format(is_conditional: bool, partial: bool) -> tuple[Answers, str, Schema]:
    words = {"yes": "pass", "no": "fail"}
    words |= {"partly": "0.5"} if partial else {}
    words |= {"inapplicable": "abstain"} if is_conditional else {}
    allowed = " or ".join(f'"{word}"' for word in words)
    instruction = (
        f'Does the output meet it? Reply with JSON: {{"verdict": {allowed}, '
        '"quote": a few words of the output that show this, or ""}'
    )
    schema = record(verdict=choice(list(words)), quote=text(80))
    return Answers(words, field="verdict"), instruction, schema
