"""False alarms and power of the findings on a run's dynamics, in made-up worlds.

python benchmarks/dynamics.py [RUNS]
"""

import runpy
import sys
from pathlib import Path

WORLDS = runpy.run_path(str(Path(__file__).parents[1] / "tests/astray_worlds.py"))
NULLS = ("noisy_twins", "half_undone", "steady_progress", "no_gain", "equal_gains", "strangers")
PLANTED = ("swing", "gamed", "kin")
TASKS = (30, 100, 300)

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{'alarms, by tasks':<20}" + "".join(f"{tasks:>8}" for tasks in TASKS))
    for name in (*NULLS, *PLANTED):
        rates = (WORLDS["alarms"](WORLDS[name], tasks, runs) for tasks in TASKS)
        print(f"{name:<20}" + "".join(f"{rate:>8.1%}" for rate in rates), flush=True)
