"""Meta-agents: from a snapshot and how it did in training, to a child."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import msgspec
from msgspec.structs import asdict

from gaugeblock.agents import edits
from gaugeblock.agents.broker import raise_if_outage
from gaugeblock.agents.lockstep import Wait, together
from gaugeblock.agents.parameters import VALUES_FILE, as_json
from gaugeblock.agents.records import Feedback, Host, Invalid, Parent
from gaugeblock.agents.snapshot import Snapshot
from gaugeblock.checks.python.source import parse
from gaugeblock.core.asking import Request
from gaugeblock.core.documents import toml_table
from gaugeblock.core.hashing import digest
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.models.local.workshop import Work, in_folder
from gaugeblock.models.shell_secrets import without_secrets

_OPENING = (
    "You are improving a workspace of prompts and code, which AI agents and their evaluators run "
    "from. Make one change that will help on new tasks like those below, and copy no answer into "
    f"it. {FENCE_NOTICE}"
)
_ROOMS = (24_000, 4_000, 1_000)
"""Characters of feedback. A model that cannot take one amount gets the next."""
_MOST_RESULTS = 8
_MOST_TOKENS = 4096
_FEEDBACK_FILE = ".feedback.json"


class MetaAgent:
    exposure: str | None = None
    """Why it could read sealed labels, if it could."""
    command = ""
    """Its command's name, which changes with the scripts that it names."""

    def __call__(
        self, parents: Sequence[Parent], step: str = "Editing"
    ) -> list[Snapshot | Invalid]:
        """A child of each, or why its edit is invalid.

        Raises:
            SuspendedError: An outage or a spending cap stopped the work. The same call resumes it.
        """
        return together([partial(self._child, parent) for parent in parents], step)

    def _child(self, parent: Parent, wait: Wait) -> Snapshot | Invalid:
        try:
            child = self._edit(parent, wait)
            _check(parent.snapshot, child)
        except (ValueError, RecursionError) as fault:
            return Invalid(str(fault))
        return child

    def _edit(self, parent: Parent, wait: Wait) -> Snapshot:
        """Raises `ValueError` with why the edit is invalid."""
        raise NotImplementedError


def _check(parent: Snapshot, child: Snapshot) -> None:
    if child.hash == parent.hash:
        raise ValueError("the edit changes nothing")
    for path, text in sorted(set(child.texts) - set(parent.texts)):
        if path.endswith(".py") and (error := parse(text).syntax_error):
            raise ValueError(f"{path} is not Python: {error}")
        try:
            toml_table(text if path.endswith(".toml") else "")
        except ValueError as fault:
            raise ValueError(f"{path} is not TOML: {fault}") from fault


class Mutation(MetaAgent):
    """A random step of the declared parameters."""

    def _edit(self, parent: Parent, wait: Wait) -> Snapshot:
        return parent.snapshot.mutated(Random(digest(parent.snapshot.hash, parent.sample)))


class FunctionEditor(MetaAgent):
    """The user's own function, from a `Parent` to what `parent.snapshot.edited` gives."""

    def __init__(self, function: Callable[[Parent], object]) -> None:
        self._function = function

    def _edit(self, parent: Parent, wait: Wait) -> Snapshot:
        try:
            child = self._function(parent)
        except Exception as error:
            raise_if_outage(error, "The meta-agent")
            raise ValueError(without_secrets(f"it raised {error!r}")) from error
        if not isinstance(child, Snapshot):
            raise ValueError("it did not return what `parent.snapshot.edited` gives")
        return child


class ModelEditor(MetaAgent):
    def __init__(self, model: str, host: Host, guidance: str = "") -> None:
        """`guidance` says what the workspace is for, and which file plays which role."""
        self._model, self._host, self._guidance = model, host, guidance
        self.exposure = host.models.exposure(model)

    def _edit(self, parent: Parent, wait: Wait) -> Snapshot:
        snapshot, files = parent.snapshot, parent.snapshot.files
        chance = Random(digest(snapshot.hash, parent.sample))
        focus = chance.choice(list(files)) if files else None
        for room in _ROOMS:
            others = [path for path in files if path != focus and room == _ROOMS[0]]
            prompt = _joined(
                _briefing(parent, self._guidance, room),
                *(edits.block(path, files[path]) for path in [*others, focus] if path),
                edits.instructions(snapshot, focus),
            )
            most = _MOST_TOKENS if room == _ROOMS[0] else _MOST_TOKENS // 4
            request = Request(self._model, prompt, most, 0.7, sample=parent.sample)
            [reply] = wait(self._host.ask, [request])
            if reply.ending != "too_long":
                break
        if reply.ending != "complete":
            raise ValueError(f"the reply was {reply.ending.replace('_', ' ')}")
        return edits.applied(snapshot, reply.text, focus)


class CommandEditor(MetaAgent):
    """A command, such as a coding agent, that edits a scratch copy in place."""

    def __init__(self, command: str, host: Host, guidance: str = "") -> None:
        self.command = host.models.allow(in_folder(command, "shell"))
        self._host, self._guidance = host, guidance
        self.exposure = host.models.exposure(self.command)

    def _edit(self, parent: Parent, wait: Wait) -> Snapshot:
        snapshot = parent.snapshot
        prompt = _joined(
            _briefing(parent, self._guidance, _ROOMS[0]),
            "The workspace is your working folder: edit its files in place. The parameters' "
            f"values are in {VALUES_FILE}, which you may edit too, and the training results are "
            f"in full in {_FEEDBACK_FILE}.",
        )
        files = {
            **snapshot.files,
            VALUES_FILE: as_json(snapshot.values),
            _FEEDBACK_FILE: as_json(list(map(asdict, parent.feedback))),
        }
        request = Request(self.command, prompt, sample=parent.sample, files=files)
        work = Work.of(*wait(self._host.ask, [request]))
        if work.unreadable:
            raise ValueError(work.unreadable)
        changes = {path: text for path, text in work.changes.items() if path != _FEEDBACK_FILE}
        try:
            values = msgspec.json.decode(changes.pop(VALUES_FILE, "") or "{}", type=dict)
        except ValueError as fault:
            raise ValueError(f"{VALUES_FILE} cannot be read: {fault}") from fault
        return snapshot.edited(changes, values)


def _briefing(parent: Parent, guidance: str, room: int) -> str:
    results = sorted(parent.feedback, key=lambda result: result.passed is True)[:_MOST_RESULTS]
    longest = room // max(1, 3 * len(results))
    parameters = [
        f"{name} = {as_json(declared.value)}, which may be {declared.allowed}"
        for name, declared in parent.snapshot.declared
    ]
    return _joined(
        _OPENING,
        guidance,
        *(_shown(result, longest) for result in results),
        "\n".join(["The parameters, which fill ${name} in files:", *parameters])
        if parameters
        else "",
    )


def _shown(result: Feedback, longest: int) -> str:
    verdict = {True: "passed", False: "failed", None: "got no verdict"}[result.passed]
    parts = {"task": result.input, "output": result.output, "why": result.note}
    texts = fence({name: text[:longest] for name, text in parts.items() if text})
    return f"On a training task, {result.role} {verdict}:\n{texts}"


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
