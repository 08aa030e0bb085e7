"""The reply format that a user's prompt states."""

import re

from gaugeblock.core.errors import CriterionError
from gaugeblock.core.lazy import regex
from gaugeblock.judges.answers import Answers, spelling
from gaugeblock.judges.choices import Offer, abstentions_in, choices_in, is_failing, unmapped_in
from gaugeblock.judges.mentions import CLOSING, FORBIDDEN, LED, at_either_end, preceding
from gaugeblock.judges.scales import Scale, scale_in
from gaugeblock.judges.statements import VERDICT_LABELS
from gaugeblock.judges.template import fill, placeholders

_OWN_INSTRUCTION = (
    r"[.!?]\s|(?:[,;:]|[ ]and|[ ]then)[ ](?:reply|answer|respond|say|rate|score|give|output)\b"
    r"|(?-i:PASS|FAIL|YES|NO)\b"
)
_ABOUT_THE_JUDGED = regex(
    rf"""
      (?: ^ | (?<=[.!?][ ]) ) (?:the|a|our)[ ](?:\w*bot|assistant|agent|student|user)[ ]
      (?:should|must|was)\b (?: (?!{_OWN_INSTRUCTION}) . )*
    | \b(?:check|verify|ensure)[ ]that[ ] (?: (?!{_OWN_INSTRUCTION}) [^,;:(\n] )*
    | ^example[ ]?\d*: [ ]*+ [^{{\n]+ $
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
"""What the judged system was to reply is not what the judge is to reply."""
_MEMBER = regex(
    r"""
    (?: [{,] \s* ["']? | (?<!\w)["'`] ) (?P<key>[^\W\d]\w*) (?: ["'`]?[ ]?: | ["'`][ ](?=\() ) [ ]*
    (?P<value> \([^()\n]*\) | (?: (?! ,\s*["']?\w+["']?[ ]?: ) [^{}\n] )* )
    """,
    re.VERBOSE | re.MULTILINE,
)
_ASIDE_KEY = regex(r"reason|expla|rational|justif|confiden|certain|comment|feedback", re.I)
_VERDICT_KEY = regex(rf"(?:final_?|overall_?)?(?:pass(?:ed)?|{VERDICT_LABELS})", re.I)
_OVERALL_KEY = regex(r"overall\w*|final|total(?:_?score)?|final_?(?:score|verdict)", re.I)
_NUMERIC = regex(r"\W*(?:\d|int|float|number|[nx]\b)", re.IGNORECASE)
_COMPLETED = {
    example: f'Answer "{first}" or "{second}"'
    for first, second, examples in (
        ("true", "false", "true false bool boolean"),
        ("pass", "fail", "pass fail"),
        ("yes", "no", "yes no"),
        ("A", "B", "a b"),
    )
    for example in examples.split()
}
"""One value of a sketch, to the choice that it implies."""
_EXAMPLE = regex(rf"\W*((?a:{'|'.join(_COMPLETED)}))\b(?! \w)", re.IGNORECASE)
_CONDITIONAL = regex(
    rf"\b((?a:yes|no|pass|fail|true|false)){CLOSING},? (?:only )?(?:if|when|unless)\b",
    re.IGNORECASE,
)
_IN_AN_EXAMPLE = regex(
    r"""\bexamples?[ ]?\d*:
    (?: \s*[^.!?\n]*
      | (?:(?s:.*)\n)? [ ]*(?:q|question|input|user): (?:(?!\b(?:a|answer):).)* )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_LABEL = regex(
    r"""(?: (?:^|["'`“]) [*# ]* (?P<phrase>\w{2,}(?:[ ]\w+)?) | (?P<word>\w+) )
    \**[ ]? (?: [:：] [ *"'`\[(<]* | \( ) \Z""",
    re.VERBOSE | re.MULTILINE,
)
_NO_LABEL = regex(r"\b(?:with|of|either|only|format|options?|reply|respond|output)\b", re.I)


def stated_answers(text: str, paired: bool) -> Answers | None:
    """The reply format that a prompt states, or None if it states none.

    Raises:
        CriterionError: It states choices that do not plainly stand for verdicts.
    """
    text = fill(text, dict.fromkeys(placeholders(text), "…"))
    text = _ABOUT_THE_JUDGED.sub("…", text)
    words, scale = choices_in(text, paired), scale_in(text)
    if not (words or paired) and (not scale or _is_shown(text, scale)):
        words = _implied(text)
    if words and scale and _is_shown(text, scale):
        scale = None
    if answers := _in_json(text, paired, words, scale):
        return answers
    _refuse_unmapped(text, words, bool(words or scale))
    # A prompt that asks for both works its way towards the one that it names last.
    is_later = words and scale and words.place > scale.place and "1" not in words.words
    if scale and not (is_later or (words and paired)):
        field = _field(text, scale.place)
        return Answers(scale.abstentions, (scale.lowest, scale.highest), field)
    return Answers(words.words, field=_field(text, words.place)) if words else None


def _implied(text: str) -> Offer | None:
    """The choice behind "Answer YES only if", which names one side of it."""
    for found in _CONDITIONAL.finditer(text):
        before = preceding(text, found.start())
        if LED.search(before) and not FORBIDDEN.search(before):
            choice = _COMPLETED[found[1].lower()]
            if offer := choices_in(choice.upper() if found[1].isupper() else choice, False, text):
                return Offer(offer.words | abstentions_in(text), found.start())
    return None


def _is_shown(text: str, scale: Scale) -> bool:
    """Whether a scale belongs to an example of what is judged."""
    return bool(_IN_AN_EXAMPLE.search(preceding(text, scale.place, 1000)))


def _in_json(text: str, paired: bool, words: Offer | None, scale: Scale | None) -> Answers | None:
    """The format that a sketch of a JSON reply shows, helped by what the prose states."""
    members: dict[str, str] = {}
    for member in _MEMBER.finditer(text if "{" in text or "json" in text.lower() else ""):
        if not _ASIDE_KEY.search(key := member["key"]):
            # Several examples show several values.
            members[key] = " or ".join(filter(None, (members.get(key), member["value"].strip())))
    scales = {key: scale_in(f"score: {value}") for key, value in members.items()}
    named = [
        key
        for key, value in members.items()
        if _OVERALL_KEY.fullmatch(key)
        and (
            scales[key]
            or _NUMERIC.match(value)
            or _EXAMPLE.match(value)
            or choices_in(f"Answer with: {value}", paired)
        )
    ]
    named += [key for key in members if _VERDICT_KEY.fullmatch(key) and key not in named]
    formats: dict[str, Answers] = {}
    for key in at_either_end(named or list(members)):
        sketch = f"Answer with: {members[key]}"
        offer = choices_in(sketch, paired, context=text)
        _refuse_unmapped(sketch, offer, bool(offer or scales[key]) or not named)
        example = _EXAMPLE.match(members[key])
        if not offer and words and (named or example) and not _NUMERIC.match(members[key]):
            _refuse_unmapped(text, words, has_format=True)
            if _fits(members[key], words) or not (example or scales[key]):
                offer = words
        # Where the prose states another format, a lone value may belong to the data.
        if not offer and example and (named or not (words or scale)):
            offer = choices_in(_COMPLETED[example[1].lower()], paired, context=text)
        if offer:
            beside = scales.get("score") or scale if "score" in members and key != "score" else None
            formats[key] = Answers(
                _keyed(offer.words, key), None, key, beside[:2] if beside else None
            )
            if named:
                return formats[key]
    if words and words.place > text.rfind("}") >= 0 and len(formats) != 1:
        return None
    for key in named or members:
        if grades := scales[key] or (scale if _NUMERIC.match(members[key]) else None):
            formats.setdefault(key, Answers(grades.abstentions, grades[:2], key))
    if len(formats) > 1 and not named:
        raise CriterionError(
            f"The prompt asks for the fields {', '.join(formats)}, and it is not clear which is "
            "the verdict.",
            'Name one of them "verdict" or "overall", or set `field`, with `words` or `scale`, '
            "under `[rule.answers]` in a .toml criterion.",
        )
    return next(iter(formats.values()), None)


def _fits(value: str, offer: Offer) -> bool:
    return spelling(value) in map(spelling, offer.words)


def _keyed(words: dict[str, str], key: str) -> dict[str, str]:
    """Under a key such as `hallucinated`, true is a failure."""
    meanings = {"true": "fail", "false": "pass"} if is_failing(key) else {}
    return {word: meanings.get(word.lower(), meaning) for word, meaning in words.items()}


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
    before = preceding(text, place)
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
