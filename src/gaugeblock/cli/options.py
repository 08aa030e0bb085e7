"""Options that several commands share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import gaugeblock as gb
from gaugeblock.cli.terminal import ProgressLine, print_json, print_lines
from gaugeblock.core.results import Result
from gaugeblock.display import render
from gaugeblock.engine.calling import Calling


@Parameter(name="*", group="Every command")
@dataclass(frozen=True, kw_only=True)
class Common:
    project: Path = Path(".gaugeblock")
    """The project's folder."""
    name: str = "default"
    """Which of the project's criteria to work on."""
    json: bool = False
    """Print one JSON object."""

    def open(self) -> gb.Project:
        return gb.open(self.project, name=self.name, progress=ProgressLine())

    def show(self, result: Result, models: Sequence[str] = ()) -> None:
        if self.json:
            print_json(result)
        else:
            print_lines(render.lines(result, self._options(), models))

    def _options(self) -> dict[str, str]:
        """What a suggested command needs in order to reach the same criterion."""
        given = {"--project": (self.project, USUAL.project), "--name": (self.name, USUAL.name)}
        return {flag: str(value) for flag, (value, usual) in given.items() if value != usual}


@Parameter(name="*", group="Models")
@dataclass(frozen=True, kw_only=True)
class Models:
    model: Sequence[str] = ()
    """The judge: openai/NAME, anthropic/NAME, ollama/NAME, shell/COMMAND and so on. Repeatable."""
    max_calls: int | None = None
    """Stop before making more calls than this."""
    max_cost: float | None = None
    """Stop before spending more dollars than this."""
    price: str | None = None
    """Dollars per million tokens, as IN,OUT, in place of the listed prices."""
    concurrency: int | None = None
    """The most calls in flight."""
    dry_run: bool = False
    """Say what it would cost, and call nothing."""
    workers: Annotated[int | None, Parameter(group="Workers")] = None
    """The most processes at work on this machine. By default, one for each core."""
    scheduler: Annotated[str | None, Parameter(group="Workers")] = None
    """Do the work on the Dask cluster at this address, as in tcp://HOST:8786."""

    @property
    def options(self) -> Calling:
        return Calling(
            model=self.model,
            max_calls=self.max_calls,
            max_cost=self.max_cost,
            price=two_numbers("--price", self.price, "IN,OUT: 0.15,0.60") if self.price else None,
            concurrency=self.concurrency,
            dry_run=self.dry_run,
            workers=self.workers,
            scheduler=self.scheduler,
        )


def two_numbers(option: str, given: str, form: str) -> tuple[float, float]:
    try:
        first, second = map(float, given.replace("$", "").split(","))
    except ValueError:
        raise gb.InputError(f"{option} got {given!r}.", f"Write it as {form}.") from None
    return first, second


USUAL, NO_MODELS = Common(), Models()
Criteria = Annotated[
    Sequence[str],
    Parameter(
        alias="--criterion", consume_multiple=True, help="The old and the new, or one for both."
    ),
]
Columns = Annotated[
    Sequence[str], Parameter(help="Map a column, as in input=question. Repeatable.")
]


def pairs(option: str, given: Sequence[str]) -> dict[str, str]:
    if malformed := [pair for pair in given if "=" not in pair]:
        raise gb.InputError(f"{option} got {malformed[0]!r}.", "Write it as NAME=VALUE.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given)}
