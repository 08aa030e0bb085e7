"""Criteria, code and configs as files that anyone may have written, read within limits."""

import re
import tomllib
from pathlib import Path
from typing import Any

from gaugeblock.core.errors import GaugeblockError
from gaugeblock.core.lazy import regex

TOML_BYTES = 16_000_000
SOURCE_BYTES = 1_000_000
"""Python takes some hundreds of bytes to parse each one."""
VALUES = 200_000
NESTING = 100

# A string that is never closed is passed over too, or each of its quotes would start a search.
_STRING_OR_COMMENT = regex(
    r'''  """ (?: [^"\\]++ | \\. | "(?!"") )*+ "{0,5} | " (?: [^"\\\n]++ | \\. )*+ "? '''
    r"""| ''' (?: [^']++ | '(?!'') )*+ '{0,5} | ' [^'\n]*+ '? | \# [^\n]*+ """,
    re.VERBOSE | re.DOTALL,
)
_KEY = regex(r"[^=,\n]+")
_TOO_DEEP = f"it nests more than {NESTING} deep, which is the limit"


def text_of(path: Path, error: type[GaugeblockError]) -> str:
    most = TOML_BYTES if path.suffix.lower() == ".toml" else SOURCE_BYTES
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
        if len(content) > most:
            raise error(
                f"{path} is larger than {most / 1e6:g} MB, which is the limit.",
                "Check that it is the file that you meant, and keep data out of it.",
            )
        return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as fault:
        raise error(f"{path} is not UTF-8 text.", "Save it again as UTF-8.") from fault
    except (OSError, ValueError) as fault:
        why = getattr(fault, "strerror", fault)
        raise error(f"{path} cannot be read: {why}.", "Check the path.") from fault


def toml_table(text: str) -> dict[str, Any]:
    """Raises `ValueError` with what is wrong, or with the limit that it is past."""
    if len(text) > TOML_BYTES or len(text.encode()) > TOML_BYTES:
        raise ValueError(f"it is larger than {TOML_BYTES / 1e6:g} MB, which is the limit")
    # Counted first: tomllib spends a kilobyte on a table, and a key's parts squared on the key.
    frame, passed = _STRING_OR_COMMENT.subn("", text, VALUES + 1)
    if max(passed, sum(map(frame.count, ",=.[{"))) > VALUES:
        raise ValueError(f"it has more than {VALUES:,} keys and values, which is the limit")
    if any(key[0].count(".") >= NESTING for key in _KEY.finditer(frame)):
        raise ValueError(_TOO_DEEP)
    try:
        table = tomllib.loads(text, parse_float=_finite)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level: list[Any] = [table]
    for _ in range(NESTING):
        inner = (one for part in level for one in (part.values() if type(part) is dict else part))
        level = [one for one in inner if isinstance(one, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
    return table


def _finite(written: str) -> float:
    if not abs(number := float(written)) <= 1e100:
        raise ValueError(f"{written[:40]} is not a number between -1e100 and 1e100")
    return number
