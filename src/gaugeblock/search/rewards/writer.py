"""Reward programs from a model, which reads the environment's source and reflects on training."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean

from gaugeblock.checks.language import code_blocks
from gaugeblock.core.asking import Ask, Request
from gaugeblock.core.errors import ModelError
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.rules.reward import SIGNATURE
from gaugeblock.search.rewards.league import Entry, ranked
from gaugeblock.search.rl.episodes import Environment

_OPENING = (
    "You are writing a reward for reinforcement learning, such that a policy trained on it does "
    f"the task well. {FENCE_NOTICE}"
)
_ADVICE = (
    "Each trace runs from the start of training to its end. If fitness stays at its lowest, start "
    "over. If a component is flat, the learner cannot improve it: rescale, rewrite or drop it. If "
    "one dwarfs the others, shrink it. Write a better reward."
)
_FORM = f"""Reply with one Python code block that defines this function:

```python
{SIGNATURE}
    return {{"name": 0.0}}
```

It is called for each step, and returns named components, whose sum is the reward. `obs`, `action` \
and `next_obs` are flat lists of numbers: a discrete observation is one-hot, and a discrete action \
is `action[0]`. `own` is the environment's reward, `terminated` says that the step ended the \
episode before its time limit, and `info` holds the numbers in the step's info. Keep no state \
between calls. You cannot reach the environment. Import nothing but `math`."""
_ROOMS = 24_000, 4_000
"""Characters of source. A model that cannot take one amount gets the next."""
_FAULTS_SHOWN = 2


class Writer:
    def __init__(self, model: str, ask: Ask, task: str, specimen: Environment, seed: int) -> None:
        self._model, self._ask, self._task = model, ask, task
        self._environment, self._asked = _described(specimen), seed << 20

    def __call__(self, entries: Sequence[Entry], count: int) -> list[str]:
        samples, self._asked = range(self._asked, self._asked + count), self._asked + count
        for room in _ROOMS:
            setting = fence({"environment": self._environment[:room], "task": self._task})
            prompt = "\n\n".join([_OPENING, setting, *_reflection(entries), _FORM])
            requests = [Request(self._model, prompt, 2000, 1.0, sample=one) for one in samples]
            replies = self._ask(requests, "Writing rewards")
            if all(reply.ending != "too_long" for reply in replies):
                return [_program(reply.text) for reply in replies]
        raise ModelError(
            f"{self._model} cannot take a prompt of {len(prompt):,} characters.",
            "Use a model with a longer context.",
        )


def _described(specimen: Environment) -> str:
    lines = [f"# Observations: {specimen.observation_space}", f"# Actions: {specimen.action_space}"]
    # A class that was typed at a prompt, or is compiled, has no source.
    with suppress(OSError, TypeError):
        lines.append(_source_of(type(getattr(specimen, "unwrapped", specimen))))
    return "\n".join(lines)


def _source_of(kind: type) -> str:
    if kind.__module__ in sys.modules:
        return inspect.getsource(kind)
    # One that was named as FILE.py:NAME has no module left, but its methods know their file.
    methods = map(inspect.getsource, filter(inspect.isfunction, vars(kind).values()))
    return "\n".join([f"class {kind.__name__}:", f'    """{kind.__doc__ or ""}"""', *methods])


def _program(reply: str) -> str:
    blocks = [block for block in code_blocks(reply, "python", "py") if "def reward" in block]
    return (blocks[-1] if blocks else reply).strip() + "\n"


def _reflection(entries: Sequence[Entry]) -> Iterator[str]:
    for best in ranked(entries)[:1]:
        yield fence({"best_reward_so_far": best.source, "its_training": "\n".join(_traces(best))})
        yield _ADVICE
    for entry in [entry for entry in entries if entry.crash][-_FAULTS_SHOWN:]:
        yield fence({"reward_that_crashed": entry.source[:3000], "traceback": entry.crash})
    for entry in [entry for entry in entries if entry.hack][-_FAULTS_SHOWN:]:
        yield fence({"reward_that_was_hacked": entry.source, "evidence": str(entry.hack)})


def _traces(entry: Entry) -> Iterator[str]:
    """Of its middling seed."""
    run = sorted(entry.trainings, key=lambda one: one.fitness)[len(entry.trainings) // 2]
    for name, trace in [*run.components.items(), ("(fitness)", run.progress)]:
        points = ", ".join(f"{point:.3g}" for point in trace)
        spread = f"max {max(trace):.3g}, mean {fmean(trace):.3g}, min {min(trace):.3g}"
        yield f"{name}: {points} ({spread})"
    yield "Final fitness, by seed: " + ", ".join(f"{one.fitness:.3g}" for one in entry.trainings)
