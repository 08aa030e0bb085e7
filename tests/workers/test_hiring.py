"""Whether the rest of a job is worth workers, by a clock that only the works advance."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from gaugeblock.engine import workers
from gaugeblock.engine.workers import errands, processes


@pytest.fixture(autouse=True)
def small_work_counts_as_large():
    """Not here."""


@pytest.mark.parametrize(
    ("first", "each", "count", "fewest", "most"),
    [
        (0.6, 0.05, 25, 0, 0),
        (0.6, 0.001, 1000, 0, 0),
        (0, 0.001, 10_000, 0, 0),
        (5, 5, 1, 0, 0),
        (0.6, 0.05, 200, 2, 8),
        (60, 60, 20, 19, 19),
    ],
    ids=[
        "nearly over",
        "slow to load",
        "quicker than sending",
        "alone",
        "ten seconds",
        "trainings",
    ],
)
def test_workers_start_for_the_work_that_is_left(monkeypatch, first, each, count, fewest, most):
    clock, waiting, at_once = [0.0], [], [0]

    class Timed:
        files, share = (), 1 / count

        def __call__(self):
            clock[0] += each if clock[0] else first

    def submit(_, message):
        waiting.append(message)
        at_once.append(len(waiting))
        return SimpleNamespace(done=lambda: False, result=waiting.pop)

    monkeypatch.setattr(workers, "time", SimpleNamespace(thread_time=lambda: clock[0]))
    monkeypatch.setattr(processes.Processes, "submit", submit)
    monkeypatch.setattr(errands, "message", lambda *_: b"")
    monkeypatch.setattr(errands, "outcome", lambda _: None)
    with closing(workers.Workers(64)) as many:
        assert len(list(many.spread(Timed() for _ in range(count)))) == count
    assert fewest <= max(at_once) <= most
