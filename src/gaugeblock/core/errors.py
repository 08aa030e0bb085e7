"""Errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import extract_tb


class GaugeblockError(Exception):
    """Something the user can put right. The message gives the cause, then the remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class InputError(GaugeblockError):
    """A file, row or argument cannot be used."""


class CriterionError(GaugeblockError):
    """A criterion cannot be found, read or applied to these cases."""


class ProjectError(GaugeblockError):
    """The project is missing, damaged, or not in a state that allows the command."""


class SandboxUnavailableError(GaugeblockError):
    """This machine cannot confine untrusted code, so none is run."""


class ModelError(GaugeblockError):
    """A model was not named, does not exist, refuses the key, or gave nothing usable."""


class SuspendedError(GaugeblockError):
    """An outage, a quota or a spending cap stopped the work. The same call resumes it."""


class MissingExtraError(InputError, ImportError):
    """An optional package is not installed."""


class Halt(BaseException):
    """Carries an error through another tool that would score any `Exception` as a zero."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Goes around the import of an optional package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {str(error.name).partition('.')[0]}, which is not installed.",
            f"Run: pip install 'gaugeblock[{extra}]'",
        ) from error


@contextmanager
def users_own(work: str) -> Iterator[None]:
    """A fault in the user's own code or files is theirs to correct, and no verdict on anything."""
    try:
        yield
    except GaugeblockError:
        raise
    except Exception as error:
        place, said = extract_tb(error.__traceback__)[-1], str(error).rstrip(".")
        raise InputError(
            f"{work} failed in {place.name}, line {place.lineno}: {type(error).__name__}: {said}.",
            "Correct it, or its name in the config, and run this again.",
        ) from error
