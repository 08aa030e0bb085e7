"""The four kinds of task agent. Each says how to make one attempt, and they run in lockstep."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import msgspec

from gaugeblock.agents import kit
from gaugeblock.agents.broker import LONGEST_MESSAGE, Broker, Failed, raise_if_outage, trouble_with
from gaugeblock.agents.evaluators import entry_point, text_of
from gaugeblock.agents.lockstep import Wait, together
from gaugeblock.agents.parameters import as_json
from gaugeblock.agents.records import Assignment, Attempt, Grants, Host
from gaugeblock.agents.snapshot import Snapshot
from gaugeblock.core.asking import Request
from gaugeblock.core.errors import ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.judges.template import fill, placeholders
from gaugeblock.models.local.workshop import READABLE, Work, in_folder
from gaugeblock.models.shell_secrets import without_secrets
from gaugeblock.sandbox import Job, Limits
from gaugeblock.sandbox.worker.protocol import EXCHANGE

_CODE = re.compile(r"[^\s:]+\.py(:\w+)?")
_PROMPT = re.compile(r"\S+\.(md|txt)")


class Role:
    """A task agent. Make one with `role`."""

    command = ""
    """Its command's name, which changes with the scripts that it names."""

    def __init__(self, grants: Grants, host: Host) -> None:
        self._grants, self._host = grants, host
        self.exposure = host.models.exposure(grants.model)
        """Why it could read sealed labels, if it could."""

    def __call__(self, assignments: Sequence[Assignment], step: str = "Working") -> list[Attempt]:
        """One attempt for each, in order.

        Raises:
            SuspendedError: An outage or a spending cap stopped the work. The same call resumes it.
        """

        def attempt(assignment: Assignment, wait: Wait) -> Attempt:
            return Broker(assignment, self._grants, self._host, wait).attempt(self._checked)

        return together([partial(attempt, assignment) for assignment in assignments], step)

    def fault(self, snapshot: Snapshot) -> str | None:
        """Why the role cannot run in this snapshot, as far as reading it shows."""
        try:
            self._find(snapshot)
        except ValueError as fault:
            return str(fault)
        return None

    def _checked(self, broker: Broker) -> str:
        if fault := self.fault(broker.assignment.snapshot):
            raise Failed(fault)
        return self._act(broker)

    def _find(self, snapshot: Snapshot) -> str:
        """What it needs of the snapshot. Raises `ValueError` if that is not there."""
        return ""

    def _act(self, broker: Broker) -> str:
        """The output. Raises `Failed` if there is none."""
        raise NotImplementedError


def role(run: str | Callable[..., object], grants: Grants, host: Host) -> Role:
    """From a callable, `FILE.md`, `FILE.py:NAME`, or else a command."""
    if callable(run):
        return _Trusted(run, grants, host)
    kind = _Code if _CODE.fullmatch(run) else _Prompted if _PROMPT.fullmatch(run) else _Command
    return kind(run, grants, host)


class _Prompted(Role):
    def __init__(self, path: str, grants: Grants, host: Host) -> None:
        if not grants.model:
            raise ModelError(
                f"{path} is a prompt, and no model is called unless it is named.",
                "Pass --model, such as openai/NAME, anthropic/NAME or ollama/NAME.",
            )
        super().__init__(grants, host)
        self._path = path

    def _find(self, snapshot: Snapshot) -> str:
        return snapshot.filled(text_of(snapshot, self._path))

    def _act(self, broker: Broker) -> str:
        job = broker.assignment
        text = self._find(job.snapshot)
        cells = job.task.shown | {"extra": job.extra}
        values = {n: c if isinstance(c, str) else as_json(c) for n, c in cells.items()}
        placed = placeholders(text)
        # A prompt about code has braces of its own.
        filled = fill(text, {name: values.get(name, f"{{{name}}}") for name in placed})
        unplaced = [values[name] for name in ("extra", "context", "input") if name not in placed]
        prompt = "\n\n".join(filter(None, [filled.rstrip(), *unplaced]))
        [reply] = broker.ask([broker.request(prompt)])
        if trouble := trouble_with(reply):
            raise Failed(trouble)
        return reply.text


class _Code(Role):
    """Runs the function again after each call, with all the answers so far."""

    def __init__(self, reference: str, grants: Grants, host: Host) -> None:
        super().__init__(grants, host)
        self._reference = reference

    def _find(self, snapshot: Snapshot) -> str:
        return ":".join(entry_point(snapshot, self._reference))

    def _act(self, broker: Broker) -> str:
        job, given = broker.assignment, broker.given
        entry, seed = self._find(job.snapshot), digest(job.task.input, job.sample)
        limits = Limits(cpu_seconds=self._grants.caps.seconds, output_bytes=LONGEST_MESSAGE)
        readable = (job.task.database,) if job.task.database else ()
        answered: list[list[object]] = []
        while True:
            arguments = as_json([entry, given, seed, answered, EXCHANGE, LONGEST_MESSAGE])
            call = f"replay(*json.loads({arguments!r}))"
            [run] = broker.run([Job(_kit_source(), (call,), readable, limits)])
            [outcome] = run.calls
            if outcome.status != "returned":
                raise Failed(f"the sandbox stopped it: {outcome.value or run.load.value}")
            try:
                ending, text = msgspec.json.decode(outcome.value, type=tuple[str, str])
            except ValueError:
                raise Failed("it wrote over its own result") from None
            if ending == "output":
                return text
            if ending != "call":
                raise Failed(text)
            answered.append([text, *broker.answer(text)])


@cache
def _kit_source() -> str:
    # Through `exec`, the sandbox does not spend each fork's time adding its step counter to it.
    return f"exec({Path(kit.__file__).read_text('utf-8')!r})"


class _Trusted(Role):
    """The user's own function, in this process, with the same caps. It sees the task's id."""

    def __init__(self, function: Callable[..., object], grants: Grants, host: Host) -> None:
        super().__init__(grants, host)
        self._function, self._names = function, list(inspect.signature(function).parameters)

    def _act(self, broker: Broker) -> str:
        given = broker.given
        given["task"]["id"] = broker.assignment.task.id
        try:
            return kit.as_text(kit.invoke(self._function, self._names, given, broker.answer))
        except Exception as error:
            raise_if_outage(error)
            raise Failed(without_secrets(kit.described(error, str(Path.cwd())))) from error


class _Command(Role):
    """Runs in a copy of the snapshot, with the task on standard input."""

    def __init__(self, command: str, grants: Grants, host: Host) -> None:
        super().__init__(grants, host)
        self.command = host.models.allow(in_folder(command, f"offline/{grants.caps.seconds}"))
        self.exposure = host.models.exposure(self.command)

    def _act(self, broker: Broker) -> str:
        job, given = broker.assignment, broker.given
        files = given["files"] | {f".{n}.json": as_json(given[n]) for n in ("task", "parameters")}
        files[READABLE] = job.task.database
        prompt = "\n\n".join(filter(None, [job.extra, job.task.context, job.task.input]))
        [reply] = broker.ask([Request(self.command, prompt, sample=job.sample, files=files)])
        work = Work.of(reply)
        if work.error:
            raise Failed(work.error)
        return work.output
