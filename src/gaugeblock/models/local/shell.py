"""A shell command as a model: the prompt on standard input, the reply on standard output."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import GaugeblockError, ModelError, SuspendedError
from gaugeblock.core.lazy import regex
from gaugeblock.models.local import confine, process
from gaugeblock.models.local.command import Command
from gaugeblock.models.shell_secrets import without_secrets

_TIMEOUT_VARIABLE, _DEFAULT_SECONDS = "GAUGEBLOCK_SHELL_TIMEOUT", 1800
_CANNOT_RUN = (126, 127)
_QUOTED_CHARACTERS = 600
# Interpreters report a module that they may not read as missing.
_REFUSAL = regex(r"permission|not permitted|EACCES|EPERM|no module named|find module", re.I)


class ShellModel:
    """`shell/COMMAND`, which is kept from the `private` paths, or `unconfined/COMMAND`.

    `offline/COMMAND` also has no network, and nothing of the user's environment or home.
    """

    def __init__(self, spec: str, private: Sequence[Path]) -> None:
        if os.name != "posix":
            raise ModelError("A shell model needs a POSIX shell.", "Run under WSL.")
        kind, _, text = spec.partition("/")
        self._command = Command(text.strip())
        self._seconds = _timeout()
        self._confinement: confine.Confinement | None = None
        program = re.sub(r"[^\w.+-]", "_", without_secrets(self._command.program))
        self.name = f"shell/{program}@{self._command.digest()[:12]}"
        self.concurrency = 4
        self.exposure: str | None = None
        """Why the command could read sealed labels, if it could."""
        if kind == "unconfined":
            self.exposure = f"{self.name} was given as `unconfined/`, so it can read any file."
        elif reason := confine.unavailable_reason():
            self.exposure = f"{self.name} cannot be confined: {reason}."
        else:
            self._confinement = confine.Confinement(self._command, private, kind == "offline")
            if named := self._confinement.private_files:
                self.exposure = f"{self.name} names {named[0].name}, which may hold sealed labels."

    async def complete(self, request: Request) -> Reply:
        try:
            with tempfile.TemporaryDirectory(prefix="gaugeblock-", ignore_cleanup_errors=True) as s:
                return await self._reply(request, Path(s).resolve())
        except TimeoutError:
            raise SuspendedError(
                f"{self.name} did not finish in {self._seconds:g} seconds.",
                f"Check that it needs no terminal, or raise {_TIMEOUT_VARIABLE}.",
            ) from None
        except OSError as error:
            raise SuspendedError(
                f"{self.name} could not be started: {error}.", "Put that right, then run again."
            ) from error

    async def _reply(self, request: Request, scratch: Path) -> Reply:
        folder = self._command.lay_out(scratch, request.files)
        finished = await self._run(request.prompt, folder, scratch)
        if finished.overflowed:
            return Reply(without_secrets(finished.output), "truncated")
        if finished.status:
            raise self._failure(finished)
        return Reply(without_secrets(finished.output).strip())

    async def _run(
        self, stdin: str, folder: Path, scratch: Path, readable: Sequence[str] = ()
    ) -> process.Finished:
        arguments, environment = ["/bin/sh", "-c", self._command.text], dict(os.environ)
        if self._confinement:
            arguments = self._confinement.arguments(scratch, readable)
            environment = self._confinement.environment(scratch)
        environment |= {"PWD": str(folder), "TMPDIR": str(scratch)}
        environment.pop("OLDPWD", None)
        return await process.run(arguments, stdin, folder, environment, self._seconds)

    def _failure(self, finished: process.Finished) -> GaugeblockError:
        cause, hint = f"{self.name} {ending(finished)}.", ""
        if self._confinement and _REFUSAL.search(finished.errors.strip() or finished.output):
            hint = (
                " It is confined to a scratch folder and the files that it names. `unconfined/` in"
                " place of `shell/` lifts that, but the evidence then does not count as sealed."
            )
        if finished.status in _CANNOT_RUN:
            return ModelError(cause, f"Check that the program is installed and executable.{hint}")
        return SuspendedError(cause, f"Put that right, then run again.{hint}")


def ending(finished: process.Finished) -> str:
    # Some agents print their errors on standard output.
    said = without_secrets(finished.errors.strip() or finished.output.strip())
    status = finished.status
    how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
    return f"{how}: {said[-_QUOTED_CHARACTERS:].rstrip('.') or 'no message'}"


def _timeout() -> float:
    text = os.environ.get(_TIMEOUT_VARIABLE) or str(_DEFAULT_SECONDS)
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not float(text):
        raise ModelError(f"{_TIMEOUT_VARIABLE} is {text!r}.", "Set it to a number of seconds.")
    return float(text)
