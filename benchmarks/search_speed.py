"""Expression search against a row-by-row Python evaluation of the same candidates.

    python benchmarks/search_speed.py FILE.jsonl ...

Both start from the detectors' finished readings and must agree on every candidate. The search is
one whole round of selection, charged for breeding and ranking too. The loop only scores the
distinct candidates that the search met.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from direct import development
from protocol import load, split

from gaugeblock.rules import AllOf, AnyOf, AtLeast, Detector, Not, Vote
from gaugeblock.search.development import Brief
from gaugeblock.search.ratchet import Ratchet, Settings
from gaugeblock.stats.logistic import sigmoid


def on_row(node, row):
    """True for a drawback, False for clean, None for an abstention."""
    kind = type(node)
    if kind is Detector:
        return row[node.key]
    if kind is Not:
        return None if (inner := on_row(node.of, row)) is None else not inner
    found = [on_row(child, row) for child in node.of]
    if True not in found:
        return False if False in found else None
    if kind is Vote:
        against = sum(w for w, one in zip(node.weights, found, strict=True) if one)
        cast = sum(w for w, one in zip(node.weights, found, strict=True) if one is not None)
        return against * sum(node.weights) >= node.threshold * cast
    if kind is AtLeast:
        return found.count(True) >= node.k
    return kind is AnyOf or (kind is AllOf and False not in found)


def row_by_row(expression, rows):
    with_labels = with_consensus = 0.0
    for row, condemned, if_drawback, if_clean in rows:
        if (verdict := condemned or on_row(expression, row)) is not None:
            labels, consensus = if_drawback if verdict else if_clean
            with_labels, with_consensus = with_labels + labels, with_consensus + consensus
    return with_labels, with_consensus


def plain_rows(anchor, detectors, consensus):
    found = {detector.key: detector.findings(anchor.bench) for detector in detectors}
    doubt = sigmoid(consensus)
    earn = [
        [(share / share.sum() / 2).tolist() for share in pair]
        for pair in [(anchor.bad, doubt), (anchor.good, 1 - doubt)]
    ]
    return [
        (
            {
                key: True if f.drawback[at] else False if f.clean[at] else None
                for key, f in found.items()
            },
            any(root.findings(anchor.bench).drawback[at] for root in anchor.root),
            *[(labels[at], agreed[at]) for labels, agreed in earn],
        )
        for at in range(len(anchor.bench))
    ]


def recording(assess, candidates):
    def record(expression):
        candidates.append(expression)
        return assess(expression)

    return record


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="with pass/fail labels")
    parser.add_argument("--outputs", type=int, default=1500, help="evolve's own sample size")
    parser.add_argument("--cache", type=Path, help="keep sandbox runs here between invocations")
    options = parser.parse_args()
    for path in options.files:
        training = sorted(split(load(path), 30, 0)[0], key=lambda row: row["label"] is None)
        ratchet = Ratchet(
            development(training[: options.outputs], options.cache), Brief(), Settings()
        )
        detectors, consensus = (
            [detector for detector, _ in ratchet.pool.ranked()],
            ratchet.pool.consensus().logits,
        )
        assess, candidates = ratchet.objective.assess, []
        ratchet.objective.assess = recording(assess, candidates)
        started = time.perf_counter()
        ratchet.select()
        search = time.perf_counter() - started

        rows = plain_rows(ratchet.anchor, detectors, consensus)
        started = time.perf_counter()
        expected = [row_by_row(candidate, rows) for candidate in candidates]
        loop = time.perf_counter() - started

        found = map(assess, candidates)
        np.testing.assert_allclose(
            [(f.labels.earned, f.consensus.earned) for f in found], expected, atol=1e-5
        )
        print(
            f"{path.stem:18} {len(rows):5} outputs: "
            f"search {len(candidates) / search:7,.0f} candidates/s, "
            f"row by row {len(candidates) / loop:5,.0f}/s, ratio {loop / search:.0f}"
        )


if __name__ == "__main__":
    main()
