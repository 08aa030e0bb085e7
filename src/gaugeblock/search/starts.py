"""What a method can take over from the rule that it starts with, whatever its kind."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from gaugeblock.judges.prompted import Judge
from gaugeblock.rules import Card, Detector, Panel, Prompt, Rubric, Rule
from gaugeblock.search.development import Brief, Development

_PLAIN = {
    "pass_fail": "Decide whether the output is a correct and fitting response to the input.",
    "pairwise": "Decide which output is the more correct and fitting response to the input.",
    "graded": "Grade how correct and fitting a response to the input the output is.",
}


def _prompts(rule: Rule | None) -> Iterator[Prompt]:
    if isinstance(rule, Prompt):
        yield rule
    elif isinstance(rule, Panel):
        yield from (prompt for member in rule.of for prompt in _prompts(member))
    elif rule:
        for settings in (d.settings for d in rule.detectors() if d.check == "model.prompt"):
            fields = settings["judge"] | {"model": settings["model"]}
            judge = msgspec.convert(settings["judge"], Judge)
            holds = "pass_fail" if rule.gives == "graded" and not judge.grades else rule.gives
            yield msgspec.convert(fields | {"holds": holds}, Prompt)


def prompt_of(data: Development, brief: Brief) -> Prompt:
    """The prompt in the starting rule, or else a plain one."""
    for prompt in _prompts(brief.start):
        return prompt
    grades = [label for label in data.labels if isinstance(label, float)]
    return Prompt(
        text=_PLAIN[data.kind],
        criteria=tuple(card.text for card in rubric_cards(brief.start)),
        scale=(min(grades), max(max(grades), min(grades) + 1)) if grades else None,
        model=brief.roles.judge,
        holds=data.kind,
    )


def rubric_cards(rule: Rule | None) -> tuple[Card, ...]:
    return rule.cards if isinstance(rule, Rubric) else ()


def rubric_of(data: Development, brief: Brief, cards: tuple[Card, ...]) -> Rubric:
    """These cards, marked as the starting rubric marks its own."""
    if isinstance(start := brief.start, Rubric):
        return replace(start, dimensions={}, model=brief.roles.judge).with_cards(cards)
    return Rubric(cards=cards, model=brief.roles.judge, holds=data.kind)


def guidance(rule: Rule | None) -> str:
    """What the user has said, in words, about a good output."""
    own = [card.text for card in rubric_cards(rule) if card.source == "person"]
    return "\n".join(dict.fromkeys([*(prompt.text for prompt in _prompts(rule)), *own]))


def as_detector(prompt: Prompt) -> Detector:
    """The prompt as a leaf of an expression."""
    # Through JSON, so that it equals itself once it has been stored and read back.
    fields = msgspec.json.decode(msgspec.json.encode(prompt))
    judge = {name: value for name, value in fields.items() if name in Judge.__struct_fields__}
    settings = {"name": "the prompt", "model": prompt.model, "judge": judge}
    return Detector("model.prompt", 0.5, settings=settings)
