"""SkillCoach (2026, arXiv 2607.01874).

A process rubric scores an agent's trajectory on four dimensions of fixed weight. Each round, an
author proposes one local patch, and an admission judge replays the old and new versions on
trajectories that the author never sees. The conditions of admission are in `search/patches.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from gaugeblock.checks import CHECKS, TRAJECTORY
from gaugeblock.core.errors import InputError
from gaugeblock.rules import Card, Detector, Rubric
from gaugeblock.search import forms, patches
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.patches import Replay
from gaugeblock.search.selection import calibrated
from gaugeblock.search.starts import rubric_cards, rubric_of
from gaugeblock.search.tuning import scaled

_WEIGHTS = {"selection": 0.4, "following": 0.3, "composition": 0.2, "reflection": 0.1}
_MEANINGS = {
    "selection": "which tools or skills the agent chooses",
    "following": "whether the agent carries out the steps of its task",
    "composition": "the order of the agent's steps",
    "reflection": "whether the agent checks its results before it finishes",
}
_DRAFT = "Each output is an agent's trajectory. State one thing that a good one does, as to {}."
_PATCH = (
    "Each output is an agent's trajectory. The rubric misjudges {} of these cases, which come "
    "first. Make the one change to it that would best bring it into line with the labels."
)


@dataclass(frozen=True)
class SkillCoach(Proposer):
    rounds: int = 6
    patience: int = 3
    sample_size: int = 10

    def effort(self, data: Development, brief: Brief) -> Effort:
        given = _given(data, brief)
        proposals = len(_to_draft(given, brief)) + self.rounds
        leaves = [leaf for card in given if card.detector for leaf in card.detector.detectors()]
        asked = sum(not card.detector for card in given)
        asked += sum("model" in CHECKS[leaf.check].needs for leaf in leaves)
        return Effort(proposals, passes=asked + proposals, width=asked + proposals)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        exam = Exam(data)
        author = Author(exam, brief)
        if not author.held:
            raise InputError(
                "SkillCoach replays patches on tasks that their author has not seen, "
                "and only one development task is labelled.",
                "Label the trajectories of ten or more tasks.",
            )
        if not (first := self._version_zero(data, brief, author)):
            return None
        skills = "skills" if "skills" in _columns(data) else None

        def replay(rubric: Rubric) -> Replay:
            return Replay(rubric, author.held, brief.call_on("verifier"), skills)

        versions, rejections = [replay(first)], 0
        history = [f"version 0: {versions[0]}"]
        for _ in range(self.rounds):
            old, objections = versions[-1], ["the author wrote nothing usable"]
            if patch := self._patch(old.rubric, author):
                cards = patch.applied(old.rubric, author.model)
                if not (objections := list(patches.damage(old.rubric, cards))):
                    new = replay(old.rubric.with_cards(cards))
                    objections = list(new.objections(old))
            rejections = rejections + 1 if objections else 0
            if objections:
                history.append(f"rejected {patch or 'a patch'}: {'; '.join(objections)}")
            else:
                history.append(f"version {len(versions)}, by {patch}: {new}")
                versions.append(new)
            if rejections == self.patience:
                break
        best = max(versions, key=lambda version: (version.agreement, version.quality))
        history.append(f"the finalist is version {versions.index(best)}")
        return exam.proposal(calibrated(best.rubric, exam, "skillcoach", brief.start), history)

    def _version_zero(self, data: Development, brief: Brief, author: Author) -> Rubric | None:
        cards = {card.name: card for card in _given(data, brief)}
        for name in _to_draft(list(cards.values()), brief):
            commission = Commission(_DRAFT.format(_MEANINGS[name]), author.sample(self.sample_size))
            for line in author.write(forms.criteria(1), [commission])[0]:
                card = replace(forms.Draft(line).card(author.model), dimension=name)
                cards.setdefault(card.name, card)
        if not cards:
            return None
        rubric = rubric_of(data, brief, tuple(cards.values()))
        return replace(rubric, dimensions=_weights(brief), partial=True, evidence=True, buffer=None)

    def _patch(self, rubric: Rubric, author: Author) -> patches.Patch | None:
        wrong = author.shown.mistakes(scaled(rubric, author.shown))
        right = [example for example in author.shown.examples if example not in wrong]
        misjudged = author.sample(self.sample_size // 2, wrong)
        examples = misjudged + author.sample(self.sample_size - len(misjudged), right)
        lines = [f"{card.name} ({card.dimension}): {card.text}" for card in rubric.cards]
        lines += [
            f"{name} is {_MEANINGS[name]}." for name in rubric.dimensions if name in _MEANINGS
        ]
        task = Commission(_PATCH.format(len(misjudged)), examples, {"rubric": "\n".join(lines)})
        return next(iter(author.write(patches.form(rubric), [task])[0]), None)


def _weights(brief: Brief) -> dict[str, float]:
    return (brief.start.dimensions if isinstance(brief.start, Rubric) else {}) or _WEIGHTS


def _given(data: Development, brief: Brief) -> list[Card]:
    """The user's cards, each in a dimension, and key cards for what the columns require."""
    weights = _weights(brief)
    cards = {
        card.name: card if card.dimension in weights else replace(card, dimension="following")
        for card in rubric_cards(brief.start)
    }
    for card in _key_cards(_columns(data), brief):
        if card.dimension in weights:
            cards.setdefault(card.name, replace(card, source="skillcoach", key=True))
    return list(cards.values())


def _columns(data: Development) -> set[str]:
    """Those that the policy names. Only a model can find the tools in an account in prose."""
    has_calls = any(map(TRAJECTORY.suits, data.batch.cases))
    return set(data.standard.policy.use) - (set() if has_calls else {"skills", "order"})


def _key_cards(columns: set[str], brief: Brief) -> Iterator[Card]:
    for column, dimension, text in (
        ("skills", "selection", "It calls the required tools, and no others."),
        ("order", "composition", "It calls its tools in the required order."),
    ):
        check = CHECKS[f"trajectory.{dimension}"]
        if column in columns and check.aliases.isdisjoint(brief.without):
            detector = Detector(check.name, 0.5, settings={"column": column}, ramp=1.0)
            yield Card(name=f"required-{column}", text=text, dimension=dimension, detector=detector)
    if "steps" in columns:
        text, when = "It carries out each of the listed steps.", "the case lists steps"
        yield Card(name="required-steps", text=text, when=when, dimension="following")


def _to_draft(given: list[Card], brief: Brief) -> list[str]:
    """The dimensions that lack a card, unless the rubric is the user's."""
    filled = {card.dimension for card in given}
    return [] if rubric_cards(brief.start) else [name for name in _WEIGHTS if name not in filled]
