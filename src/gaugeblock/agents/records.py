"""What an agent is given, and what comes of it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

from gaugeblock.agents.snapshot import Snapshot
from gaugeblock.checks import Runner
from gaugeblock.core.asking import Ask
from gaugeblock.core.cases import Case
from gaugeblock.models import Models
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import is_hidden


class Host(Protocol):
    """The sandbox and the models of a command."""

    @property
    def run(self) -> Runner: ...
    @property
    def ask(self) -> Ask: ...
    @property
    def models(self) -> Models: ...


class Task(Struct, frozen=True, omit_defaults=True):
    """All that an agent may see of a task, and an `id` that only trusted code sees."""

    input: str
    context: str = ""
    database: str = ""
    """The absolute path of a SQLite file, which sandboxed code may read."""
    columns: dict[str, Any] = {}
    id: str = ""

    @property
    def shown(self) -> dict[str, Any]:
        columns = {name: cell for name, cell in self.columns.items() if not is_hidden(name)}
        return columns | {"input": self.input, "context": self.context, "database": self.database}

    def case(self, output: str) -> Case:
        cells = {name: c for name, c in self.columns.items() if isinstance(c, str | int | float)}
        return Case(self.input, (output,), self.context, self.database, cells)


class Assignment(Struct, frozen=True):
    snapshot: Snapshot
    task: Task
    extra: str = ""
    """Further text for the agent, such as a skill."""
    sample: int = 0
    """Tells repeats apart, so that each makes real calls."""


class Attempt(Struct, frozen=True, omit_defaults=True):
    """An output, or the agent's own error. An outage is neither: it raises `SuspendedError`."""

    output: str | None
    error: str = ""
    calls: int = 0
    """To models, whether or not stored replies answered them."""
    tool_calls: int = 0
    """To tools, and one for each candidate that an evaluator was asked about."""


class Caps(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What one attempt at one task may use."""

    calls: Annotated[int, Meta(ge=0, le=1000)] = 8
    tool_calls: Annotated[int, Meta(ge=0, le=1000)] = 32
    max_tokens: Annotated[int, Meta(ge=1, le=1_000_000)] = 1024
    """In each reply."""
    seconds: Annotated[float, Meta(gt=0, le=86_400)] = 10.0
    """Of CPU for sandboxed code, and by the clock for a command with no network."""


class Grants(Struct, frozen=True):
    """What the config lets a role use."""

    model: str = ""
    """A name that the host's models allow."""
    temperature: float = 0.7
    caps: Caps = Caps()
    tools: Mapping[str, Callable[..., object]] = {}
    """Trusted functions. Each gets the `Task`, then the agent's arguments, and returns JSON."""
    evaluators: Mapping[str, Callable[[Snapshot], Criterion]] = {}
    """What `judge` may consult by name. The first is its default."""


class Feedback(Struct, frozen=True, omit_defaults=True):
    """How a role did on one training task."""

    role: str
    input: str
    output: str
    passed: bool | None
    note: str = ""
    """The error, or the grader's reason."""


class Parent(Struct, frozen=True):
    """All that a meta-agent is given."""

    snapshot: Snapshot
    feedback: tuple[Feedback, ...] = ()
    sample: int = 0
    """Seeds the edit: another one gives another child."""


class Invalid(Struct, frozen=True):
    """Why an edit gave no child."""

    why: str
