"""Writing what `--save` asks for, beside whatever the folder already holds."""

from itertools import count
from pathlib import Path

from gaugeblock.core.errors import InputError
from gaugeblock.tables.writing import replace_whole


def write_new(wanted: Path, text: str) -> Path:
    """Under the first name that is free, or that holds this very text."""
    path, content, numbers = wanted, text.encode(), count(2)
    try:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        while path.is_symlink() or (
            path.exists() and not (path.is_file() and path.read_bytes() == content)
        ):
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        if not path.exists():
            replace_whole(path, content)
    except OSError as error:
        raise InputError(
            f"The findings cannot be saved in {wanted.parent}: {error}.",
            "Give --save a folder that you can write to.",
        ) from error
    return path
