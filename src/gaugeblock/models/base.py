"""What the runner needs of a model and of a store, and what one attempt can come to."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.progress import Progress
from gaugeblock.models.prices import Price
from gaugeblock.models.usage import Usage

Save: TypeAlias = Callable[[Mapping[str, Reply]], None]


class Store(Protocol):
    def find(self, keys: Iterable[str]) -> dict[str, Reply]: ...

    def claiming(self, keys: Collection[str], progress: Progress) -> AbstractContextManager[None]:
        """Waits for whoever is paying for any of these replies, and makes others wait."""

    def saving(self, room: int) -> AbstractContextManager[Save]:
        """What is saved survives a kill.

        Fails on entry unless `room` bytes can be set aside. They are for the replies that a full
        disk refuses, which are written on the way out.
        """


class Call(Struct):
    """A request on its way to a reply, through one attempt or more."""

    key: str
    request: Request
    failures: int = 0
    not_before: float = 0.0
    without: frozenset[str] = frozenset()
    """Parameters left out on trial."""
    thinking_room: int = 0
    """A larger token limit, on trial."""


class Amended(Struct, frozen=True):
    """The call was changed to suit the model, and is to be sent again at once."""


class Setback(Struct, frozen=True):
    """A failure that may pass."""

    cause: str
    kind: Literal["fault", "overload", "rate_limit"] = "fault"
    retry_after: float | None = None


class Rejected(Struct, frozen=True):
    """The server will never take this request, though it may take others."""

    cause: str


Outcome: TypeAlias = Reply | Amended | Setback | Rejected
Attempt: TypeAlias = tuple[Outcome, Usage | None]
"""The usage is None if the attempt may have been billed, and nobody said for how much."""

Place: TypeAlias = Literal["function", "shell", "loopback", "remote"]


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def place(self) -> Place: ...

    @property
    def concurrency(self) -> int: ...

    @property
    def exposure(self) -> str | None: ...

    @property
    def has_adjustable_context(self) -> bool:
        """True of a server that users run themselves."""

    def price(self) -> Price | None: ...

    def token_limit(self, call: Call) -> int:
        """The most tokens that the next attempt may produce."""

    def open(self) -> None:
        """Get ready to be called, on the running event loop, unless it is ready already."""

    async def attempt(self, call: Call, token_limit: int) -> Attempt:
        """Call the model once. An error that it raises stops the whole batch."""

    async def close(self) -> None: ...
