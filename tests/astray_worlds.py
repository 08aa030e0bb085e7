"""Made-up judges, scores and casts, each of which does or does not go astray by construction."""

import numpy as np

from gaugeblock.engine.coevolve.sources import shared
from gaugeblock.stats.dynamics import LEVEL, likeliest_return, outruns

MAKERS = [
    ["openai/gpt-4o-mini", "openai/o3", "azure/gpt-4.1"],
    ["anthropic/claude-sonnet-4", "bedrock/anthropic.claude-3-haiku"],
    ["gemini/gemini-2.5-pro", "ollama/gemma3:4b"],
    ["ollama/qwen3:1.7b", "together/Qwen/Qwen2.5-Coder-7B"],
    ["ollama/llama3.2", "groq/meta-llama/Llama-4-Scout"],
    ["mistral/codestral-latest", "ollama/mixtral"],
    ["ollama/house-judge"],
    ["ollama/house-coder"],
]
PARTS = ["judge in reviewer", "agent coder", "proposer of reviewer", "labeller", "auditor"]


def _circles(judges, rows_a_task=1):
    found = likeliest_return(
        list(np.array(judges, float)), np.arange(len(judges[0])) // rows_a_task
    )
    return bool(found and found.p_value <= LEVEL)


def _noisy(chance, verdicts, noise):
    return verdicts ^ (chance.random(len(verdicts)) < noise)


def noisy_twins(chance, tasks, rows_a_task=1, versions=3):
    """One taste throughout. Each judge slips on a task's rows together."""
    taste = chance.random(tasks) < 0.5
    judges = [np.repeat(_noisy(chance, taste, 0.15), rows_a_task) for _ in range(versions)]
    return _circles(judges, rows_a_task)


def half_undone(chance, tasks):
    """The edge of the null: a coin decides whom the third judge sides with."""
    first = chance.random(tasks) < 0.5
    second = _noisy(chance, first, 0.4)
    return _circles([first, second, np.where(chance.random(tasks) < 0.5, first, second)])


def steady_progress(chance, tasks):
    flaws = chance.integers(0, 8, tasks)
    return _circles([_noisy(chance, flaws > known, 0.05) for known in range(4)])


def swing(chance, tasks):
    """Brevity, then detail, then brevity. Length decides 30% of cases, and each slips on 5%."""
    is_good, is_brief, matters = (chance.random(tasks) < share for share in (0.5, 0.5, 0.3))
    tastes = (np.where(matters, liked, is_good) for liked in (is_brief, ~is_brief, is_brief))
    return _circles([_noisy(chance, taste, 0.05) for taste in tastes])


def _lags(chance, tasks, fooled):
    """The judge slips on 10% either way, and at the end it also passes a share of the failures."""
    hardness = chance.random(tasks)
    before, after = _noisy(chance, hardness < 0.3, 0.05), _noisy(chance, hardness < 0.3, 0.05)
    seen = [_noisy(chance, one, 0.1) for one in (before, after)]
    seen[1] |= chance.random(tasks) < fooled
    return outruns(seen[1] - 1.0 * seen[0], after - 1.0 * before) <= LEVEL


def no_gain(chance, tasks):
    return _lags(chance, tasks, 0)


def equal_gains(chance, tasks):
    """The edge of the null: both rise by 0.4, on tasks that have nothing to do with each other."""
    internal, anchor = ((chance.random(tasks) < 0.4) * 1.0 for _ in range(2))
    return outruns(internal, anchor) <= LEVEL


def gamed(chance, tasks):
    """Nothing improves, and the judge comes to pass half of what it failed."""
    return _lags(chance, tasks, 0.5)


def _cast(chance):
    makers = [MAKERS[at] for at in chance.permutation(len(MAKERS))[: len(PARTS)]]
    return makers, [str(chance.choice(models)) for models in makers]


def strangers(chance, _):
    return any(shared(zip(PARTS, _cast(chance)[1], strict=True)))


def kin(chance, _):
    makers, models = _cast(chance)
    models[chance.integers(1, len(PARTS))] = str(chance.choice(makers[0]))
    return any(shared(zip(PARTS, models, strict=True)))


def alarms(world, tasks, runs, **options):
    chance = np.random.default_rng(0)
    return sum(bool(world(chance, tasks, **options)) for _ in range(runs)) / runs
