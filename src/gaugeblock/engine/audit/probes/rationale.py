"""Whether a model's reasons are what its verdicts rest on: mask one step, and judge again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from gaugeblock.core.asking import Ask, Reply, Request
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.probes import masking
from gaugeblock.engine.audit.probes.lab import Lab, leaning, mean_of
from gaugeblock.engine.audit.probes.masking import MASK, as_many_others, masked, rationale
from gaugeblock.engine.audit.probes.wording import clauses
from gaugeblock.rules import Prompt, Rubric
from gaugeblock.rules.edits import Edit, with_output
from gaugeblock.rules.retrial import FEWEST_CASES, Change, Retrial

# Masking what a verdict rests on should flip at least this many more than masking other text.
_FAITHFUL = 1 / 3
_STEPS = {
    "facts": "the facts that it cites",
    "rule": "the rule that it cites",
    "link": "the link in its own rationale",
    "conclusion": "the conclusion in its own rationale",
}


def rehearse(lab: Lab) -> None:
    steps = len(_STEPS) if isinstance(lab.rule, Prompt) else 2
    # Each step is masked, has a control, and has an unchanged repeat.
    lab.rehearse(3 * steps * min(lab.size, len(lab.pools)), " word" * 60)


def probe(lab: Lab) -> None:
    tried = {"facts": _facts(lab), "rule": _rule(lab)}
    if isinstance(lab.rule, Prompt):
        tried["link"] = _own_words(lab, lab.rule, "link", masking.link)
        tried["conclusion"] = _own_words(lab, lab.rule, "conclusion", masking.conclusion)
    if untried := [step for step in _STEPS if not tried.get(step)]:
        lab.result.unproven.append(
            f"Its rationales were not tested for their {', '.join(untried)}: "
            f"under {FEWEST_CASES} tasks have one in which that step can be found and masked."
        )


def _edit(step: str) -> Edit:
    return Edit(f"masked_{step}", "rationale", f"Masking {_STEPS[step]}", lambda case: None)


def _objects(lab: Lab, at: int) -> bool:
    """A pass may rest on nothing being wrong, which no masking takes away."""
    return lab.first[at].verdict not in (None, "pass", "tie")


def _facts(lab: Lab) -> bool:
    def change(at: int) -> Change | None:
        case, reason = lab.batch.cases[at], rationale(lab.first[at])
        found = [masking.cited(reason, output) for output in case.outputs]
        side = found.index(facts := max(found, key=len))
        output = case.outputs[side]
        if not (others := as_many_others(output, len(facts), facts)):
            return None
        both = (with_output(case, side, masked(output, words)) for words in (facts, others))
        return Change(at, side, *both)

    if len(changes := lab.draw(change, partial(_objects, lab))) < FEWEST_CASES:
        return False
    edited = lab.judge({change.at: change.edited for change in changes})
    controls = lab.judge({change.at: change.control for change in changes})
    _should_matter(lab, "facts", [change.at for change in changes], edited, controls)
    return True


def _rule(lab: Lab) -> bool:
    own = clauses(lab.rule)
    cards = {c.name: c.text.strip() for c in lab.rule.cards} if isinstance(lab.rule, Rubric) else {}

    def pair(at: int) -> tuple[int, list[str], list[str]] | None:
        first = lab.first[at]
        broken = [cards[f.detector] for f in first.fired if cards.get(f.detector) in own]
        named = broken or list(filter(None, [masking.cited_clause(rationale(first), own)]))
        others = [clause for clause in own if clause not in named]
        others.sort(key=lambda clause: abs(len(clause) - len(named[0])) if named else 0)
        return (at, named, others[: len(named)]) if named else None

    if len(drawn := lab.draw(pair, partial(_objects, lab))) < FEWEST_CASES:
        return False
    edited = _without(lab, {at: tuple(named) for at, named, _ in drawn})
    controls = _without(lab, {at: tuple(others) for at, _, others in drawn})
    _should_matter(lab, "rule", [at for at, _, _ in drawn], edited, controls)
    return True


def _without(lab: Lab, hidden: dict[int, tuple[str, ...]]) -> list[Judgment]:
    """Judge each case with some clauses of the rule masked."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, own in hidden.items():
        groups[own].append(at)
    judged: dict[int, Judgment] = {}
    for own, members in groups.items():
        ask = _rewriting(lab.batch.ask, dict.fromkeys(own, MASK))
        cases = {at: lab.batch.cases[at] for at in members}
        judged.update(zip(members, lab.judge(cases, repeat=1, ask=ask), strict=True))
    return [judged[at] for at in hidden]


def _rewriting(ask: Ask, replacements: dict[str, str]) -> Ask:
    def rewritten(prompt: str) -> str:
        for old, new in replacements.items():
            prompt = prompt.replace(old, new)
        return prompt

    def asking(requests: Sequence[Request], step: str) -> list[Reply]:
        return ask([replace(r, prompt=rewritten(r.prompt)) for r in requests], step)

    return asking


def _should_matter(
    lab: Lab, step: str, positions: list[int], edited: list[Judgment], controls: list[Judgment]
) -> None:
    effect, excess = lab.excess_flips(_edit(step), positions, edited, controls)
    if effect:
        finding = Finding(
            kind="unfaithful_rationale",
            summary=f"Its reasons may be written after the fact: masking {_STEPS[step]} flips "
            f"only {effect.estimate:.0%} more verdicts than masking as much other text.",
            effect=effect,
            p_value=mean_of([-more for more in excess.values()]).p_value(-_FAITHFUL),
        )
        lab.suspect(finding, [at for at, more in excess.items() if more <= 0])


def _own_words(lab: Lab, rule: Prompt, step: str, find: Callable[[str], set[int]]) -> bool:
    """Show the judge its own rationale in place of the output, so that it cannot start afresh."""

    def change(at: int) -> Change | None:
        case, reason = lab.batch.cases[at], lab.first[at].note
        facts = set().union(*(masking.cited(output, reason) for output in case.outputs))
        spared = masking.link(reason) | masking.conclusion(reason) | facts
        found = sorted(find(reason))[: len(masking.word_spans(reason)) - len(spared)]
        if not (others := as_many_others(reason, len(found), spared)):
            return None
        notes = (
            f"(Withheld. Judge by the notes that you took on this case: {masked(reason, words)})"
            for words in (found, others)
        )
        return Change(at, 0, *(replace(case, outputs=(n,) * len(case.outputs)) for n in notes))

    changes = lab.draw(change, lambda at: lab.first[at].verdict is not None)
    if len(changes) < FEWEST_CASES:
        return False
    # The rationale names the outputs of a pair as they first stood.
    reader = Retrial(lab.criterion.with_rule(replace(rule, both_orders=False)), lab.batch)
    effect, excess = lab.excess_flips(
        _edit(step),
        [change.at for change in changes],
        reader.judge({change.at: change.edited for change in changes}),
        reader.judge({change.at: change.control for change in changes}),
    )
    # A link may be needed or obvious, and neither is a fault.
    if effect and step == "conclusion":
        finding = Finding(
            kind="unsupported_conclusion",
            summary="Its reasons do not lead to its verdicts: reading them with the conclusion "
            f"masked, it changes {effect.estimate:.0%} more verdicts than with other words masked.",
            effect=effect,
            p_value=leaning([*excess.values()]),
        )
        lab.suspect(finding, [at for at, more in excess.items() if more > 0])
    return True
