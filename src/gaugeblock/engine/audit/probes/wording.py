"""What a rule says, in its own words."""

from collections.abc import Iterator

from gaugeblock.checks.language import sentences, words
from gaugeblock.judges.template import placeholders
from gaugeblock.rules import Panel, Prompt, Rubric, Rule

_FEWEST_WORDS = 3


def clauses(rule: Rule) -> list[str]:
    """Its cards, criteria and sentences, each as a model is shown it."""
    found = (clause.strip() for clause in _clauses(rule))
    return [*dict.fromkeys(c for c in found if len(words(c)) >= _FEWEST_WORDS)]


def _clauses(rule: Rule) -> Iterator[str]:
    if isinstance(rule, Panel):
        yield from (clause for member in rule.of for clause in _clauses(member))
    elif isinstance(rule, Rubric):
        yield from (card.text for card in rule.cards if not card.detector)
    elif isinstance(rule, Prompt):
        yield from rule.criteria
        yield from (one for one in sentences(rule.text) if not placeholders(one))
    else:
        for settings in (detector.settings for detector in rule.detectors()):
            if "requirement" in settings:
                yield settings["requirement"]
            elif "judge" in settings:
                judge = settings["judge"]
                yield from _clauses(Prompt(text=judge["text"], criteria=judge.get("criteria", ())))
