"""The size of a report on two files of made-up recorded verdicts, and the time that it takes.

python benchmarks/report_size.py [ROWS]
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

import gaugeblock as gb


def write(path: Path, count: int) -> Path:
    chance = random.Random(path.name)
    with path.open("w") as file:
        for task in range(count):
            is_good = chance.random() < 0.7
            row = {
                "input": f"Question {task}?",
                "output": f"The answer of {path.stem} to {task}.",
                "slice": f"topic {task % 50}",
                "label": is_good if task % 100 < 2 else None,
                "judge.old": is_good or chance.random() < 0.3,
                "judge.new": is_good == (chance.random() < 0.95),
            }
            file.write(json.dumps(row) + "\n")
    return path


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        files = [write(Path(folder, f"{age}.jsonl"), rows // 2) for age in ("old", "new")]
        output, start = Path(folder, "report.html"), time.process_time()
        project = gb.open(Path(folder, "project"))
        project.report(*files, criteria=["column:old", "column:new"], output=output)
        seconds = time.process_time() - start
        print(f"{rows:,} rows: {output.stat().st_size / 1000:.0f} KB, {seconds:.0f} CPU-s")
