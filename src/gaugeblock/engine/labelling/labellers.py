"""A user's function, test or command, as something that gives a case its label."""

import dis
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.errors import GaugeblockError, InputError, ModelError
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.engine.labelling.desk import Asked
from gaugeblock.engine.labelling.matching import texts_of
from gaugeblock.engine.own_code import function_in
from gaugeblock.models.local import process
from gaugeblock.models.local.command import Command
from gaugeblock.models.loop import PrivateLoop
from gaugeblock.models.shell_secrets import without_secrets
from gaugeblock.tables.cells import as_text, plain
from gaugeblock.tables.labels import UNSURE, as_label, is_unsure
from gaugeblock.tables.sheet import quoted

Labeller: TypeAlias = Callable[[Any], object]
Said: TypeAlias = tuple[Verdict | None, str]
"""A label, or None for “cannot tell”, and a note."""

_COMMAND_SECONDS = 600
_QUOTED_CHARACTERS = 300


class LabellerError(GaugeblockError):
    """No label came. The cause completes a sentence that begins with the labeller's name."""


class Oracle(Protocol):
    name: str

    def __call__(self, asked: Asked) -> Said: ...

    def close(self) -> None: ...


class Shown(Mapping[str, Any]):
    """A case that cannot be changed: `case["output"]`, or `case.output`."""

    __slots__ = ("_fields",)

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = fields

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(f"the case has no {name}")
        return self[name]

    def __repr__(self) -> str:
        return repr(self._fields)


def oracle_for(labeller: Labeller | str, kind: Kind) -> Oracle:
    if callable(labeller):
        return _Function(labeller, kind)
    if not isinstance(labeller, str) or not labeller.strip():
        raise InputError(
            f"{quoted(labeller)} cannot label.", "Give a function, FILE.py:NAME or a command."
        )
    stem, _, name = labeller.rpartition(".py:")
    if stem and name.isidentifier() and (" " not in stem or Path(f"{stem}.py").is_file()):
        return _FunctionInFile(Path(f"{stem}.py"), name, kind)
    return _Program(labeller, kind)


def _fields(asked: Asked) -> dict[str, Any]:
    case = asked.case
    return {"id": asked.id, **texts_of(case), "database": case.database, **case.columns}


def _label(value: object, kind: Kind) -> Verdict | None:
    """Raises `ValueError`, which says what was wanted."""
    if value is None or is_unsure(value):
        return None
    verdict: Verdict | None = None
    with suppress(ValueError):
        verdict = parse_verdict(value)
    return as_label(verdict, kind)


class _Function:
    def __init__(self, function: Labeller, kind: Kind) -> None:
        self._function, self._kind = function, kind
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self.name = "a function" if self.name == "<lambda>" else self.name
        self._is_test = kind == "pass_fail" and _is_test(function)

    def __call__(self, asked: Asked) -> Said:
        try:
            returned = self._function(Shown(_fields(asked)))
        except (Exception, SystemExit) as error:
            said = without_secrets(str(error))[:_QUOTED_CHARACTERS].rstrip(".")
            remedy = "Mend it, or have it return a label, or None for “cannot tell”."
            if isinstance(error, AssertionError):
                if self._is_test:
                    return "fail", said
                remedy = "An assertion fails a case only in a pass/fail test that returns nothing."
            cause = f"raised {type(error).__name__}" + (f": {said}." if said else ".")
            raise LabellerError(cause, remedy) from error
        return ("pass", "") if self._is_test else self._read(returned)

    def _read(self, returned: object) -> Said:
        match plain(returned):
            case [value, note] | {"label": value, "note": note}:
                pass
            case {"label": value} | value:
                note = ""
        try:
            return _label(value, self._kind), as_text(note)
        except ValueError as error:
            raise LabellerError(
                f"returned {without_secrets(quoted(returned))}.",
                f"Return {error} or None, alone or with a note.",
            ) from None

    def close(self) -> None:
        """Nothing is held."""


def _is_test(function: Labeller) -> bool:
    """Whether it speaks only by asserting.

    In a function that returns labels, None means “cannot tell”, and an assertion guards the
    function's own workings. So the two are told apart before any case is seen.
    """
    function = inspect.unwrap(getattr(function, "func", function))
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    if code is None:
        return False
    steps = list(dis.get_instructions(code))
    returned = {
        (step if step.opname == "RETURN_CONST" else before).argrepr
        if "CONST" in step.opname or ("CONST" in before.opname and not step.is_jump_target)
        else "computed"
        for before, step in pairwise(steps)
        if step.opname in ("RETURN_VALUE", "RETURN_CONST")
    }
    names = (step.opname + step.argrepr for step in steps if step.opname != "LOAD_CONST")
    asserts = code.co_name.startswith("test") or any("assert" in name.lower() for name in names)
    return returned in ({"True"}, {"'pass'"}) or (returned <= {"None"} and asserts)


class _FunctionInFile(_Function):
    """As in a script, the file's neighbours can be imported. What it prints is kept off --json."""

    def __init__(self, path: Path, name: str, kind: Kind) -> None:
        self._folder = str(path.resolve().parent)
        sys.path.insert(0, self._folder)
        try:
            function = function_in(path, name)
        except InputError:
            self.close()
            raise
        super().__init__(function, kind)
        self.name = f"{path.name}:{name}"

    def __call__(self, asked: Asked) -> Said:
        with redirect_stdout(sys.stderr):
            return super().__call__(asked)

    def close(self) -> None:
        sys.path.remove(self._folder)


class _Program:
    def __init__(self, text: str, kind: Kind) -> None:
        try:
            command = Command(text)
        except ModelError:
            raise InputError(
                "The labeller cannot be read as a command.", "Name a program, and close each quote."
            ) from None
        # The rest of the command may hold a key.
        self.name = f"{without_secrets(command.program)}@{command.digest()[:8]}"
        self._arguments, self._kind, self._loop = ["/bin/sh", "-c", text], kind, PrivateLoop()

    def __call__(self, asked: Asked) -> Said:
        finished, by_status = self._run(asked), self._kind == "pass_fail"
        printed = finished.output.strip().rpartition("\n")[2].strip()
        if finished.status not in ((0, 1) if by_status else (0,)):
            said = without_secrets(finished.errors.strip())[-_QUOTED_CHARACTERS:].rstrip(".")
            raise LabellerError(
                f"ended with status {finished.status}: {said or 'no message'}.",
                "Have it exit 0 for pass and 1 for fail."
                if by_status
                else "Have it print the label and exit 0.",
            )
        if not by_status:
            try:
                return _label(printed, self._kind), ""
            except ValueError as error:
                cause = f"printed {quoted(without_secrets(printed))}."
                raise LabellerError(cause, f"Have it print {error} or “{UNSURE}” last.") from None
        if printed.lower() == "fail" and not finished.status:
            raise LabellerError("printed “fail” but exited 0.", "Have it exit 1 for fail.")
        return None if is_unsure(printed) else "fail" if finished.status else "pass", ""

    def _run(self, asked: Asked) -> process.Finished:
        case = json.dumps(_fields(asked)) + "\n"
        running = process.run(self._arguments, case, Path.cwd(), dict(os.environ), _COMMAND_SECONDS)
        try:
            finished = self._loop.run(running)
        except TimeoutError:
            raise LabellerError(
                f"did not finish in {_COMMAND_SECONDS} seconds.",
                "If a slow output is a bad one, have it stop sooner and exit 1.",
            ) from None
        except OSError as error:
            raise LabellerError(f"could not start: {error}.", "It needs /bin/sh.") from None
        if finished.overflowed:
            raise LabellerError("printed more than a megabyte.", "Have it print less.")
        return finished

    def close(self) -> None:
        self._loop.close()
