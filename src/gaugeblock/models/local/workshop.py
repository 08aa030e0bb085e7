"""A command at work in a copy of a request's files. Its reply says what came of that."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.core.hashing import digest
from gaugeblock.models.local import FOLDER_PREFIX, confine
from gaugeblock.models.local.folder import read_folder
from gaugeblock.models.local.shell import ShellModel, ending
from gaugeblock.models.shell_secrets import without_secrets

READABLE = ".readable"
"""A request's file of this name holds the path of one more file that the command may read."""
_NOT_FOUND = 127


class Work(Struct, frozen=True, omit_defaults=True):
    output: str = ""
    error: str = ""
    """Why there is no output, when the fault is the command's."""
    changes: dict[str, str | None] = {}
    """None for a file that it deleted."""
    unreadable: str = ""
    """Why the changes could not be read."""

    @staticmethod
    def of(reply: Reply) -> "Work":
        if reply.ending != "complete":
            return Work(error="the command was not run", unreadable="the command was not run")
        return msgspec.json.decode(reply.text, type=Work)


def in_folder(command: str, usually: str) -> str:
    """The model for a command, as `shell` or `offline/SECONDS` unless it has its own prefix."""
    has_prefix = command.startswith(("shell/", "unconfined/"))
    return FOLDER_PREFIX + (command if has_prefix else f"{usually}/{command}")


class Workshop(ShellModel):
    """An offline command can meet no outage, so its failures are its own. Any other's suspend."""

    def __init__(self, spec: str, private: Sequence[Path]) -> None:
        kind, _, text = spec.partition("/")
        self.is_offline, seconds = kind == "offline", ""
        if self.is_offline:
            seconds, _, text = text.partition("/")
            if reason := confine.offline_obstacle():
                raise SandboxUnavailableError(
                    f"A role's command runs evolved code, and cannot be confined: {reason}.",
                    "Make the role a Python function, or accept the risk with unconfined/COMMAND.",
                )
        super().__init__(f"{kind}/{text}", private)
        # The same command as a plain model, or under other limits, gives other replies.
        self.name += f"-{digest(kind, seconds)[:4]}"
        self._seconds = float(seconds or self._seconds)
        if self.is_offline:
            self.concurrency = len(os.sched_getaffinity(0))

    async def _reply(self, request: Request, scratch: Path) -> Reply:
        work = await self._work(request, scratch)
        return Reply(msgspec.json.encode(work).decode())

    async def _work(self, request: Request, scratch: Path) -> Work:
        files = dict(request.files)
        readable = files.pop(READABLE, "").splitlines()
        # Apart from the temporary folder, so that what is left there is no edit.
        folder = self._command.lay_out(scratch / "work", files)
        links = {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_symlink()}
        for script in (name for name, text in files.items() if text.startswith("#!")):
            (folder / script).chmod(0o700)
        try:
            finished = await self._run(request.prompt, folder, scratch, readable)
        except TimeoutError:
            if not self.is_offline:
                raise
            return Work(error=f"it did not finish in {self._seconds:g} seconds")
        error = "its output is too long" if finished.overflowed else ""
        names = [Path(name).name for name in files]
        is_known = self._command.programs or self._command.program in names
        is_mistyped = finished.status == _NOT_FOUND and not is_known
        if is_mistyped or (finished.status and not error and not self.is_offline):
            raise self._failure(finished)
        if not error and (finished.status or not finished.output.strip()):
            error = f"it {ending(finished)}".replace(f"{folder}/", "")
        output = "" if error else without_secrets(finished.output).strip()
        try:
            return Work(output, error, _changes(folder, files, links))
        except (ValueError, OSError, RecursionError) as fault:
            why = f"the folder that it left cannot be used: {fault}"
            return Work(output, error, unreadable=why.encode(errors="replace").decode())


def _changes(folder: Path, before: dict[str, str], links: set[str]) -> dict[str, str | None]:
    if Path(os.path.realpath(folder)) != folder:
        raise ValueError("it is now a link")
    after = read_folder(folder, also=before, but=links)
    # A key that found its way into a file would be shown to every later model.
    changes: dict[str, str | None] = {
        name.encode().decode(): without_secrets(text)
        for name, text in after.items()
        if before.get(name) != text
    }
    return changes | dict.fromkeys(before.keys() - after.keys())
