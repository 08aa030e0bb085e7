"""Who played which part in a run, and where one source vouches for itself."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.results import Finding
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.models.local import SHELL_PREFIXES
from gaugeblock.store.events import Answered

_LINEAGES = {
    "GPT": r"(?:chat)?gpt|o[134]\b|codex",
    "Claude": r"claude[-_](?:\d|opus|sonnet|haiku)",
    "Gemini": "gemini|(?:code)?gemma",
    "Llama": "(?:code|tiny)?llama(?![-_.]?(?:cpp|server))",
    "Qwen": "qwen|qwq",
    "Mistral": "(?:mis|mix|minis|codes|devs|magis)tral",
    "DeepSeek": "deepseek",
    "Phi": r"phi-?\d",
    "SmolLM": "smollm",
    "Grok": "grok",
    "GLM": "(?:chat)?glm",
    "Kimi": "kimi",
}
_WITNESSES = ("judge", "labeller", "auditor")


def lineages(name: str) -> list[str]:
    """As far as its name shows. A distilled model has two, and an unknown one is its own."""
    own = name if name.startswith(SHELL_PREFIXES) else name.rpartition("/")[2]
    found = (n for n, mark in _LINEAGES.items() if re.search(f"(?<![a-z])(?:{mark})", own.lower()))
    return list(found) or [name]


def shared(cast: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    """From each part and who played it. A source counts only if some evidence rests on it."""
    played: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for part, source in cast:
        for lineage in lineages(source):
            played[lineage][part, source] = None
    for pairs in played.values():
        if len(pairs) > 1 and any(part.startswith(_WITNESSES) for part, _ in pairs):
            # A shell command may hold a key, so it is not printed back.
            names = {s: "a command" if s.startswith(SHELL_PREFIXES) else s for _, s in pairs}
            who = f"{'lineage' if len(names) > 1 else 'model'}, {', '.join(names.values())},"
            parts = [*dict.fromkeys(part for part, _ in pairs)]
            was = " and ".join(parts) if parts[1:] else f"{parts[0]} {len(pairs)} times over"
            yield Finding(
                "shared source",
                "found",
                f"One {who} was {was}, so their agreement may be one bias, counted again.",
                "Judge or audit with another maker's model, or add evidence that fails in another "
                "way: an `outcome` check, or people's labels.",
            )


def shared_sources(run: Run, others: Mapping[str, Iterable[str]]) -> list[Finding]:
    """`others` holds the models of the parts that only one method has."""
    cast = [*_cast(run), *((part, one) for part, some in others.items() for one in some if one)]
    said = (
        "No judge, labeller or auditor shares a model or a lineage with another part, as far as "
        "names show."
    )
    return list(dict.fromkeys(shared(cast))) or [Finding("shared source", "clear", said)]


def _cast(run: Run) -> Iterator[tuple[str, str]]:
    history = run.space.history
    yield from ((f"agent {a.name}", a.model) for a in run.agents.values() if _may_ask(a))
    for name, slot in run.slots.items():
        yield from ((f"judge in {name}", model) for model in slot.criterion.rule.needs.models)
        for version in slot.versions:
            roles = frozen.roles if (frozen := history.frozen(version.version)) else {}
            makers = (model for role, model in roles.items() if not role.startswith("judge"))
            yield from ((f"proposer of {name}", model) for model in makers)
    labellers = {event.by for _, _, event in run.space.ledger.of(Answered)} | history.label_columns
    # One labeller for each lineage, since two of them agreeing is no evidence that a run offers.
    yield from {lineages(one)[0]: ("labeller", one) for one in sorted(labellers)}.values()


def _may_ask(agent: Agent) -> bool:
    """A file may be edited to ask, but the user's own function cannot be."""
    run = agent.settings.run
    return bool(agent.model) and (not callable(run) or "ask" in inspect.signature(run).parameters)
