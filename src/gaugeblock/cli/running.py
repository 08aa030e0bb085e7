"""Every command parses, calls and prints."""

import errno
import os
import shlex
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import gaugeblock as gb
from gaugeblock.cli.commands import COMMANDS
from gaugeblock.cli.parsing import Call, parse
from gaugeblock.cli.terminal import ProgressLine, print_json, print_lines
from gaugeblock.display import render
from gaugeblock.models.local import SHELL_PREFIXES


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        try:
            call = parse(arguments)
        except SystemExit:
            return 0
        return _run(call)
    except gb.GaugeblockError as error:
        failure = error
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        # Python would fail on what is left to print again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:  # The reader has had enough, as `head` does.
            return 141
        failure = gb.InputError("The disk is full.", "Make room, and run the same command again.")
    except KeyboardInterrupt:
        print_lines(["", "Stopped. Run the same command to resume."], sys.stderr)
        return 130
    print_lines([f"Error: {failure.cause}", failure.remedy], sys.stderr)
    if "--json" in arguments:
        print_json({"error": failure.cause, "remedy": failure.remedy})
    return 2


def _run(call: Call) -> int:
    name, arguments, options = call
    as_json, as_toml = options.pop("json", False), options.pop("toml", False)
    folder, criterion = options.pop("project", None), options.pop("name", None)
    result: Any
    if name == "demo":
        # It ends on a command for the user's own project, not for this one.
        result, reach = gb.demo(*arguments, project=folder, progress=ProgressLine()), {}
    else:
        project = gb.open(
            folder or ".gaugeblock", name=criterion or "default", progress=ProgressLine()
        )
        result = getattr(project, name.replace("-", "_"))(*arguments, **options)
        reach = {"--project": folder, "--name": criterion}
    if as_json:
        print_json(result)
    elif as_toml:
        sys.stdout.write(result.toml)
    else:
        print_lines(render.lines(result, partial(_completed, reach, options.get("model", ()))))
    return int(not options.get("dry_run") and bool(COMMANDS[name].says_no(result)))


def _completed(reach: dict[str, str | None], models: Sequence[str], suggested: str) -> str:
    """With the options that it needs in order to reach the same project and models."""
    given, words = suggested.split(), []
    if (command := COMMANDS.get(given[1])) and command.judges and "--model" not in given:
        for model in models:
            # A shell command may hold a key, so it is not printed back.
            words += ["--model", "COMMAND" if model.startswith(SHELL_PREFIXES) else model]
    for flag, value in reach.items():
        words += [flag, value] if value and flag not in given else []
    return f"{suggested} {shlex.join(words)}".rstrip()
