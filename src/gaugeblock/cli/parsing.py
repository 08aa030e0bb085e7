"""From a command line to a call."""

import difflib
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

import gaugeblock as gb
from gaugeblock.cli.commands import COMMANDS
from gaugeblock.cli.options import EVERY_COMMAND, JUDGING, Argument


class Call(NamedTuple):
    command: str
    arguments: list[str]
    options: dict[str, Any]


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise gb.InputError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def parse(words: Sequence[str]) -> Call:
    """Raises `SystemExit` once it has printed help or the version."""
    name = words[0] if words else "--help"
    if name not in COMMANDS:
        _without_command(name)
    parser = _Parser(
        f"gaugeblock {name}",
        description=COMMANDS[name].summary,
        argument_default=SUPPRESS,
        allow_abbrev=False,
    )
    groups, places = arguments_of(name), []
    for title, arguments in groups.items():
        group = parser.add_argument_group(title) if title else parser
        for names, settings in arguments:
            action = group.add_argument(*names, **settings)
            if not action.option_strings:
                places.append(action)
    shown = {"?": "[{}]", "*": "[{} ...]", "+": "{} ...", None: "{}"}
    usage = [shown[place.nargs].format(place.dest) for place in places]  # type: ignore[index]
    parser.usage = " ".join([parser.prog, *usage, "[OPTIONS]"])
    found, extra = parser.parse_known_intermixed_args(words[1:])
    if extra:
        known = (name for group in groups.values() for one in group for name in one.names)
        raise gb.InputError(
            f"{name} does not take {extra[0]!r}.", _remedy(extra[0], known, parser.prog)
        )
    options = vars(found)
    given = [options.pop(place.dest, []) for place in places]
    return Call(
        name, [w for one in given for w in ([one] if isinstance(one, str) else one)], options
    )


def arguments_of(name: str) -> dict[str, Sequence[Argument]]:
    """By the heading that they have in its help."""
    command = COMMANDS[name]
    judging = {"models and workers": JUDGING} if command.judges else {}
    return {"": command.arguments, **judging, "every command": EVERY_COMMAND}


def _without_command(word: str) -> NoReturn:
    if word == "--version":
        from importlib.metadata import version

        print(version("gaugeblock"))
    elif word in ("-h", "--help"):
        parser = _Parser("gaugeblock", "gaugeblock COMMAND [OPTIONS]", gb.__doc__)
        parser.add_argument("--version", action="store_true", help="show the version and exit")
        listing = parser.add_subparsers(title="commands", metavar="COMMAND" + " " * 6)
        for name, command in COMMANDS.items():
            listing.add_parser(name, help=command.summary)
        parser.print_help()
    elif word.startswith("-"):
        raise gb.InputError("An option comes before the command.", "Put the command first.")
    else:
        raise gb.InputError(f"There is no command {word!r}.", _remedy(word, COMMANDS, "gaugeblock"))
    raise SystemExit(0)


def _remedy(word: str, known: Iterable[str], program: str) -> str:
    close = difflib.get_close_matches(word.partition("=")[0], known, n=1, cutoff=0.7)
    return f"Did you mean {close[0]}?" if close else f"See `{program} --help`."
