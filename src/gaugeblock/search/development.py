"""What a proposer is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.progress import Progress, silent
from gaugeblock.core.work import Spread, one_by_one
from gaugeblock.judges.reading import Unreadable
from gaugeblock.rules import Batch, Detector, Rule, Standard


@dataclass(frozen=True)
class Development:
    """The development cases and a sample of unlabelled ones. No sealed task is among them."""

    kind: Kind
    batch: Batch
    labels: Sequence[Verdict | None]
    floor: Sequence[bool] = ()
    """Which cases no version may get wrong."""
    standard: Standard = field(default_factory=Standard)
    can_execute: bool = True
    notes: Sequence[str] = ()
    """What labellers wrote about each case. They are for proposers, and outside the batch."""
    ids: Sequence[str] = ()
    """For telling a person which cases are meant."""
    references: Sequence[str] = ()
    """Each case's `reference`, as an oracle. The rule that is proposed cannot see it."""
    lessons: Sequence[str] = ()
    """What the project's earlier searches learned."""
    spread: Spread = one_by_one
    """How the checks' reading is shared among cores or a cluster."""


class Roles(NamedTuple):
    """The models of a search. Calls carry no history, so roles share nothing but a model."""

    judges: tuple[str, ...]
    proposer: str
    verifier: str
    """The admission judge."""

    @property
    def judge(self) -> str:
        return self.judges[0]


def judge_roles(models: Sequence[str]) -> dict[str, str]:
    return {f"judge {n}" if n > 1 else "judge": model for n, model in enumerate(models, 1)}


@dataclass(frozen=True)
class Brief:
    """What the user asked of a search."""

    seed: int = 0
    start: Rule | None = None
    detectors: Sequence[Detector] = ()
    """The user's own, offered beside the built-in ones."""
    without: Sequence[str] = ()
    """Checks to leave out, named in full, by family, by last word or by what they need."""
    cast: Roles | None = None
    progress: Progress = silent
    note: Callable[[str], None] = silent
    """Takes what the user should know about the search, whatever comes of it."""
    attempts: list[Unreadable | None] = field(default_factory=list)
    """For each proposal that a model was asked for, why it failed, or None."""
    parts_played: dict[str, str] = field(default_factory=dict)
    """The model in each role, besides the judges', that has been called on."""

    @property
    def roles(self) -> Roles:
        """For a method that cannot work without models."""
        assert self.cast
        return self.cast

    @property
    def has_judge(self) -> bool:
        return bool(self.cast and self.cast.judges)

    def call_on(self, role: Literal["proposer", "verifier"]) -> str:
        self.parts_played[role] = self.roles.proposer if role == "proposer" else self.roles.verifier
        return self.parts_played[role]

    def credits(self, judges: Sequence[str]) -> dict[str, str]:
        """The model in each role that took part, for the promotion record."""
        return judge_roles(judges) | dict(sorted(self.parts_played.items()))


class Effort(NamedTuple):
    """The most that a search asks of models, so that it can be priced before it runs."""

    proposals: int = 0
    passes: int = 0
    """Calls to each judge, and to the verifier, for each labelled development output."""
    width: int = 0
    """Calls to each judge for each output of any kind, as the finalist makes."""


class Proposal(Struct, frozen=True):
    rule: Rule
    odds: float
    """That the fit to the development labels is real, against its being luck."""
    history: list[str] = []
    """What the search did, for a person to read."""
    standard: Standard | None = None
    """If it proposes other tasks or another aggregation, which makes it a revision."""
    left: tuple[str, ...] = ()
    """What it could not settle, and hands to a person."""
    lessons: tuple[str, ...] = ()
    """For later searches."""
    revision: "Proposal | None" = None
    """A further change, kept apart so that the repair need not wait for its approval."""


class Start(NamedTuple):
    """The one kind of rule that a method works on."""

    kind: type[Rule]
    purpose: str
    example: str


class Method:
    """What a method of `evolve` needs, which is checked before anything is stored."""

    needs_model: ClassVar[bool] = True
    anchor: ClassVar[Literal["labels", "references", "results"]] = "labels"
    """What it learns from. With `references`, they can stand in for labels, and it sees every
    open case. With `results`, it reads how several systems did, and chooses tasks."""
    start: ClassVar[Start | None] = None
    """Such a rule goes to this method unless another is named."""
    package: ClassVar[str] = ""
    """An optional package that it runs, which the extra of the same name installs."""


class Proposer(Method, ABC):
    @abstractmethod
    def effort(self, data: Development, brief: Brief) -> Effort: ...

    @abstractmethod
    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        """Search freely and freeze one finalist, or none if nothing was usable."""
