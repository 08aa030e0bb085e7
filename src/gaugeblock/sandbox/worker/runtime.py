"""The files that Python itself needs, which every fork may read."""

# pathlib is slow to import, and every fork would carry it.
# ruff: noqa: PTH110

import os
import sys

_DEVICES = ("/dev/urandom", "/dev/zero")


def runtime_paths(system_paths: tuple[str, ...]) -> list[str]:
    """The import path, the interpreter's libraries and the system's, without overlaps."""
    wanted = (*sys.path, f"{sys.base_prefix}/lib", *system_paths, *_DEVICES)
    paths = {os.path.realpath(path) for path in wanted if os.path.exists(path)}
    return sorted(
        path for path in paths if not any(path.startswith(f"{other}/") for other in paths)
    )
