"""What a shell command names: its programs, and files."""

import hashlib
import os
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

from gaugeblock.core.errors import ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.core.lazy import regex
from gaugeblock.models.shell_secrets import without_secrets

_ASSIGNMENT = regex(r"\w+=")
# Paths also occur within words: `--system=prompt.md`, `"$(cat prompt.md)"`, `sh -c '...'`.
_WITHIN_WORD = regex(r"""[\s=@()<>|;&`'"]+""")
_HASHED_BYTES = 16 * 2**20


class Command:
    """A command line, read from the working folder."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folder = Path.cwd()
        words = _words(text)
        self.program = next(
            (Path(w).name for w in words if re.search(r"\w", w) and not _ASSIGNMENT.match(w)), ""
        )
        if not self.program:
            raise ModelError("The model names no command.", "Write one, as in `shell/claude -p`.")
        inputs = [word for before, word in pairwise(["", *words]) if not before.endswith(">")]
        pieces = dict.fromkeys(p for word in inputs for p in (word, *_WITHIN_WORD.split(word)))
        paths = [os.path.expanduser(os.path.expandvars(piece)) for piece in pieces]  # noqa: PTH111
        self.files = [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113
        """As written, so perhaps relative to `folder`."""
        self.programs = [Path(found).absolute() for path in paths if (found := shutil.which(path))]

    def digest(self) -> str:
        contents = [_content(file) for file in self.files if _shapes_replies(file)]
        return digest(ascii(without_secrets(self.text)), contents)

    def lay_out(self, scratch: Path, files: dict[str, str]) -> Path:
        """Make a folder in `scratch` that holds `files`, where relative paths work. Return it."""
        relative = [Path(os.path.normpath(file)) for file in self.files if not file.is_absolute()]
        depth = max((file.parts.count("..") for file in relative), default=0)
        folder = scratch.joinpath(*["_"] * depth)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            path = (folder / name).resolve()
            if folder not in path.parents:
                raise ModelError(f"{name!r} is outside the scratch folder.", "Use a plain name.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8", "replace")
        # Links come last, so that nothing is written through one.
        for file in relative:
            # A virtual environment works only if its whole folder is linked.
            for length in range(1, len(file.parts) + 1):
                start = Path(*file.parts[:length])
                if not os.path.lexists(folder / start):
                    (folder / start).symlink_to(self.folder / start)
                    break
        return folder


def _words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise ModelError(f"The command cannot be read: {error}.", "Check its quotes.") from error


def _shapes_replies(file: Path) -> bool:
    """False for a log, and for an installed interpreter, which differs between machines."""
    if file.suffix == ".log" or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as stream:
        return file.parent.name != "bin" or b"\0" not in stream.read(1024)


def _content(file: Path) -> tuple[int, str]:
    with file.open("rb") as stream:
        return file.stat().st_size, hashlib.sha256(stream.read(_HASHED_BYTES)).hexdigest()
