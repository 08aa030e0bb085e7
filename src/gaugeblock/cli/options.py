"""Kinds of argument, and the options that several commands share.

An option is passed to the command's method under its own name, or `dest`. One that is not given is
not passed, so each default stands in `Project` alone.
"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

from gaugeblock.core.errors import InputError


class Argument(NamedTuple):
    names: list[str]
    settings: dict[str, Any]


def given(name: str, help: str, nargs: str | None = None) -> Argument:
    """Without a flag. With `nargs`, it is optional (`?`) or repeats (`*`, `+`)."""
    return Argument([name], {"help": help, "nargs": nargs})


def option(usage: str, help: str, **settings: Any) -> Argument:
    """`usage` is as in `-o --output FILE`."""
    *names, value = usage.split()
    return Argument(names, {"help": help, "metavar": value, "action": _Once, **settings})


def flag(name: str, help: str, **settings: Any) -> Argument:
    return Argument([name], {"help": help, "action": "store_true", **settings})


def repeated(usage: str, help: str, **settings: Any) -> Argument:
    return option(usage, f"{help} Repeatable.", **{"action": "append", **settings})


def pairs(name: str, help: str, **settings: Any) -> Argument:
    return repeated(f"{name} NAME=VALUE", help, action=_Pairs, **settings)


def two_numbers(name: str, form: str) -> Callable[[str], tuple[float, float]]:
    def read(text: str) -> tuple[float, float]:
        try:
            first, second = map(float, text.replace("$", "").split(","))
        except ValueError:
            raise InputError(f"{name} got {text!r}.", f"Write it as {form}.") from None
        return first, second

    return read


class _Once(Action):
    """argparse would keep the last, and say nothing."""

    def __call__(
        self, _: ArgumentParser, found: Namespace, value: Any, name: object = None
    ) -> None:
        if self.dest in found:
            raise InputError(f"{name} is given twice.", "Give it once.")
        setattr(found, self.dest, value)


class _Pairs(Action):
    def __call__(
        self, _: ArgumentParser, found: Namespace, value: Any, name: object = None
    ) -> None:
        key, is_pair, cell = value.partition("=")
        if not is_pair:
            raise InputError(f"{name} got {value!r}.", "Write it as NAME=VALUE.")
        if vars(found).setdefault(self.dest, {}).setdefault(key.strip(), cell) != cell:
            raise InputError(f"{name} is given twice for {key.strip()}.", "Give it once.")


COLUMNS = pairs("--column", "Map a column, as in input=question.", dest="columns")
CRITERIA = option(
    "--criteria --criterion C", "The old and the new, or one for both.", nargs="+", action="extend"
)

EVERY_COMMAND = [
    option("--project DIR", "The project's folder; by default .gaugeblock."),
    option("--name NAME", "Which of the project's criteria to work on."),
    flag("--json", "Print one JSON object."),
]
JUDGING = [
    repeated("--model M", "The judge: openai/NAME, anthropic/NAME, ollama/NAME or shell/COMMAND."),
    option("--max-calls N", "Stop before making more calls than this.", type=int),
    option("--max-cost DOLLARS", "Stop before spending more than this.", type=float),
    option(
        "--price IN,OUT",
        "Dollars per million tokens, in place of the listed prices.",
        type=two_numbers("--price", "IN,OUT: 0.15,0.60"),
    ),
    option("--concurrency N", "The most calls in flight.", type=int),
    flag("--dry-run", "Say what it would cost, and call nothing."),
    option("--workers N", "The most processes on this machine; by default one a core.", type=int),
    option("--scheduler ADDRESS", "Do the work on a Dask cluster, as in tcp://HOST:8786."),
]
