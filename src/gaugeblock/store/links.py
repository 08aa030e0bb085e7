"""A project may have come from someone else."""

from pathlib import Path

from gaugeblock.core.errors import ProjectError

_WRITTEN = ("*.sqlite*", "lock", "claims", "runs")


def refuse_links(folder: Path) -> None:
    """What a command writes in a project must not land on some other file of the user's."""
    for path in (*folder.glob("*"), *folder.glob("claims/*"), *folder.glob("runs/**/*")):
        is_ours = path.parent != folder or any(map(path.match, _WRITTEN))
        if is_ours and path.is_symlink():
            raise ProjectError(
                f"{path} is a link, and writing to it would change {path.readlink()}.",
                "Remove the link. The project's folder itself may be one.",
            )
