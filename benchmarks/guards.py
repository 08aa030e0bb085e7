"""Double Ratchet's ablation: the same search with the anchor guards on and off.

    python benchmarks/guards.py FILE.jsonl ...

Without the guards the metric fails open, so there an output passes unless a drawback is found.
"""

import argparse
from pathlib import Path

import numpy as np
from direct import development
from protocol import load, quality, split

from gaugeblock.methods import DoubleRatchet
from gaugeblock.search.development import Brief
from gaugeblock.search.objective import Weighting
from gaugeblock.search.ratchet import Settings


def trial(training, held_out, guards, seed):
    method = DoubleRatchet(Settings(weighting=Weighting(guards=guards)))
    verdicts = method(training, Brief(seed)).rule.verdicts(held_out.batch.bench)
    if not guards:
        verdicts = [verdict or "pass" for verdict in verdicts]
    return verdicts.count("pass") / len(verdicts), quality(verdicts, held_out.labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cache", type=Path, help="keep sandbox runs here between invocations")
    options = parser.parse_args()
    for path in options.files:
        rows, results = load(path), []
        for seed in range(options.seeds):
            parts = [development(part, options.cache) for part in split(rows, options.labels, seed)]
            results.append([trial(*parts, guards, seed) for guards in (True, False)])
        for guards, (passed, accuracy) in zip(("on", "off"), np.mean(results, axis=0), strict=True):
            print(
                f"{path.stem:18} guards {guards:3}: passes {passed:.3f}, "
                f"balanced accuracy {accuracy:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
