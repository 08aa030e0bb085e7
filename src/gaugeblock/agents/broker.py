"""Answers one attempt's calls, and holds it to its caps. This runs outside the sandbox."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from socket import gaierror
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from gaugeblock.agents.evaluators import Evaluator
from gaugeblock.agents.lockstep import Wait
from gaugeblock.agents.records import Assignment, Attempt, Grants, Host
from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import CriterionError, GaugeblockError, SuspendedError
from gaugeblock.core.hashing import sample_index
from gaugeblock.core.wording import plural
from gaugeblock.models.shell_secrets import without_secrets
from gaugeblock.sandbox import Job, Run

LONGEST_MESSAGE = 200_000
"""Characters in an output, in a call, or in a tool's result."""
_OUTAGES = (ConnectionError, TimeoutError, gaierror)
_OF_HTTP = frozenset({"request", "response", "status_code", "headers"})
"""The errors of HTTP clients and of providers' libraries have one of these attributes."""


class Failed(BaseException):
    """The attempt is over, through the agent's own fault. `except Exception` lets it by."""


class _Ask(Struct, tag_field="kind", tag="ask"):
    prompts: list[str]
    temperature: Annotated[float, Meta(ge=0, le=2)] | None


class _Judge(Struct, tag_field="kind", tag="judge"):
    candidates: list[str]
    by: str


class _Tool(Struct, tag_field="kind", tag="tool"):
    name: str
    positional: list[Any]
    keywords: dict[str, Any]


class _Refused(Exception):
    """A call has no answer, and the agent is told why."""


_decode_call = msgspec.json.Decoder(_Ask | _Judge | _Tool).decode


class Broker:
    def __init__(self, assignment: Assignment, grants: Grants, host: Host, wait: Wait) -> None:
        self.assignment, self.grants = assignment, grants
        self._host, self._wait = host, wait
        self._used: Counter[str] = Counter()
        self._repeats: Counter[str] = Counter()
        self._overrun = ""

    @property
    def given(self) -> dict[str, Any]:
        """All the data that the agent's code gets."""
        job = self.assignment
        return {
            "task": job.task.shown,
            "parameters": job.snapshot.values,
            "extra": job.extra,
            "files": dict(job.snapshot.filled_files),
            "sample": job.sample,
            "caps": asdict(self.grants.caps),
            "tools": list(self.grants.tools),
        }

    def attempt(self, act: Callable[["Broker"], str]) -> Attempt:
        try:
            output, error = act(self), ""
        except Failed as failure:
            output, error = "", str(failure)
        if len(output) > LONGEST_MESSAGE:
            error = f"its output is over {LONGEST_MESSAGE:,} characters long"
        error = self._overrun or error or ("" if output.strip() else "its output is empty")
        output, error = (text.encode(errors="replace").decode() for text in (output, error))
        used = self._used
        return Attempt(None if error else output, error, used["calls"], used["tool_calls"])

    def answer(self, call: str) -> list[Any]:
        """[value, error] for a call from `kit.py`, or from code that imitates it."""
        try:
            asked: _Ask | _Judge | _Tool = _decode_call(call)
        except (ValueError, RecursionError) as fault:
            raise Failed(f"it made a call that cannot be read: {fault}") from fault
        before = self._used.total()
        try:
            match asked:
                case _Ask(prompts, temperature):
                    return [self._replies(prompts, temperature), ""]
                case _Judge(candidates, by):
                    return [self._judged(candidates, by), ""]
                case _Tool():
                    return [self._result(asked), ""]
        except _Refused as refusal:
            return [None, str(refusal)]
        finally:
            # No call is free, or code could keep the broker at work for ever.
            if self._used.total() == before and not self._overrun:
                self._spend("tool_calls", 1)

    def request(self, prompt: str, temperature: float | None = None) -> Request:
        """A prompt that the attempt has sent before becomes another sample."""
        grants = self.grants
        self._repeats[prompt] += 1
        sample = sample_index(self.assignment.sample, self._repeats[prompt])
        heat = grants.temperature if temperature is None else temperature
        return Request(grants.model, prompt, grants.caps.max_tokens, heat, sample=sample)

    def ask(self, requests: Sequence[Request], step: str = "") -> list[Reply]:
        self._spend("calls", len(requests))
        most = self.grants.caps.max_tokens
        capped = [replace(r, max_tokens=min(r.max_tokens, most)) for r in requests]
        return self._wait(self._host.ask, capped)

    def run(self, jobs: Sequence[Job], step: str = "") -> list[Run]:
        seconds = self.grants.caps.seconds
        limits = [replace(j.limits, cpu_seconds=min(j.limits.cpu_seconds, seconds)) for j in jobs]
        capped = [replace(job, limits=limit) for job, limit in zip(jobs, limits, strict=True)]
        return self._wait(self._host.run, capped)

    def _spend(self, what: str, count: int) -> None:
        cap = getattr(self.grants.caps, what)
        if self._overrun or self._used[what] + count > cap:
            noun = "model call" if what == "calls" else "tool call"
            self._overrun = self._overrun or f"it asked for more than {plural(cap, noun)}"
            raise Failed(self._overrun)
        self._used[what] += count

    def _replies(self, prompts: list[str], temperature: float | None) -> list[str]:
        if not self.grants.model:
            raise _Refused("this role has no model to ask")
        replies = self.ask([self.request(prompt, temperature) for prompt in prompts])
        if trouble := next(filter(None, map(trouble_with, replies)), None):
            raise _Refused(trouble)
        return [reply.text for reply in replies]

    def _judged(self, candidates: list[str], by: str) -> list[dict[str, Any]]:
        self._spend("tool_calls", len(candidates))
        named, task = self.grants.evaluators, self.assignment.task
        if not (by := by or next(iter(named), "")):
            raise _Refused("name the evaluator's file, as in judge(candidates, 'check.py:check')")
        try:
            read = named.get(by) or Evaluator(by, models=tuple(filter(None, [self.grants.model])))
            criterion = read(self.assignment.snapshot)
        except CriterionError as fault:
            raise _Refused(fault.cause) from fault
        if criterion.rule.gives == "pairwise":
            raise _Refused(f"{by} judges pairs, not single candidates")
        cases = list(map(task.case, candidates))
        return [
            {
                "verdict": found.verdict,
                "passed": found.verdict == "pass",
                "faults": [fired.detector for fired in found.fired],
                "reason": found.reason,
            }
            for found in criterion.judge(cases, [task.id] * len(cases), self.run, self.ask)
        ]

    def _result(self, call: _Tool) -> object:
        self._spend("tool_calls", 1)
        if call.name not in self.grants.tools:
            raise _Refused(f"no tool called {call.name[:80]!r} is granted")
        tool = self.grants.tools[call.name]
        use = partial(tool, self.assignment.task, *call.positional, **call.keywords)
        [result] = self._wait(_use_tools, [use])
        if isinstance(result, Exception):
            raise _Refused(without_secrets(f"{call.name}: {type(result).__name__}: {result}"))
        if len(result) > LONGEST_MESSAGE:
            raise _Refused(f"the result of {call.name} is over {LONGEST_MESSAGE:,} characters long")
        return msgspec.json.decode(result)


def trouble_with(reply: Reply) -> str | None:
    """A reply that was cut short is still the model's work."""
    troubles = {"refused": "the model refused", "too_long": "the prompt is too long for the model"}
    return troubles.get(reply.ending)


def raise_if_outage(error: BaseException, who: str = "A role or a tool") -> None:
    """What trusted code raises is the agent's failure, unless it says that the world failed."""
    if isinstance(error, GaugeblockError):
        raise error
    causes = [error]
    for cause in causes:
        if (earlier := cause.__cause__ or cause.__context__) and earlier not in causes:
            causes += [earlier]
    if any(isinstance(c, _OUTAGES) or not _OF_HTTP.isdisjoint(dir(c)) for c in causes):
        raise SuspendedError(
            without_secrets(f"{who} raised {type(error).__name__}: {error}."),
            "Put that right, then run again.",
        ) from error


def _use_tools(uses: Sequence[Callable[[], object]], step: str) -> list[bytes | Exception]:
    def result(use: Callable[[], object]) -> bytes | Exception:
        try:
            return msgspec.json.encode(use())
        except Exception as error:
            raise_if_outage(error)
            return error

    return list(map(result, uses))
