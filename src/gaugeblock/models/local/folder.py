"""Read a folder of text that untrusted code may have shaped."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

MOST_FILES, MOST_BYTES = 200, 2**20
_MOST_FOLDERS = 1000


def is_skipped(name: str) -> bool:
    """Hidden entries hold keys and tools' state, and the other two hold what can be made again."""
    return name.startswith(".") or name in ("__pycache__", "node_modules")


def read_folder(
    folder: Path, also: Collection[str] = (), but: Collection[str] = ()
) -> dict[str, str]:
    """Each file's text by its relative path, with the hidden files `also` and without `but`.

    Raises:
        ValueError: It holds a link, something that is not text, or too much.
    """
    files: dict[str, str] = {}
    room = MOST_BYTES
    # By descriptor, so that a link that is swapped in meanwhile leads nowhere.
    for count, (parent, folders, names, descriptor) in enumerate(os.fwalk(folder)):
        paths = {n: Path(parent, n).relative_to(folder).as_posix() for n in (*folders, *names)}
        kept = {n: p for n, p in paths.items() if p in also or not (is_skipped(n) or p in but)}
        folders[:] = [name for name in folders if name in kept]
        for name, path in kept.items():
            mode = os.lstat(name, dir_fd=descriptor).st_mode
            if stat.S_ISDIR(mode):
                continue
            if not stat.S_ISREG(mode):
                raise ValueError(f"{path} is {'a link' if stat.S_ISLNK(mode) else 'not a file'}")
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(name, flags, dir_fd=descriptor), "rb") as stream:
                content = stream.read(room + 1) or b""
            room -= len(content)
            if room < 0 or len(files) == MOST_FILES:
                raise ValueError(too_much(path))
            try:
                files[path] = content.decode("utf-8-sig")
            except UnicodeError:
                raise ValueError(f"{path} is not UTF-8 text") from None
        if count > _MOST_FOLDERS:
            raise ValueError(f"it holds over {_MOST_FOLDERS:,} folders")
    return files


def too_much(path: str) -> str:
    return f"{path} takes it past {MOST_FILES} files or {MOST_BYTES // 2**20} MiB"
