"""Verdicts: how people, judges and spreadsheets spell them, and what each is worth."""

import math
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

from gaugeblock.core.cases import Verdict
from gaugeblock.core.lazy import regex

_WORTH: dict[Verdict, float] = {"pass": 1, "a": 1, "tie": 0.5, "fail": 0, "b": 0}

# Left out because they have two meanings: `x` (a tick or a cross) and `right` (correct, or b).
_SPELLINGS: dict[str | None, str] = {
    "pass": """
        pass, passed, passes, true, t, yes, y, correct, good, ok, okay, accept, accepted,
        approve, approved, success, valid, thumbs up, ✓, ✔, ✅, ☑, 👍,
        wahr, ja, richtig, gut, bestanden, vrai, oui, bon, réussi, verdadero, sí, si, correcto,
        bueno, aprobado, verdadeiro, sim, correto, aprovado, vero, sì, corretto, waar, goed,
        juist, sant, sann, sand, tosi, kyllä, prawda, tak, pravda, ano, igaz, igen, doğru, evet,
        истина, да, верно, так, 是, 对, 對, 正确, 正確, 通过, 通過, 合格, はい, 正解, ○, 〇, ⭕,
        예, 네, 정답, 합격, نعم, صحيح, हाँ, सही
    """,
    "fail": """
        fail, failed, fails, false, f, no, n, incorrect, wrong, bad, not ok, nok, reject,
        rejected, failure, invalid, thumbs down, ✗, ✘, ✖, ❌, ×, 👎,
        falsch, nein, schlecht, nicht bestanden, faux, non, mauvais, échec, falso, incorrecto,
        malo, reprobado, não, incorreto, reprovado, errato, sbagliato, onwaar, nee, fout,
        onjuist, falskt, usann, falsk, nej, nei, epätosi, ei, fałsz, nie, nepravda, ne, hamis,
        nem, yanlış, yanliş, hayır, hayir, ложь, нет, неверно, ні, 否, 错, 錯, 错误, 錯誤,
        不通过, 不通過, 不合格, いいえ, 不正解, 아니요, 아니오, 오답, 불합격, لا, خطأ, नहीं, गलत
    """,
    "a": """
        a, model a, output a, response a, answer a, assistant a, option a, a wins, a is better,
        a>b, a>>b, first
    """,
    "b": """
        b, model b, output b, response b, answer b, assistant b, option b, b wins, b is better,
        b>a, b>>a, second
    """,
    "tie": """
        tie, tied, draw, equal, same, both, neither, both good, both bad, tie bothbad, a=b, =,
        unentschieden, égalité, empate, ничья, 平局, 引き分け
    """,
    None: "n/a, #n/a, na, <na>, nan, null, none, nil, \\n, ?, tbd, todo, unlabelled,unlabeled",
}

# Spacing, brackets, quotes, emphasis and emoji style say nothing about the verdict.
_DECORATION = regex(r"""[\s_\-\u2013.!*"'`()\[\]\u200b\ufe0e\ufe0f\ufeff]+""")
_BLANK = regex(r"[\s.\-\u2013\u2014\u200b\ufeff]*")
_NUMBER = regex(r"[+-]?(\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?")
_THOUSANDS_OR_DECIMAL = regex(r"[+-]?[1-9]\d{0,2},\d{3}")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-").strip()


_VERDICTS = {
    _DECORATION.sub("", _folded(spelling)): verdict
    for verdict, spellings in _SPELLINGS.items()
    for spelling in spellings.split(",")
}


def parse_verdict(cell: object) -> Verdict | None:
    """The verdict that a cell spells, or None if it is empty or marked as missing.

    Numbers stay numbers: only a whole column can show that 0 and 1 mean fail and pass.

    Raises:
        ValueError: The cell spells no verdict, or could spell two, as `1,234` does.
    """
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "pass" if cell else "fail"
    if isinstance(cell, str):
        text = _folded(cell)
        if _NUMBER.fullmatch(text) and not _THOUSANDS_OR_DECIMAL.fullmatch(text):
            return _grade(text.replace(",", "."))
        if _BLANK.fullmatch(text):
            return None
        if (word := _DECORATION.sub("", text)) in _VERDICTS:
            return _VERDICTS[word]
    elif isinstance(cell, Real | Decimal):
        return _grade(str(cell))
    raise ValueError(f"{cell!r} is not a verdict")


def _grade(digits: str) -> float | None:
    grade = float(digits)
    if math.isinf(grade):
        raise ValueError(f"{digits} is not a finite grade")
    return None if math.isnan(grade) else grade


def worth(verdict: Verdict) -> float:
    return _WORTH[verdict] if verdict in _WORTH else float(verdict)


def worths(verdicts: Iterable[Verdict | None]) -> list[float]:
    """For arithmetic on arrays. No verdict is NaN, which no result may show."""
    return [math.nan if verdict is None else worth(verdict) for verdict in verdicts]


def as_score(verdict: Verdict) -> float:
    """What a verdict adds to a rate. That counts the wins for `a`, and a tie is not one."""
    return 0.0 if verdict == "tie" else float(worth(verdict))


def mirrored(verdict: Verdict) -> Verdict:
    """The same preference, once the outputs have changed places."""
    return "b" if verdict == "a" else "a" if verdict == "b" else verdict
