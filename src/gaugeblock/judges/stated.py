"""The reply format that a user's prompt states."""

import re

from gaugeblock.core.errors import CriterionError
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.choices import Offer, choices_in, is_failing, unmapped_in
from gaugeblock.judges.scales import scale_in
from gaugeblock.judges.statements import LOOSE_LABELS, VERDICT_LABELS
from gaugeblock.judges.template import fill, placeholders

_MEMBER = re.compile(
    r"""
    (?: [{,] \s* ["']? | ^[ \t]*[-*]?[ \t]*["'`] ) (?P<key>[^\W\d]\w*) ["'`]? [ ]?: [ ]*
    (?P<value> (?: (?! ,\s*["']?\w+["']?[ ]?: ) [^{}\n] )* )
    """,
    re.VERBOSE | re.MULTILINE,
)
_ASIDE_KEY = re.compile(r"reason|expla|rational|justif|confiden|certain|comment|feedback", re.I)
_VERDICT_KEY = re.compile(rf"(?:final_?|overall_?)?(?:pass(?:ed)?|{VERDICT_LABELS})", re.I)
_LABEL = re.compile(
    r"""(?: (?:^|["'`“]) [*# ]* (?P<phrase>\w+(?:[ ]\w+)?) | (?P<word>\w+) )
    \**[ ]?[:：] [ *"'`\[(<]* \Z""",
    re.VERBOSE | re.MULTILINE,
)
_NO_LABEL = re.compile(r"\b(?:with|of|either|only|format|options?|reply|respond|output)\b", re.I)


def stated_answers(text: str, paired: bool) -> Answers | None:
    """The reply format that a prompt states, or None if it states none.

    Raises:
        CriterionError: It states choices that do not plainly stand for verdicts.
    """
    text = fill(text, dict.fromkeys(placeholders(text), "…"))
    if answers := _in_json(text, paired):
        return answers
    words, scale = choices_in(text, paired), scale_in(text)
    _refuse_unmapped(text, words, bool(words or scale))
    # A prompt that asks for both works its way towards the one that it names last.
    if scale and not (words and (paired or words.place > scale.place)):
        field = _field(text, scale.place)
        return Answers(scale.abstentions, (scale.lowest, scale.highest), field)
    return Answers(words.words, field=_field(text, words.place)) if words else None


def _in_json(text: str, paired: bool) -> Answers | None:
    """The format that an example of a JSON reply shows, helped by the prose around it."""
    members = {
        member["key"]: member["value"]
        for member in _MEMBER.finditer(text if "{" in text or "json" in text.lower() else "")
        if not _ASIDE_KEY.search(member["key"])
    }
    keys = sorted(members, key=lambda key: not _VERDICT_KEY.fullmatch(key))
    named = [key for key in keys if _VERDICT_KEY.fullmatch(key)]
    scales = {key: scale_in(f"score: {members[key]}") for key in keys}
    for key in named or keys:
        shown = f"Answer with: {members[key]}"
        words = choices_in(shown, paired, context=text)
        if not words and re.match(r"\W*(?:true|false|bool)", members[key], re.I):
            words = choices_in("Answer true or false", paired, context=text)
        _refuse_unmapped(shown, words, bool(words or scales[key]) or key not in named)
        if words:
            meanings = words.words
            if is_failing(key) and "true" in map(str.lower, meanings):
                meanings = {word: "fail" if word.lower() == "true" else "pass" for word in meanings}
            beside = scales.get("score") or ("score" in members and scale_in(text)) or None
            ends = (beside.lowest, beside.highest) if beside and key != "score" else None
            return Answers(meanings, field=key, score_scale=ends)
    for key in named or keys:
        numeric = re.match(r"\W*(?:\d|int|float|number|[nx]\b)", members[key], re.I)
        if scale := scales[key] or (numeric and scale_in(text)):
            return Answers(scale.abstentions, (scale.lowest, scale.highest), key)
    for key in keys:
        example = re.fullmatch(r"\W*(pass|fail|yes|no|a|b)\W*", members[key], re.I)
        if key in named or example or re.fullmatch(LOOSE_LABELS, key):
            words = choices_in(text, paired)
            if not words and example:
                words = choices_in(_COUNTERPARTS[example[1].lower()], paired, context=text)
            if words:
                _refuse_unmapped(text, words, True)
                return Answers(words.words, field=key)
    return None


_COUNTERPARTS = {
    word: f'Answer "{pair[0]}" or "{pair[1]}"'
    for pair in (("pass", "fail"), ("yes", "no"), ("A", "B"))
    for word in map(str.lower, pair)
}


def _refuse_unmapped(text: str, words: Offer | None, has_format: bool) -> None:
    if options := unmapped_in(text, words, has_format):
        raise CriterionError(
            f"The prompt asks for one of {', '.join(options)}, and it is not clear which verdict "
            "each stands for.",
            "Ask for PASS or FAIL (for a pair, A or B) or for a grade on a scale, or list the "
            "choices under `[rule.answers.words]` in a .toml criterion.",
        )


def _field(text: str, place: int) -> str:
    """The tag or label that the prompt puts before the verdict."""
    before = text[max(0, place - 60) : place]
    if tag := re.search(r"<(\w+)>[^<>\n…]{0,30}\Z", before):
        return tag[1]
    if tag := re.search(rf"<((?:final_)?(?:{VERDICT_LABELS}))>", text, re.I):
        return tag[1]
    if label := _LABEL.search(before):
        if label["phrase"] and not _NO_LABEL.search(label["phrase"]):
            return label["phrase"]
        if label["word"] and re.fullmatch(VERDICT_LABELS, label["word"], re.I):
            return label["word"]
    shown = re.search(
        rf"""(?im)(?:^|["'`“])((?:\w+ )?(?:{VERDICT_LABELS})): *(?:[\[<($]|$)""", text
    )
    return shown[1] if shown else ""
