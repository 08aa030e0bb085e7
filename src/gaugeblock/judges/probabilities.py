"""How sure a judge was, from the tokens that it could have written in its verdict's place."""

from collections import defaultdict

from gaugeblock.core.asking import Reply, Token
from gaugeblock.core.cases import Verdict
from gaugeblock.judges.answers import spelling
from gaugeblock.judges.vocabulary import Stray, Vocabulary

_LEAST_SHARE = 0.001
"""Of the written verdict, which sampling may have drawn from outside the listed tokens."""
_ALSO_WORDS = ("a", "i")
"""More likely to open a sentence than ACCEPT or INCORRECT."""


def shares_of(
    verdict: Verdict, written: tuple[int, int] | None, reply: Reply, vocabulary: Vocabulary
) -> dict[Verdict, float]:
    """The probability of each verdict. Without usable tokens, the written one has it all."""
    if not written or not reply.tokens:
        return {verdict: 1.0}
    start, end = written
    if named := vocabulary.at(reply.text, start):
        start = named.start
    tokens = [token for token in reply.tokens if token.start < end and token.end > start]
    if vocabulary.answers.scale and not reply.text[start].isalpha():
        weights = _of_grades(verdict, tokens, start, reply.text, vocabulary)
    else:
        weights = _of_words(verdict, tokens, (start, end), reply.text, vocabulary)
    weights = {option: weight for option, weight in weights.items() if weight > 0}
    if not weights:
        return {verdict: 1.0}
    weights[verdict] = max(weights.get(verdict, 0), _LEAST_SHARE * sum(weights.values()))
    total = sum(weights.values())
    return {option: weight / total for option, weight in weights.items()}


def _of_words(
    verdict: Verdict,
    tokens: list[Token],
    written: tuple[int, int],
    text: str,
    vocabulary: Vocabulary,
) -> dict[Verdict, float]:
    start, end = written
    synonyms = spelling(text[start:end]) not in vocabulary.stated

    def begun_by(beginning: str) -> set[Verdict]:
        word = spelling(beginning)
        meaning = vocabulary.whole(beginning) if synonyms else vocabulary.stated.get(word)
        if meaning is not None and not isinstance(meaning, Stray):
            return {meaning}
        if word in _ALSO_WORDS:
            return set()
        return {meant for whole, meant in vocabulary.stated.items() if whole.startswith(word)}

    weights: dict[Verdict, float] = defaultdict(float)
    undecided = 1.0
    for token in tokens:
        stem = text[start : token.start]
        if stem and len(begun_by(stem)) < 2:
            break
        shared = 0.0
        for rival, probability in token.rivals.items():
            options = begun_by(stem + rival)
            if len(options) == 1:
                weights[options.pop()] += undecided * probability
            elif options:
                shared += probability
        if len(begun_by(text[start : token.end])) < 2:
            return weights
        undecided *= shared
    weights[verdict] += undecided
    return weights


def _of_grades(
    verdict: Verdict, tokens: list[Token], start: int, text: str, vocabulary: Vocabulary
) -> dict[Verdict, float]:
    lowest, highest = vocabulary.answers.scale or (0, 0)
    if not tokens or vocabulary.whole(text[start : tokens[0].end].rstrip(",}/")) != verdict:
        return {}
    weights: dict[Verdict, float] = defaultdict(float)
    for rival, probability in tokens[0].rivals.items():
        if spelling(rival).isdecimal() and isinstance(grade := vocabulary.whole(rival), float):
            weights[grade] += probability
    grades = [grade for grade in weights if isinstance(grade, float)]
    # Unless digits are seen to come in groups, a 1 may be the start of 10, and a 0 that of 0.5.
    grouped = any(grade >= 10 for grade in grades)
    begins_another = not grouped and any(0 < grade * 10 <= highest for grade in grades)
    fractional = highest - lowest <= 1 or text[tokens[0].end :][:2].lstrip(".,").isdecimal()
    return {} if begins_another or fractional or lowest < 0 else weights
