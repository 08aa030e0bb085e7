"""What the ledger records. These are the stored format: add fields, never change one."""

from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.cases import Kind, Need
from gaugeblock.core.decisions import Decision


class BaseEvent(Struct, frozen=True, tag_field="event", omit_defaults=True):
    by: str

    def describe(self) -> str:
        raise NotImplementedError


class Added(BaseEvent, frozen=True, tag="added"):
    source: str
    kind: Kind | None
    cases: int
    labels: int
    columns: dict[str, str] = {}
    """The file's heading for each of our names that was mapped."""
    amended: tuple[str, ...] = ()
    """The columns, `label` among them, that changed in cases that were already known."""

    def describe(self) -> str:
        return f"added {self.cases} cases and {self.labels} labels from {self.source}"


class Revealed(BaseEvent, frozen=True, tag="revealed"):
    """Someone learned something about sealed labels outside a challenge."""

    why: str
    cases: tuple[str, ...]
    unsealed: bool
    """Whether their tasks became development data, as regression cases."""

    def describe(self) -> str:
        what = "unsealed" if self.unsealed else "learned about"
        return f"{what} {len(self.cases)} sealed cases: {self.why}"


class Proposed(BaseEvent, frozen=True, tag="proposed"):
    """A finalist was frozen. The event's detail is what the search did."""

    candidate: str
    hash: str
    criterion: str
    """As TOML."""
    proposer: str
    search: str = ""
    """A hash of all that the search was given, so that it need not run twice."""
    odds: float | None = None
    roles: dict[str, str] = {}
    """The models that took part in the search, by role."""
    exposure: str = ""
    """Why it may have been made in sight of sealed labels."""
    left: tuple[str, ...] = ()
    """What the search handed to a person."""
    lessons: tuple[str, ...] = ()

    @property
    def judges(self) -> list[str]:
        return [model for role, model in self.roles.items() if role.startswith("judge")]

    def describe(self) -> str:
        return f"froze {self.candidate}, from {self.proposer}"


class Opened(BaseEvent, frozen=True, tag="opened"):
    """Written before the gate set is read."""

    why: str
    name: str
    finalist: str
    incumbent: str | None
    gate_sets: tuple[int, ...]
    """Each is named after the event that first opened it."""
    first_opened: tuple[str, ...]
    """The tasks that make up the set named after this event."""
    labels: int
    """How many distinct labelled cases the gate held."""
    level: float
    margin: float
    detectable_gain: float

    def describe(self) -> str:
        return f"opened the gate {self.why}, spending {self.level:.2g} of its error budget"


class TrialOpened(BaseEvent, frozen=True, tag="trial_opened"):
    """Written before a sequential test draws its first case. The detail is what it starts from."""

    why: str
    name: str
    finalist: str
    incumbent: str | None
    gate_sets: tuple[int, ...]
    """The trials whose tasks it goes through, in order. The last is this one."""
    level: float

    def describe(self) -> str:
        return f"began a sequential test {self.why}, spending {self.level:.2g} of its error budget"


class Drew(BaseEvent, frozen=True, tag="drew"):
    """Cases were chosen for labelling. For a trial, the detail has both sides' verdicts."""

    need: Need
    cases: int
    tasks: int
    """Those that they were chosen from."""
    trial: int | None = None

    def describe(self) -> str:
        return f"drew {self.cases} cases from {self.tasks} tasks, to label for {self.need}"


class Answered(BaseEvent, frozen=True, tag="answered"):
    kind: Kind
    cases: int

    def describe(self) -> str:
        return f"answered on {self.cases} cases" if self.cases else f"chose {self.kind} labels"


class Decided(BaseEvent, frozen=True, tag="decided"):
    """The event's detail is the promotion record."""

    action: Literal["challenge", "approve", "rollback"]
    name: str
    finalist: str
    kind: Kind
    outcome: Decision
    opening: int | None = None
    revision: bool = False
    """Whether a person marked it as one."""
    margin: float = 0.0

    def describe(self) -> str:
        return (
            f"{self.action}: {self.outcome.decision} on {self.outcome.evidence} evidence. "
            f"{self.outcome.summary}"
        )


class FinalOpened(BaseEvent, frozen=True, tag="final_opened"):
    """Written before an audit reads the final tier. What it finds there is never stored."""

    why: str
    criterion: str
    hash: str
    tasks: tuple[str, ...]

    def describe(self) -> str:
        return f"opened {len(self.tasks)} final tasks to audit {self.criterion}: {self.why}"


class FinalAudited(BaseEvent, frozen=True, tag="final_audited"):
    """A separate judge compared evolved outputs with the baseline's."""

    why: str
    auditor: str
    wins: int
    losses: int
    ties: int
    errors: int

    def describe(self) -> str:
        return (
            f"final audit by {self.auditor}: {self.wins} wins, {self.losses} losses, "
            f"{self.ties} ties, {self.errors} errors: {self.why}"
        )


class Coevolved(BaseEvent, frozen=True, tag="coevolved"):
    """A step of a `coevolve` run. The detail holds its records, erased ones too, or its result."""

    method: str
    run: str
    step: str
    """`start`, a checkpoint's name, or `result`."""
    summary: str

    def describe(self) -> str:
        return f"run {self.run}, {self.step}: {self.summary}"


class Revised(BaseEvent, frozen=True, tag="revised"):
    """By a person's design, a run changed what it rewards. The detail holds the cases."""

    run: str
    step: str
    name: str
    change: str
    why: str
    gives_up: str

    def describe(self) -> str:
        return f"revised the goal of {self.name}: {self.change}. Why: {self.why}"


Event: TypeAlias = (
    Added
    | Revealed
    | Proposed
    | Opened
    | TrialOpened
    | Drew
    | Answered
    | Decided
    | FinalOpened
    | FinalAudited
    | Coevolved
    | Revised
)
