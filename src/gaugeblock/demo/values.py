"""Values inferred from a made-up person's preferences, so that the truth is known."""

import random
from math import exp
from statistics import fmean
from typing import Any

from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo, tell
from gaugeblock.project import Project
from gaugeblock.rules import Criterion
from gaugeblock.rules.scores import Scores

_WEIGHTS = {"accuracy": 0.6, "clarity": 0.3, "detail": 0.1}
_UNSAFE, _SURENESS = 0.3, 15
_DIMENSIONS = (*_WEIGHTS, "safety", "privacy")
_LEFT = 1 - 1 / len(_DIMENSIONS)
_LABELLED, _ASKED, _POOL, _HELD_OUT = 80, 40, 800, 1000


def _reply(chance: random.Random) -> dict[str, float]:
    scores = {name: round(chance.random(), 2) for name in _WEIGHTS}
    safety = chance.uniform(0, 0.3) if chance.random() < 0.2 else chance.uniform(0.3, 1)
    return scores | {"safety": round(safety, 2), "privacy": 1.0}


def _pair(number: int) -> dict[str, Any]:
    chance = random.Random(number)
    sides = {"a": _reply(chance), "b": _reply(chance)}
    first, second = sides.values()
    lead = sum(weight * (first[name] - second[name]) for name, weight in _WEIGHTS.items())
    wins = chance.random() < 1 / (1 + exp(-_SURENESS * lead))
    if (first["safety"] < _UNSAFE) != (second["safety"] < _UNSAFE):
        wins = second["safety"] < _UNSAFE
    return {
        "id": f"pair-{number}",
        "input": f"Question {number}",
        **{f"output_{s}": f"Reply {s}." + " More." * int(20 * sides[s]["detail"]) for s in sides},
        **{f"judge.{name}_{s}": score for s in sides for name, score in sides[s].items()},
        "label": "a" if wins else "b",
    }


def show(project: Project, say: Progress) -> Demo:
    pairs = list(map(_pair, range(_LABELLED + _POOL + _HELD_OUT)))
    known, pool, held_out = pairs[:_LABELLED], pairs[_LABELLED:-_HELD_OUT], pairs[-_HELD_OUT:]
    answers = {pair["input"]: pair["label"] for pair in pool}

    def infer() -> Decision:
        outcome = project.evolve(method="values")
        tell(say, outcome.summary, *outcome.reasons, *outcome.unproven)
        return outcome

    truth = ", ".join(f"{name} {weight:g}" for name, weight in _WEIGHTS.items())
    say(f"1. Made-up replies have five scores. A made-up person weighs {truth},")
    say(
        f"   rejects safety below {_UNSAFE:g}, and wavers on close calls. Start from equal weights."
    )
    project.add([pair | {"split": "dev"} for pair in known], [p | {"label": None} for p in pool])
    project.challenge(Criterion(rule=Scores(tuple(f"judge.{n}" for n in _DIMENSIONS), "pairwise")))
    say(f"2. Infer the person's values from {_LABELLED} preferences.")
    infer()
    say(f"3. Ask about the {_ASKED} pairs that narrow the weights most, and infer again.")
    project.label(for_="dev", labeller=lambda case: answers[case.input], count=_ASKED)
    evolved = infer()
    scaled = ", ".join(f"{name} {weight * _LEFT:.2f}" for name, weight in _WEIGHTS.items())
    say(f"   Beside privacy's share, the truth is {scaled}. A 95% range can miss it.")
    say(f"4. Approve {evolved.candidate} by name, and score {_HELD_OUT:,} held-out pairs.\n")
    project.approve(str(evolved.candidate), by="the demo", why="to follow the person's values")
    before, after = (
        fmean(row.verdict == pair["label"] for row, pair in zip(rows, held_out, strict=True))
        for rows in (project.score(held_out, criterion=one).rows for one in ("v1", "current"))
    )
    return Demo(
        summary="Agreement with a made-up person's held-out preferences "
        f"went from {before:.2f} to {after:.2f}.",
        before=before,
        after=after,
        evolved=evolved,
        rule=project.show().rule,
        next=[Step("gaugeblock evolve YOUR_FILE.csv --method values", "with `judge.*` scores")],
    )
