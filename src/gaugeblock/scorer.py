"""A criterion as a plain callable, for use inside other tools. It needs no project."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.core.judgments import Judgment

if TYPE_CHECKING:
    from concurrent.futures import Future

    from gaugeblock.engine.calling import Calling
    from gaugeblock.engine.counter import Counter
    from gaugeblock.engine.naming import Reference
    from gaugeblock.tables import Source


class Scorer:
    """Judges outputs by one criterion. Threads and tasks may share it, and its caps cover them all.

    Args:
        criterion: A file that `export` wrote, or any other `.toml`, `.md` or `.py` criterion.
        columns: Your name for each of ours that a call lacks, or an empty one to ignore a column.
        cache: A folder in which to keep models' replies. By default they last as long as this does.
    """

    def __init__(
        self,
        criterion: Reference,
        *,
        columns: Mapping[str, str] | None = None,
        cache: str | PathLike[str] | None = None,
        **calling: Unpack[Calling],
    ) -> None:
        from gaugeblock.engine import export, reading

        if calling.get("dry_run"):
            raise InputError("A scorer has no dry run.", "Price a file with `score --dry-run`.")
        self._cache, self._calling = Path(cache).absolute() if cache else None, calling
        self._counters: dict[int, Counter] = {}
        counter = self._counter(criterion)
        self.name, self._criterion = counter.named
        rule = self._criterion.applied
        self.hash, self.kind = self._criterion.hash, rule.gives
        self.bounds, self.needs = rule.bounds, rule.needs
        self.path = Path(criterion).absolute() if isinstance(criterion, str | PathLike) else None
        origin = (self.path and export.origin_of(self.path)) or export.Origin()
        self._columns = origin.columns | reading.names(columns)
        if drift := export.drift(origin, counter.written):
            warnings.warn(drift, stacklevel=2)

    def __repr__(self) -> str:
        return f"Scorer({self.name!r}, {self.kind}, {self.hash})"

    def __call__(
        self, /, input: object, output: object, *, peers: Sequence[object] = (), **columns: object
    ) -> Judgment:
        """Judge one output or, for a criterion of pairs, an `(a, b)`. Both may be chat messages.

        Args:
            peers: Other outputs for the same input, if the criterion compares them.
            columns: `context`, `database`, and any other that the criterion reads.
        """
        return self.batch(self._rows(input, output, peers, columns))[0]

    def batch(self, rows: Source) -> list[Judgment]:
        """Judge dicts, a data frame or a file, in order. The rows of one task are peers."""
        order = self._order(rows)
        try:
            return order.result()
        finally:
            order.cancel()

    async def acall(
        self, /, input: object, output: object, *, peers: Sequence[object] = (), **columns: object
    ) -> Judgment:
        return (await self.abatch(self._rows(input, output, peers, columns)))[0]

    async def abatch(self, rows: Source) -> list[Judgment]:
        from asyncio import wrap_future

        return await wrap_future(self._order(rows))

    def close(self) -> None:
        """Stop its thread and sandbox now, rather than when it is collected. Calls then fail."""
        if counter := self._counters.get(os.getpid()):
            counter.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __deepcopy__(self, memo: object) -> Self:
        """A copy would have caps of its own."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = partial(Scorer, columns=self._columns, cache=self._cache, **self._calling)
        return rebuild, (self._criterion,), {"name": self.name, "path": self.path}

    def _order(self, rows: Source) -> Future[list[Judgment]]:
        return self._counter(self._criterion).order(rows, self._columns)

    def _counter(self, criterion: Reference) -> Counter:
        from gaugeblock.engine.counter import Counter

        # A forked process inherits no thread, so it opens a counter of its own.
        if (process := os.getpid()) not in self._counters:
            self._counters.setdefault(process, Counter(criterion, self._cache, self._calling))
        return self._counters[process]

    def _rows(
        self, input: object, output: object, peers: Sequence[object], columns: dict[str, object]
    ) -> list[dict[str, object]]:
        shared = {**columns, "input": input}
        if self.kind == "pairwise":
            if not (isinstance(output, tuple | list) and len(output) == 2):
                raise InputError(f"{self.name} judges pairs.", "Pass the output as (a, b).")
            return [shared | {"output_a": output[0], "output_b": output[1]}]
        if self.needs.peers and (isinstance(peers, str) or not len(peers)):
            raise CriterionError(
                f"{self.name} compares the outputs for one input, and was given only one.",
                "Pass a list of the others as `peers`, "
                "or export a criterion from `gaugeblock evolve --without peers --name NEW`.",
            )
        return [shared | {"output": one} for one in [output, *(peers if self.needs.peers else ())]]
