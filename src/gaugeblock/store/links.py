"""A project, or a data file, may have come from someone else."""

from collections.abc import Iterable
from pathlib import Path

from gaugeblock.core.errors import InputError, ProjectError

_WRITTEN = ("*.sqlite*", "lock", "claims", "runs")
_DATABASES = ("project.sqlite*", "replies.sqlite*", "cache.sqlite*", "runs/*/journal.sqlite*")


def refuse_links(folder: Path) -> None:
    """What a command writes in a project must not land on some other file of the user's."""
    for path in (*folder.glob("*"), *folder.glob("claims/*"), *folder.glob("runs/**/*")):
        is_ours = path.parent != folder or any(map(path.match, _WRITTEN))
        if is_ours and path.is_symlink():
            raise ProjectError(
                f"{path} is a link, and writing to it would change {path.readlink()}.",
                "Remove the link. The project's folder itself may be one.",
            )


def refuse_own(folder: Path, databases: Iterable[str]) -> None:
    """A query's rows are quoted in evidence and in prompts, so none may run on sealed labels."""
    if not (named := {_inode(path): path for path in set(databases)}):
        return
    for own in (path for pattern in _DATABASES for path in folder.glob(pattern)):
        if (inode := _inode(own)) and inode in named:
            raise InputError(
                f"The database {named[inode]} is one of the project's own files, "
                "which no query may read.",
                "Name the database that the queries are about, or pass `--column database=`.",
            )


def _inode(path: str | Path) -> tuple[int, int] | None:
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino
