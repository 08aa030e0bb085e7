"""Run a program to its end, within limits, and leave none of its process group behind."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

OUTPUT_BYTES = 2**20
_ERROR_BYTES = 2**16
# A daemon that left the process group can hold the pipes open for ever.
_DRAIN_SECONDS = 2


class Finished(NamedTuple):
    status: int
    output: str
    errors: str
    """The end of standard error."""
    overflowed: bool


async def run(
    arguments: list[str], stdin: str, folder: Path, environment: dict[str, str], seconds: float
) -> Finished:
    """Raises `TimeoutError` after `seconds`."""
    transport, process = await asyncio.get_running_loop().subprocess_exec(
        _Process, *arguments, cwd=folder, env=environment, start_new_session=True
    )
    try:
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write(stdin.encode(errors="replace"))
        pipe.write_eof()
        async with asyncio.timeout(seconds):
            await process.exited.wait()
    finally:
        process.end_group()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.drained.wait(), _DRAIN_SECONDS)
        finally:
            transport.close()
    return Finished(
        cast(int, transport.get_returncode()),
        process.output[:OUTPUT_BYTES].decode(errors="replace"),
        process.errors.decode(errors="replace"),
        len(process.output) > OUTPUT_BYTES,
    )


class _Process(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output, self.errors = bytearray(), bytearray()
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self._group: int | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._group = cast(asyncio.SubprocessTransport, transport).get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-_ERROR_BYTES:]
        elif len(self.output) <= OUTPUT_BYTES:
            self.output += data
        if len(self.output) > OUTPUT_BYTES:
            self.end_group()

    def process_exited(self) -> None:
        self.end_group()
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def end_group(self) -> None:
        group, self._group = self._group, None
        if group:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
