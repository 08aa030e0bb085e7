"""What the parent, the worker and a fork say to one another.

The parent writes a marshalled `Request` to an anonymous file. It passes the worker that file's
descriptor, and another for the compiled calls, and the worker forks without reading either. The
fork appends one JSON line, `[status, value, printed]`, for the load and for each call. The worker
then replies with one of `ENDINGS`. Any other reply is the reason why the worker, or a fork that
had not yet run anything, gave up.
"""

from typing import NamedTuple

# The descriptor to which a fork appends.
EXCHANGE = 3

# What to blame if the fork's outcomes stop short.
ENDINGS = frozenset({"cpu", "memory", "output", "blocked", "died"})

# However low the limit on output, there is room for a digest or the name of an exception.
_SHORTEST_CUT = 32


class Request(NamedTuple):
    source: str
    calls: tuple[str, ...]
    readable: tuple[str, ...]
    steps: int
    cpu_seconds: float
    memory_mb: int
    output_bytes: int
    exhausted_calls: int

    @property
    def longest_text(self) -> int:
        return max(self.output_bytes, _SHORTEST_CUT)
