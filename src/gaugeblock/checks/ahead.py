"""Reading checks before they are asked for, a shard of the bench at a time, on any worker."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, NoReturn, Protocol

from gaugeblock.checks.base import CHECKS, Result
from gaugeblock.checks.bench import Bench
from gaugeblock.core.cases import Case
from gaugeblock.core.progress import Progress, silent
from gaugeblock.core.work import Spread, packed

_OUTPUTS_IN_A_SHARD = 200


class Gauged(Protocol):
    """A check with its settings, as a detector has them."""

    @property
    def check(self) -> str: ...
    @property
    def settings(self) -> Mapping[str, Any]: ...
    @property
    def gauge(self) -> str:
        """What a bench keeps its results under."""


class Shard(NamedTuple):
    """Whole pools, and the checks to read on them. A `Case` has no label."""

    pools: list[list[Case]]
    checks: list[tuple[str, Mapping[str, Any]]]
    share: float

    @property
    def files(self) -> set[str]:
        return {pool[0].database for pool in self.pools} - {""}

    def __call__(self) -> list[Sequence[Result]]:
        tasks = [number for number, pool in enumerate(self.pools) for _ in pool]
        bench = Bench([*chain(*self.pools)], tasks, _no_sandbox)
        return [CHECKS[check].read(bench, **settings) for check, settings in self.checks]


def read_ahead(
    benches: Iterable[Bench],
    outputs: int,
    detectors: Iterable[Gauged],
    spread: Spread,
    progress: Progress = silent,
) -> Iterator[Bench]:
    """The benches in order, each remembering the results that workers can read.

    `outputs` is how many they have in all.
    """
    portable = _portable(list(detectors))
    waiting: deque[tuple[Bench, list[str], list[list[list[int]]]]] = deque()

    def shards() -> Iterator[Shard]:
        for bench in benches:
            unread = [gauge for gauge in portable if not bench.knows(gauge)]
            checks = [(portable[gauge].check, portable[gauge].settings) for gauge in unread]
            parts = packed(bench.pools if unread else [], _OUTPUTS_IN_A_SHARD)
            waiting.append((bench, unread, parts))
            for part in parts:
                pools = [[bench.cases[at] for at in pool] for pool in part]
                yield Shard(pools, checks, sum(map(len, part)) / max(outputs, 1))

    if not portable:
        yield from benches
        return
    read = spread(shards())
    for first in read:
        bench, unread, parts = waiting.popleft()
        results: list[list[Result]] = [[None] * len(bench) for _ in unread]
        done = 0
        for part, found in zip(parts, chain([first], islice(read, len(parts) - 1)), strict=True):
            positions = [*chain(*part)]
            for whole, some in zip(results, found, strict=True):
                for at, result in zip(positions, some, strict=True):
                    whole[at] = result
            progress("Reading outputs", done := done + len(positions), len(bench))
        bench.learn(dict(zip(unread, results, strict=True)))
        yield bench


def prepare(
    bench: Bench, detectors: Iterable[Gauged], spread: Spread, progress: Progress = silent
) -> None:
    """For one bench. If it has all the results already, no worker is troubled."""
    unread = [detector for detector in detectors if not bench.knows(detector.gauge)]
    [_] = read_ahead([bench], len(bench), unread, spread, progress)


def _portable(detectors: Sequence[Gauged]) -> dict[str, Gauged]:
    """Replies and runs are stored by the coordinator, so checks that need them stay with it.

    So do the others of a family that runs code, since they share its parse. Its jobs are spread.
    """
    checks = [CHECKS[detector.check] for detector in detectors]
    held = {check.family for check in checks if {"execution", "model"} & {*check.needs}}
    return {d.gauge: d for d, c in zip(detectors, checks, strict=True) if c.family not in held}


def _no_sandbox(jobs: object, step: str) -> NoReturn:
    raise AssertionError("a check that runs code must need `execution`")
