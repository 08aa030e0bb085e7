"""The one folder that a fork may write to."""

# pathlib is slow to import, and every fork would carry it.
# ruff: noqa: PTH102, PTH106

import os

CAPACITY_BYTES = 16 * 2**20
_BYTES_PER_ENTRY = 4096


def create(parent: str) -> str:
    folder = f"{parent}/gaugeblock-{os.urandom(8).hex()}"
    os.mkdir(folder, 0o700)
    return folder


def overflows(folder: str) -> bool:
    used = 0
    unvisited = [folder]
    while unvisited:
        try:
            with os.scandir(unvisited.pop()) as entries:
                for entry in entries:
                    used += max(entry.stat(follow_symlinks=False).st_size, _BYTES_PER_ENTRY)
                    if used > CAPACITY_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        unvisited.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # The fork is still at work.
        except OSError:
            return True  # A folder that cannot be measured could hold anything.
    return False


def measure_and_remove(folder: str) -> bool:
    """Remove the folder, and say whether it had overflowed."""
    try:
        os.rmdir(folder)
    except OSError:
        overflowed = overflows(folder)
        # Unlike shutil.rmtree, these cope with a tree of any depth.
        os.spawnlp(os.P_WAIT, "chmod", "chmod", "-Rf", "u+rwx", folder)
        os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", folder)
        return overflowed
    return False
