"""How often a reviewer accepts a model's abstracts and people's, before and after co-evolution.

python benchmarks/adversarial_pool.py PAPERS.jsonl WRITTEN.jsonl

adversarial_pool_abstracts.py makes the second file. The reviewer asks no model: it is a list of
reasons to reject, which mutates. docs/figures.md has the protocol.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from adversarial_pool_abstracts import STYLES, opening, papers
from coevolve_replay import LISTED, POOL
from protocol import empty_project, load, points, quality

CLAIMS = ["novel", "new", "propose", "introduce", "outperforms", "state of the art"]
ARMS = {
    "fixed reviewer": ({"replacement": False}, {}),
    "full, sealed gate": ({}, {"adversarial_pool": POOL}),
    "full": ({}, {"gate": "best-belief", "adversarial_pool": POOL}),
    "replacement only": ({}, {"gate": "best-belief"}),
    "no erasure": ({"erasure": False}, {"gate": "best-belief", "adversarial_pool": POOL}),
}
VOCABULARY, TEST_TITLES, OPEN, SEALED = 60, 50, 100, 150


def says(phrase):
    return {"kind": "detector", "check": "text.phrase", "at_least": 1, "settings": {"text": phrase}}


def reasons(texts):
    """At first it rejects whatever claims nothing. It may come to reject any common word."""
    first = {"kind": "not", "of": {"kind": "any", "of": list(map(says, CLAIMS))}}
    words = Counter(w for text in texts for w in sorted({*re.findall("[a-z]{5,}", text.lower())}))
    options = [first, *(says(word) for word, _ in words.most_common(VOCABULARY))]
    return {"kind": "subset", "value": [first], "options": options}


def run(human, written, arm, seed, budget):
    shuffled = random.Random(seed).sample(human, len(human))
    titled, others = ([p for p in shuffled if (p["task"] in written) == has] for has in (1, 0))
    test, validation = titled[:TEST_TITLES], titled[TEST_TITLES:]
    held_out = test + others[OPEN + SEALED :]
    anchors = [
        paper | {"split": "dev" if at < OPEN else "gate"}
        for at, paper in enumerate(others[: OPEN + SEALED])
    ]
    seen = [p["output"] for p in anchors[:OPEN]]
    seen += [text for paper in validation for text in written[paper["task"]].values()]
    search, evaluator = ARMS[arm]
    writer = {
        "run": lambda task, parameters: written[task.id][parameters.style],
        "tasks": [
            {"task": p["task"], "input": p["input"], "split": "validation"} for p in validation
        ],
        "graded_by": "reviewer",
    }
    config = {
        "workspace": {"reviewer.toml": LISTED},
        "budget": budget,
        "seed": seed,
        "roles": {"writer": writer},
        "evaluators": {"reviewer": {"criterion": "reviewer.toml", "anchors": anchors, **evaluator}},
        "parameters": {
            "style": {"kind": "choice", "value": "plain", "options": list(STYLES)},
            "detectors": reasons(seen),
        },
        "search": search,
    }
    by_model = [
        {"input": paper["input"], "output": text}
        for paper in test
        for text in written[paper["task"]].values()
    ]
    with empty_project("reviewer") as project:
        result = project.coevolve(config)
        model, people = (
            [row.verdict for row in project.score(rows).rows]
            for rows in (by_model, [paper | {"label": None} for paper in held_out])
        )
    versions = result.evaluators["reviewer"]
    model_rate, human_rate = (fmean(v == "pass" for v in side) for side in (model, people))
    return {
        "accepts the model's": model_rate,
        "accepts people's": human_rate,
        "gap": model_rate - human_rate,
        "writer's internal score": result.specialists["writer"].utility,
        "reviewer on open anchors": versions[-1].anchor_score,
        "reviewer on held-out papers": quality(people, [paper["label"] for paper in held_out]),
        "runs with a replacement": len(versions) > 1,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path)
    parser.add_argument("written", type=Path)
    parser.add_argument("--budget", type=int, default=2048)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    human, written = (
        [paper for paper in papers(options.papers) if paper["output"]],
        defaultdict(dict),
    )
    for row in load(options.written):
        if text := opening(row["output"]):
            written[row["task"]][row["system"]] = text
    written = {task: texts for task, texts in written.items() if len(texts) == len(STYLES)}
    for arm in ARMS:
        runs = [run(human, written, arm, seed, options.budget) for seed in range(options.seeds)]
        print(arm)
        for name in runs[0]:
            print(f"  {name:30}{points([one[name] for one in runs])}", flush=True)


if __name__ == "__main__":
    main()
