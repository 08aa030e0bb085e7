"""What columns are called, however their headings were typed."""

import unicodedata

from gaugeblock.core.cases import JUDGE_PREFIX, SWAPPED_SUFFIX
from gaugeblock.core.lazy import regex

PAIR = ("output_a", "output_b")
FIELDS = ("input", "output", *PAIR, "context", "database", "label", "id", "task", "system", "split")

_FIELDS_BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}
_INVISIBLE = regex(r"[\u200b\ufeff\ud800-\udfff]")
_PANDAS_PLACEHOLDER = regex(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__")


def column_name(heading: object) -> str:
    """The name that a heading goes by: `Unit Tests` is `unit_tests`. Empty if it names nothing."""
    text = "" if heading is None else str(heading)
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()
    if _PANDAS_PLACEHOLDER.fullmatch(text):
        return ""
    text = text.lower()
    if text.startswith(JUDGE_PREFIX):
        judge = text[len(JUDGE_PREFIX) :]
        if judge.endswith(SWAPPED_SUFFIX):
            return JUDGE_PREFIX + judge[: -len(SWAPPED_SUFFIX)].strip() + SWAPPED_SUFFIX
        return JUDGE_PREFIX + judge.strip()
    name = "_".join(text.split())
    return _FIELDS_BY_LETTERS.get(name.replace("_", "").replace("-", ""), name)
