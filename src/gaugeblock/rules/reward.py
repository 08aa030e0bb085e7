"""A program that pays for each step of an episode. It runs only in the sandbox."""

from base64 import b64decode
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from gaugeblock.core.cases import Kind
from gaugeblock.core.decisions import Step
from gaugeblock.core.judgments import Fired, Judgment, error
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.sandbox import Job, Limits, Run

SIGNATURE = "def reward(obs, action, next_obs, own, terminated, info):"
OWN = f'{SIGNATURE}\n    return {{\n        "own": 1 * own,\n    }}\n'
"""The environment's own reward, as a program."""

_STEPS_A_SECOND = 5_000
# The program is compiled apart, so that a traceback has its own line numbers.
_DRIVER = """
import binascii, json

def play(source, tapes):
    program = {"__name__": "reward"}
    exec(compile(source, "reward.py", "exec"), program)
    if "reward" not in program:
        raise NameError("the program defines no function called reward")
    for tape in tapes:
        seen, last, steps, sums = tape["observations"], len(tape["actions"]) - 1, [], {}
        for at, action in enumerate(tape["actions"]):
            ends, info = tape["terminated"] and at == last, tape["infos"][at]
            parts = program["reward"](seen[at], action, seen[at + 1], tape["own"][at], ends, info)
            if not isinstance(parts, dict) or not parts:
                raise TypeError(f"reward must return a dict of named numbers, not {parts!r:.60}")
            total = 0.0
            for name, part in parts.items():
                if not abs(part := float(part)) <= 1e12:
                    raise ValueError(f"the component {name!r} is {part}")
                total += part
                sums[name] = sums.get(name, 0.0) + part
            steps.append(total)
        yield {"steps": steps, "components": sums}

def pay(source, tapes):
    try:
        reply = json.dumps(list(play(source, json.loads(tapes))))
    except Exception as fault:
        import traceback
        lines, frames = source.splitlines(), traceback.walk_tb(fault.__traceback__)
        places = [line for frame, line in frames if frame.f_code.co_filename == "reward.py"]
        trace = [f"line {line}: {lines[line - 1].strip():.200}" for line in places[-4:]]
        reply = json.dumps("\\n".join([*trace, f"{type(fault).__name__}: {fault!s:.300}"]))
    return binascii.b2a_base64(reply.encode(), newline=False).decode()
"""


class Tape(Struct, frozen=True):
    """An episode as a reward sees it. Its fitness is not here."""

    observations: list[list[float]]
    actions: list[list[float]]
    own: list[float]
    infos: list[dict[str, float]]
    terminated: bool

    def __post_init__(self) -> None:
        if not len(self.observations) - 1 == len(self.actions) == len(self.own) == len(self.infos):
            raise ValueError(
                "each step needs an action, `own` and an info, and an observation more"
            )


class Pay(Struct, frozen=True):
    """For one episode."""

    steps: list[float]
    components: dict[str, float]
    """Each one's sum."""


class Crash(Exception):
    """A program gave no reward. The message is its traceback."""


def payroll(source: str, tapes: Sequence[Tape]) -> Job:
    """One job for many whole episodes, since starting a job costs as much as a thousand steps."""
    steps = sum(len(tape.actions) for tape in tapes)
    limits = Limits(
        steps=10**12,
        cpu_seconds=1 + steps / _STEPS_A_SECOND,
        memory_mb=2048,
        output_bytes=40 * steps + 20_000 * len(tapes),
    )
    return Job(_DRIVER, (f"pay({source!r}, {msgspec.json.encode(tapes).decode()!r})",), (), limits)


def paid(run: Run, tapes: Sequence[Tape]) -> list[Pay]:
    [call] = run.calls
    if call.status != "returned":
        raise Crash(f"it ran into a limit: {call.value}" if call.status != "raised" else call.value)
    try:
        reply: list[Pay] | str = msgspec.json.decode(b64decode(call.value), type=list[Pay] | str)
    except ValueError as fault:
        raise Crash("what it returned is too large, or cannot be read") from fault
    if isinstance(reply, str):
        raise Crash(reply)
    if [len(pay.steps) for pay in reply] != [len(tape.actions) for tape in tapes]:
        raise Crash("it did not pay for each step once")
    return reply


class Reward(BaseRule, frozen=True, tag="reward"):
    """Grades an output that is a `Tape`, in JSON, with all that the program pays for it."""

    environment: str
    source: str

    @property
    def gives(self) -> Kind:
        return "graded"

    @property
    def needs(self) -> Needs:
        return Needs(execution=True)

    @property
    def proved_by(self) -> Step:
        return Step("gaugeblock coevolve CONFIG.toml", "train on its program, among `candidates`")

    def judge(self, batch: Batch) -> list[Judgment]:
        judged, tapes = {}, {}
        for at, case in enumerate(batch.cases):
            try:
                tapes[at] = [msgspec.json.decode(case.output, type=Tape)]
            except ValueError as fault:
                judged[at] = error(f"the output is not an episode: {fault}")
        runs = batch.bench.run([payroll(self.source, one) for one in tapes.values()], "Rewarding")
        for (at, one), run in zip(tapes.items(), runs, strict=True):
            try:
                [pay] = paid(run, one)
                parts = tuple(Fired(name, f"{part:g}") for name, part in pay.components.items())
                judged[at] = Judgment("ok", round(float(sum(pay.steps)), 4), parts)
            except Crash as crash:
                judged[at] = error(f"the reward failed: {crash}")
        return [judged[at] for at in range(len(judged))]

    def outline(self) -> list[str]:
        lines = self.source.splitlines()
        return [f"In {self.environment}, pay each step the sum of", *(f"  {one}" for one in lines)]
