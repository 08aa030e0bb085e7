"""Errors that a user can act on."""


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
