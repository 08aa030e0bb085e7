"""What is asked of a model, and what comes back."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.errors import ModelError

Ending: TypeAlias = Literal["complete", "truncated", "refused", "too_long", "unasked"]
"""`too_long` is an input that did not fit. Only a dry run leaves a request `unasked`."""
# Past any sample index that a rule uses itself.
_REPEAT = 1000


class Request(Struct, frozen=True, omit_defaults=True):
    """One stateless call. Equal requests share one reply."""

    model: str
    prompt: str
    max_tokens: int = 1024
    temperature: float = 0.0
    schema: dict[str, Any] | None = None
    """The JSON that is wanted. The prompt says so too, since not every model can be held to it."""
    probabilities: bool = False
    sample: int = 0
    """Tells repeats apart, so that each is a real call."""
    files: dict[str, str] = {}
    """Further material, by file name, for a model that works in a folder."""


class Token(Struct, frozen=True, array_like=True):
    start: int
    end: int
    """Its place in the reply's text."""
    rivals: dict[str, float]
    """The likeliest tokens at that place, itself included, with their probabilities."""


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str
    ending: Ending = "complete"
    tokens: tuple[Token, ...] = ()
    """Those of which the model was not all but certain, where the server says."""


class Ask(Protocol):
    def __call__(self, requests: Sequence[Request], step: str) -> list[Reply]:
        """One reply for each request. `step` names the work for a progress display.

        Raises:
            ModelError: A model was not named, or cannot be used.
            SuspendedError: An outage, a quota or a cap stopped the work.
        """


def repeated(ask: Ask, repeat: int) -> Ask:
    """Really asks again, once for each `repeat` above 0."""

    def again(requests: Sequence[Request], step: str) -> list[Reply]:
        return ask([replace(r, sample=r.sample + repeat * _REPEAT) for r in requests], step)

    return again


def no_model(requests: Sequence[Request], step: str) -> list[Reply]:
    raise ModelError("The rule asks a model, and none is named.", "Pass --model PROVIDER/NAME.")


class Cost(Struct, frozen=True):
    """What a command spent on models or, in a dry run, would spend."""

    calls: int = 0
    reused: int = 0
    """Requests that stored replies answered."""
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    """None if a model's price is unknown."""
