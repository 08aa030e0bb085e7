"""Running each program on its task's examples, and on mutations of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

from gaugeblock.checks.base import excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.python.examples import ENTRY, MOST_EXAMPLES, Example, examples
from gaugeblock.checks.python.judging import explain, is_stranger, judge_script, meets, steps
from gaugeblock.checks.python.loading import as_module, as_script, entry
from gaugeblock.checks.python.mutation import probes
from gaugeblock.checks.python.reply import parsed_programs
from gaugeblock.checks.python.samples import Sample, samples
from gaugeblock.checks.python.source import Program
from gaugeblock.sandbox import Job, Limits, Outcome, Run

_SCRIPT_LIMITS = Limits(steps=5_000_000, cpu_seconds=5, output_bytes=50_000)


@dataclass(frozen=True)
class Trial:
    source: str
    findings: list[str | None]
    """For each example: how it was missed, blank if it was met, or None if there is no telling."""
    shown: dict[str, Outcome] = field(default_factory=dict)
    """The outcome of each of the examples' calls, by its text. So too for the mutations."""
    typical: dict[str, Outcome] = field(default_factory=dict)
    edge: dict[str, Outcome] = field(default_factory=dict)

    @property
    def tested(self) -> bool:
        return any(finding is not None for finding in self.findings)

    @property
    def misses(self) -> list[str]:
        return list(filter(None, self.findings))

    @property
    def votes(self) -> bool:
        return bool(self.mutated) and not self.misses

    @cached_property
    def mutated(self) -> dict[str, Outcome]:
        return self.typical | self.edge

    def rejects(self, call: str) -> bool:
        """Whether the call ended in an exception that the code raises on purpose."""
        outcome = self.mutated[call]
        error = outcome.value.partition(":")[0]
        return outcome.status == "raised" and f"raise {error}" in self.source


class _Calls(NamedTuple):
    """What every program for one prompt is tried on."""

    examples: list[tuple[Example, list[str]]]
    """Each with its steps."""
    groups: list[tuple[str, ...]]
    """The examples' own calls, the typical mutations, and those at the edges."""


class _Plan(NamedTuple):
    jobs: list[Job]
    read: Callable[[list[Run]], Trial | None]


def trials(bench: Bench) -> list[Trial | None]:
    calls_for = cache(_calls)
    plans = [program and _plan(program, calls_for) for program in bench.analyse(parsed_programs)]
    runs = iter(bench.run([job for plan in plans if plan for job in plan.jobs], "Running code"))
    return [plan.read([next(runs) for _ in plan.jobs]) if plan else None for plan in plans]


def _plan(program: Program, calls_for: Callable[[str], _Calls]) -> _Plan | None:
    given = examples(program.prompt)
    # Arguments with names are for a function, whatever else the program reads.
    if program.reads_stdin and all(e.anonymous and not e.keywords for e in given):
        fed = [sample for sample in samples(program.prompt) if sample.announced][:MOST_EXAMPLES]
        if fed:
            jobs = [Job(as_script(program, s.input), (), limits=_SCRIPT_LIMITS) for s in fed]
            return _Plan(jobs, partial(_read_script, program, fed))
    if not given:
        return None
    asked = calls_for(program.prompt)
    calls = [call for _, its in asked.examples for call in its]
    calls += [call for group in asked.groups for call in group]
    if given[0].anonymous:
        if not (function := entry(program, given[0])):
            return None
        calls = [f"(lambda {ENTRY}: {call})({function})" for call in calls]
    return _Plan([Job(as_module(program), tuple(calls))], partial(_read_calls, program, asked))


def _calls(prompt: str) -> _Calls:
    given, mutated = examples(prompt), probes(prompt)
    shown = tuple(e.call_with(e.arguments) for e in given if e.call)
    return _Calls([(e, list(steps(e))) for e in given], [shown, mutated.typical, mutated.edge])


def _read_calls(program: Program, asked: _Calls, runs: list[Run]) -> Trial | None:
    [run] = runs
    if all(outcome.status == "skipped" for outcome in run.calls):
        # Top-level code took the process down before any function could be tried.
        return None
    outcomes = iter(run.calls)
    tried = [(e, [next(outcomes) for _ in its]) for e, its in asked.examples]
    groups = [{call: next(outcomes) for call in group} for group in asked.groups]
    findings, strangers = [], set()
    for example, done in tried:
        if done and is_stranger(example, done[-2], run.load):
            strangers.add(done[-2])
        elif done:
            result, verdict = done[-2:]
            actual = result
            if example.call and not example.written:
                actual = groups[0][example.call_with(example.arguments)]
            miss = f"{excerpt(example.test)}, but {explain(actual, run.load)}"
            met = meets(program, example, result, verdict)
            findings.append(None if met is None else "" if met else miss)
    kept = [{call: o for call, o in group.items() if o not in strangers} for group in groups]
    return Trial(program.source, findings, *kept)


def _read_script(program: Program, fed: list[Sample], runs: list[Run]) -> Trial:
    findings = [judge_script(program, s, run.load) for s, run in zip(fed, runs, strict=True)]
    return Trial(program.source, findings)
