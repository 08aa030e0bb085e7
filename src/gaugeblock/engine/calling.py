"""What a user says about the models and the workers of one command."""

from collections.abc import Callable, Sequence
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    TypedDict,
    TypeVar,
    cast,
    overload,
)

from gaugeblock.engine.estimate import Estimate
from gaugeblock.models import ModelSpec, Terms

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


class Calling(TypedDict, total=False):
    model: ModelSpec | Sequence[ModelSpec] | None
    """`PROVIDER/NAME`, `shell/COMMAND`, or a function from a prompt to a reply. Or several."""
    max_calls: int | None
    max_cost: float | None
    """Dollars."""
    price: tuple[float, float] | None
    """Dollars per million input and output tokens."""
    concurrency: int | None
    dry_run: bool
    """Call nothing and change nothing, but return an `Estimate`."""
    workers: int | None
    """The most processes at work on this machine. By default, one for each core."""
    scheduler: str | None
    """The address of a Dask scheduler, whose workers then do the work."""


class Priceable(Protocol[P, R_co]):
    @overload
    def __call__(self, *args: Any, dry_run: Literal[True], **options: Any) -> Estimate: ...
    @overload
    def __call__(self, *args: P.args, **options: P.kwargs) -> R_co: ...


def priceable(command: Callable[Concatenate[Any, P], R_co | Estimate]) -> Priceable[P, R_co]:
    """Tells type checkers that a method returns an `Estimate` only with `dry_run=True`."""
    return cast(Priceable[P, R_co], command)


def models_and_terms(calling: Calling) -> tuple[list[ModelSpec], Terms]:
    given = calling.get("model")
    limits = {k: v for k, v in calling.items() if k not in ("model", "workers", "scheduler")}
    models = [given] if isinstance(given, str) or callable(given) else list(given or ())
    return models, Terms(**limits)  # type: ignore[arg-type]
