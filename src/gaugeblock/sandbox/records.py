"""What goes into the sandbox, and what comes out."""

from typing import Literal

from msgspec import Struct


class Limits(Struct, frozen=True):
    """What a job may use. Loading the source has the same allowance as one call.

    Attributes:
        steps: Loop iterations, comprehension iterations and function calls, per call.
        cpu_seconds: CPU time per call: the backstop for work that takes no steps.
        memory_mb: Address space of the whole process.
        output_bytes: Where each value, and each call's printed text, is cut.
        exhausted_calls: After this many exhausted calls, the rest are skipped.
    """

    steps: int = 200_000
    cpu_seconds: float = 1.0
    memory_mb: int = 512
    output_bytes: int = 2_000
    exhausted_calls: int = 3

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            if not getattr(self, name) > 0:
                raise ValueError(f"The limit {name} must be positive, not {getattr(self, name)}.")


class Job(Struct, frozen=True):
    """A program and the calls to make on it.

    Attributes:
        source: Python source, run as a module that is not `__main__`.
        calls: Expressions, evaluated in order in that module's namespace.
        readable: Files that the program may read, by their absolute paths.
    """

    source: str
    calls: tuple[str, ...]
    readable: tuple[str, ...] = ()
    limits: Limits = Limits()


class Outcome(Struct, frozen=True, array_like=True, omit_defaults=True):
    """How one call ended.

    Attributes:
        value: The canonical text of what was returned, `Type: message` for what was raised, or
            the limit that was exhausted: steps, cpu, memory, output, blocked or died.
        printed: What the call wrote to `sys.stdout`.
    """

    status: Literal["returned", "raised", "exhausted", "skipped"]
    value: str = ""
    printed: str = ""


class Run(Struct, frozen=True):
    """The outcome of loading a job's source, and one outcome for each of its calls."""

    load: Outcome
    calls: tuple[Outcome, ...]
