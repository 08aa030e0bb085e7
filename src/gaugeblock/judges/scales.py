"""The scale on which a prompt asks for a grade."""

import re
from typing import NamedTuple

from gaugeblock.core.lazy import regex
from gaugeblock.judges.choices import abstentions_in
from gaugeblock.judges.mentions import preceding, sentence_around


class Scale(NamedTuple):
    lowest: float
    highest: float
    place: int
    abstentions: dict[str, str]


_GRADING = regex(
    r"\b(?:scale|scor(?:e|es|ing)|rat(?:e|ing)|grade|mark|points?|likert"
    r"|(?:give|write|return|output|reply|respond|with|your|only|just|single)\b.{0,40}"
    r"\b(?:number|integer|float|stars)"
    r"|(?:answer|reply|respond|return|output) (?:only )?(?:with|from|\d)"
    r"|skala|bewert\w+|punkt\w*|zahl|not(?:e|ez|er)|échelle|escala|punt[uú]\w+|calific\w+)"
    r"|分|评|評価|点|段階|スコア",
    re.IGNORECASE,
)
_NUMBER = r"\d{1,3}(?:\.\d+)?"
_RANGE = regex(
    rf"""
    (?<![a-z\d.,$/-]) (?P<lowest>-?{_NUMBER}) [分点]?
    (?:[ ]?[(（][^()\n]{{1,40}}[)）])? [ ]?
    (?: -to- | [-–—~〜～] | \.\.\.? | to | through | and | bis | und | à | et | al? | y
      | 到 | 至 | から | (?<=\[\d),(?=[ ]?\d+\]) )
    [ ]? \+? (?P<highest>{_NUMBER}) (?![\d/]|[.,-]\d)
    | (?:out[ ]of|\b[xn]/|[>\]_][ ]?/|sur|sobre|满分) [ ]? (?P<top>5|10|20|100) (?!\d)
    | \b(?P<points>\d|10) (?:-point[ ](?:likert[ ])?scale|段階)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DIGITS = {"zero": 0, "one": 1, "three": 3, "four": 4, "five": 5, "seven": 7, "ten": 10}
_SPELT_OUT = regex(rf"\b(zero|one) to ({'|'.join(_DIGITS)})\b")
_ASKED = regex(r"\)? ?[?:]")
_COUNTED_AFTER = regex(
    r"\)?[ -]?(?:(?:short|brief|concise|key|kurzen?) )?"
    r"(?:(?:sentence|word|paragraph|line|bullet|item|example|reason|step|character|token|year|day"
    r"|hour|minute|time|error|mistake|issue|suggestion|phrase|mot|ligne|frase|palabra)s?\b"
    r"|s[aä]tz|wört|oraci|[句个個字文行])",
    re.IGNORECASE,
)
_COUNTED_BEFORE = regex(
    r"(?:(?:steps?|criteria|items|questions|rules|ages?|aged|grades|\d)[ ]"
    r"|(?:confidence|certainty)\b[^.\n]{0,30})\Z",
    re.IGNORECASE,
)
_ANCHOR = regex(
    r"(?:^[ \t*\-•]*|[,;:，(] ?| or | and |(?P<named>\b(?:score|rating|grade) (?:of )?))"
    r"(?P<grade>\d{1,2}(?:\.\d+)?)(?: points?|分|点)?\**[ ]?(?:[:=：(]|[-–—] |if |for )"
    r"(?=(?P<meaning>[^\n\d]*))",
    re.IGNORECASE | re.MULTILINE,
)
_POOR = regex(
    r"\b(?:poor|bad|terrible|worst|wrong|useless|incorrect|not at all|schlecht|mauvais|malo)\b|差",
    re.IGNORECASE,
)
_CHECKLIST = regex(r"criteria|steps|aspects|questions|dimensions|rules", re.IGNORECASE)
_LISTED = regex(r"(?<![\d.])[01](?:(?:, ?| ?[/|] ?|,? or )\d{1,2}(?:\.\d)?){2,}")
_OVERALL = regex(r"\b(?:final|overall|total)\b", re.IGNORECASE)


def scale_in(text: str) -> Scale | None:
    """Of several ranges, that of the overall grade, or else the widest: the rest are its bands."""
    text = _SPELT_OUT.sub(_in_digits, text)
    found = [*_ranges(text), *_listed(text)] or _anchors(text)
    if not found:
        return None
    lowest, highest, place = max(
        found,
        key=lambda ends: (
            bool(_OVERALL.search(sentence_around(text, ends[2]))),
            ends[1],
            -ends[2],
        ),
    )
    return Scale(lowest, highest, place, abstentions_in(text))


def _in_digits(ends: re.Match[str]) -> str:
    return f"{_DIGITS[ends[1]]} to {_DIGITS[ends[2]]}".rjust(len(ends[0]))


def _ranges(text: str) -> list[tuple[float, float, int]]:
    spans, tops, is_about_grades = [], [], _GRADING.search(text)
    for found in _RANGE.finditer(text):
        place = found.start()
        if _COUNTED_AFTER.match(text, found.end()) or _COUNTED_BEFORE.search(
            preceding(text, place)
        ):
            continue
        asked = preceding(text, place).endswith(("(", ", ")) and (
            _ASKED.match(text, found.end()) or is_about_grades
        )
        if not (asked or _GRADING.search(sentence_around(text, place))):
            continue
        if found["lowest"]:
            lowest, highest = sorted((float(found["lowest"]), float(found["highest"])))
            if lowest <= 1 and lowest < highest:
                spans.append((lowest, highest, place))
        else:
            tops.append((float(not found["top"]), float(found["top"] or found["points"]), place))
    return spans or [ends for ends in tops if ends[0] < ends[1]]


def _listed(text: str) -> list[tuple[float, float, int]]:
    """Grades spelt out, as in `1, 2, 3, 4 or 5`."""
    return [
        (float(found[0][0]), highest, found.start())
        for found in _LISTED.finditer(text)
        if _GRADING.search(sentence_around(text, found.start()))
        and not _COUNTED_BEFORE.search(preceding(text, found.start()))
        and (highest := max(map(float, re.findall(_NUMBER, found[0])))) > float(found[0][0])
    ]


def _anchors(text: str) -> list[tuple[float, float, int]]:
    """Grades described one by one, which a numbered list of criteria resembles."""
    anchors = list(_ANCHOR.finditer(text))
    grades = [float(anchor["grade"]) for anchor in anchors]
    if len(set(grades)) < 2 or min(grades) > 1 or (max(grades) < 2 and len(set(grades)) < 3):
        return []
    lead_in = text[: anchors[0].start() + 1].rstrip().rpartition("\n")[2]
    announced = _GRADING.search(lead_in) and not _CHECKLIST.search(lead_in)
    lowest = anchors[grades.index(min(grades))]
    named = any(anchor["named"] for anchor in anchors)
    if announced or named or (_POOR.search(lowest["meaning"]) and _GRADING.search(text)):
        return [(min(grades), max(grades), anchors[0].start("grade"))]
    return []
