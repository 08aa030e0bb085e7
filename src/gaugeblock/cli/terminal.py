"""Writing to a terminal, where users' text must stay text."""

import sys
import time
from collections.abc import Iterable
from typing import TextIO

import msgspec

from gaugeblock.display import harmless


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = harmless(lines)
    print(
        text.encode(stream.encoding, "backslashreplace").decode(stream.encoding),
        file=stream,
        flush=True,
    )


def print_json(result: object) -> None:
    if isinstance(result, msgspec.Struct):
        # A file's rows go to `--output`; the printed object stays small.
        result = {
            field: value
            for field, value in msgspec.structs.asdict(result).items()
            if field not in ("rows", "course")
        }
    sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
    sys.stdout.buffer.flush()


class ProgressLine:
    """A counter on standard error: redrawn in a terminal, and every few seconds in a log."""

    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def __call__(self, step: str, done: int = 0, total: int = 0) -> None:
        is_due = time.monotonic() - self._shown_at > (0.1 if self._is_live else 2)
        if self._is_live and (is_due or done == total):
            sys.stderr.write("\r\x1b[K")
        if not total:
            print_lines([step], sys.stderr)
        elif is_due and done < total:
            self._shown_at = time.monotonic()
            # The cursor is left at the start of a live line, for whatever is printed next.
            print(
                f"{step}: {done:,} of {total:,}",
                end="\r" if self._is_live else "\n",
                file=sys.stderr,
                flush=True,
            )
