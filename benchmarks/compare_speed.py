"""`compare` on recorded verdicts, beside the time that it takes only to read the files.

    python benchmarks/compare_speed.py [--rows 1000000] [--shape NAME ...]

Each timing is the least CPU time of its repeats, each in a new process. The command's includes
starting Python. The files are made up, and the script fails if a cell is not what was put in.
"""

import argparse
import json
import random
import sys
import tempfile
from operator import itemgetter
from pathlib import Path

import spending

# The number of files, of systems, and the judges in the old file and in the new.
SHAPES = {
    "two-files": (2, 2, ["old", "new"], ["old", "new"]),
    "two-logs": (2, 2, ["old"], ["new"]),
    "grades": (2, 2, ["old", "new"], ["old", "new"]),
    "ten-systems": (1, 10, ["old", "new"], ["old", "new"]),
}
CRITERIA = ["column:old", "column:new"]
TIMED = """
import json, sys, time
import gaugeblock as gb, gaugeblock.engine.compare.report
from gaugeblock.tables import read_table
files, start = sys.argv[1:], time.process_time()
kept = {}
print(time.process_time() - start)
"""
STATEMENTS = {
    "json.loads": "[[json.loads(line) for line in open(file)] for file in files]",
    "read_table": "[read_table(file) for file in files]",
    "API": f"gb.open('none').compare(*files, criteria={CRITERIA})",
}


def make(folder, shape, rows):
    """The files, and the old system's score under the old judge."""
    count, systems, *judges = SHAPES[shape]
    chance, tasks, total = random.Random(0), rows // systems, 0
    files = [folder / f"{shape}-{number}.jsonl" for number in range(count)]
    for system in range(systems):
        with files[system % count].open("a") as file:
            for task in range(tasks):
                quality = chance.random()
                grades = {"old": quality, "new": quality * chance.uniform(0.8, 1)}
                if shape != "grades":
                    grades = {name: grade > 0.3 for name, grade in grades.items()}
                total += grades["old"] * (system == 0)
                row = {
                    "id": f"{task}/{system}",
                    "task": f"task-{task}",
                    "system": f"v{system}",
                    "input": f"What happened to my order, number {task}, which I placed last week?",
                    "output": f"It left the depot {chance.randrange(20)} hours ago. " * 4,
                }
                row |= {f"judge.{name}": grades[name] for name in judges[system > 0]}
                file.write(json.dumps(row) + "\n")
    return files, total / tasks


def run(folder, *arguments):
    """What Python printed, and its CPU seconds."""
    printed, cost = spending.run([sys.executable, *arguments], cwd=folder)
    return printed, cost.cpu


def measure(folder, shape, rows, repeats):
    files, expected = make(folder, shape, rows)
    seconds = {
        name: min(float(run(folder, "-c", TIMED.format(code), *files)[0]) for _ in range(repeats))
        for name, code in STATEMENTS.items()
    }
    command = ["-m", "gaugeblock", "compare", *files, "--json", "--criteria", *CRITERIA]
    printed, seconds["command"] = min(
        (run(folder, *command) for _ in range(repeats)), key=itemgetter(1)
    )
    board = json.loads(printed)["leaderboards"]["old"]
    [found] = [entry["score"]["estimate"] for entry in board if entry["system"] == "v0"]
    assert abs(found - expected) < 1e-9, (found, expected)
    for file in files:
        file.unlink()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print(
        "| Shape | json.loads | read_table | API | Command | API, command ÷ read_table | ÷ json |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for shape in options.shape:
            seconds = measure(Path(folder), shape, options.rows, options.repeats)
            ratios = [
                ", ".join(f"{seconds[way] / seconds[base]:.2f}" for way in ("API", "command"))
                for base in ("read_table", "json.loads")
            ]
            cells = [shape, *(f"{value:.2f} s" for value in seconds.values()), *ratios]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
