"""What a search for a reward came to."""

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result


class Work(Struct, frozen=True):
    rewards: int
    training_steps: int
    """The most that one policy learns from, under either reward."""
    search_steps: int
    confirmation_steps: int

    def __str__(self) -> str:
        return (
            f"The search tried {self.rewards:,} rewards in {self.search_steps:,} environment "
            f"steps, the price of {self.search_steps / self.training_steps:,.0f} trainings. "
            f"Confirming took {self.confirmation_steps:,} more"
        )


class Refusal(Struct, frozen=True):
    file: str
    why: str


class Rewarded(Struct, Result, frozen=True, kw_only=True):
    summary: str
    decision: Decision
    before: Interval | None
    after: Interval | None
    """Mean fitness on the fresh seeds, under the incumbent and the winner, if they met."""
    file: str
    """The reward that is current afterwards."""
    notes: list[str] = []
    hacked: list[Refusal]
    crashed: list[Refusal]
    work: Work
    cost: Cost | None
    next: list[Step]
