"""See one job through, in as many forks as it takes, believing little of what they write."""

from contextlib import suppress
from pathlib import Path

import msgspec

from gaugeblock.core.errors import InputError
from gaugeblock.sandbox.process import WorkerProcess
from gaugeblock.sandbox.records import Job, Outcome, Run
from gaugeblock.sandbox.worker.protocol import Request

_SKIPPED = Outcome("skipped")
_decode_outcome = msgspec.json.Decoder(Outcome).decode


def run_job(job: Job, worker: WorkerProcess) -> Run:
    """Run a job. When a call ends its fork, a new fork loads the source and takes the next call."""
    request = Request(
        job.source,
        tuple(job.calls),
        tuple(map(_resolve_file, job.readable)),
        **msgspec.structs.asdict(job.limits),
    )
    load: Outcome | None = None
    calls: list[Outcome] = []
    while True:
        written, ending = worker.fork(request)
        outcomes = _read_outcomes(written, request)
        if not outcomes:
            # Loading ends the fork, so nothing is left to call.
            load = load or Outcome("exhausted", ending)
            break
        load = load or outcomes[0]
        calls += outcomes[1:]
        if _remainder(request, job, calls):
            calls.append(Outcome("exhausted", ending))
        if not (remainder := _remainder(request, job, calls)):
            break
        request = remainder
    return Run(load, (*calls, *[_SKIPPED] * (len(job.calls) - len(calls))))


def _remainder(request: Request, job: Job, done: list[Outcome]) -> Request | None:
    """The request for the calls that are still due, if any are."""
    if len(done) == len(job.calls):
        return None
    allowance = job.limits.exhausted_calls - sum(call.status == "exhausted" for call in done)
    if allowance <= 0:
        return None
    return request._replace(calls=tuple(job.calls[len(done) :]), exhausted_calls=allowance)


def _read_outcomes(written: bytes, request: Request) -> list[Outcome]:
    """The well-formed outcomes at the start of what a fork wrote."""
    outcomes = []
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        for line in written.split(b"\n", len(request.calls) + 1)[:-1]:
            outcome = _decode_outcome(line)
            if max(len(outcome.value), len(outcome.printed)) > request.longest_text:
                break
            outcomes.append(outcome)
    return outcomes


def _resolve_file(name: str) -> str:
    path = Path(name).resolve()
    # A folder would open up all that is in it, and a pipe could block for ever.
    if not path.is_file():
        raise InputError(
            f"Sandboxed code is to read {name}, which is not a file.", "Check the path."
        )
    return str(path)
