"""The one folder that a fork may write to."""

# pathlib is slow to import, and every fork would carry it.
# ruff: noqa: PTH102, PTH106, PTH208

import os
from contextlib import suppress

CAPACITY_BYTES = 16 * 2**20
_BYTES_PER_ENTRY = 4096


class Scratch:
    """The working, home and temporary folder of a worker's forks. Each finds it empty."""

    def __init__(self, parent: str) -> None:
        self.path = f"{os.path.realpath(parent)}/gaugeblock-{os.urandom(8).hex()}"
        os.mkdir(self.path, 0o700)
        os.chdir(self.path)
        os.environ["HOME"] = os.environ["TMPDIR"] = self.path

    def overflows(self) -> bool:
        used = 0
        unvisited = [self.path]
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

    def is_empty(self) -> bool:
        try:
            return not os.listdir(self.path)
        except OSError:
            return False

    def empty(self) -> None:
        # Unlike shutil.rmtree, these cope with a tree of any depth.
        os.spawnlp(os.P_WAIT, "chmod", "chmod", "-Rf", "u+rwx", self.path)
        os.spawnlp(os.P_WAIT, "find", "find", self.path, "-mindepth", "1", "-delete")
        if not self.is_empty():
            raise OSError(f"{self.path} could not be emptied")

    def close(self) -> None:
        with suppress(OSError):
            if not self.is_empty():
                self.empty()
            os.rmdir(self.path)
