"""Grid mazes with Gymnasium's interface, their generator and editor, and levels to test on.

A level is rows of `#` for a wall, `.` for floor, `S` for the start and `G` for the goal.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import product
from math import isqrt
from random import Random
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from gaugeblock.search.rl.levels import Level

Cell: TypeAlias = tuple[int, ...]

SIDE = 13
_SIGHT = 2
_AROUND = list(product(range(-_SIGHT, _SIGHT + 1), repeat=2))


class Maze:
    """The walker sees the 5 by 5 cells around it and the goal's bearing, both as it faces.

    It steps ahead, right, back or left, and then faces that way. Only the goal is rewarded.
    For a memory, it sees how often it has stood where it is, and on the four cells beside.
    """

    observation_space = SimpleNamespace(shape=(len(_AROUND) + 7,))
    action_space = SimpleNamespace(n=4)

    def __init__(self, rows: list[str]) -> None:
        self._cells, self._moves = _walled(rows)
        self._goal, self._most_steps = self._cells.index("G"), 3 * len(rows) ** 2 // 2
        self._views = _views(self._moves)
        row, column = np.divmod(np.arange(len(self._cells)), self._moves[2])
        down, right = row[self._goal] - row, column[self._goal] - column
        walls = np.frombuffer(self._cells.encode(), np.uint8) == ord("#")
        bearings = np.tanh(np.concatenate([-down, right, down, -right]) / 2)
        self._planes = np.concatenate([2.0 * walls - 1, bearings, 0 * row], dtype=np.float32)
        self._trail = self._planes[-len(walls) :]

    def reset(self, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        self._at, self._heading, self._steps = self._cells.index("S"), (seed or 0) % 4, 0
        self._trail[:] = 0
        return self._planes[self._at + self._views[self._heading]], {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        heading = (self._heading + action) % 4
        self._trail[self._at] = 1 + 0.75 * self._trail.item(self._at)
        if self._cells[self._at + self._moves[heading]] != "#":
            self._at, self._heading = self._at + self._moves[heading], heading
        self._steps += 1
        seen, is_there = self._planes[self._at + self._views[self._heading]], self._at == self._goal
        return seen, float(is_there), is_there, self._steps >= self._most_steps, {}

    def close(self) -> None:
        pass


def _walled(rows: list[str]) -> tuple[str, tuple[int, ...]]:
    """The cells in one line, and how far along it lie those above, right, below and left."""
    wide = len(rows) + 2 * _SIGHT
    edge = ["#" * wide] * _SIGHT
    return "".join([*edge, *(row.center(wide, "#") for row in rows), *edge]), (-wide, 1, wide, -1)


@cache
def _views(moves: tuple[int, ...]) -> list[Any]:
    """For each heading, where to look in a maze's six planes: walls, four bearings, the trail."""
    area = moves[2] ** 2
    return [
        np.array(
            [ahead * moves[to] + right * moves[(to + 1) % 4] for ahead, right in _AROUND]
            + [(1 + to) * area, (1 + (to + 1) % 4) * area]
            + [5 * area + move for move in (0, *moves[to:], *moves[:to])]
        )
        for to in range(4)
    ]


def distance(level: Level) -> int | None:
    """The length of the shortest path, if there is one."""
    cells, moves = _walled(level["rows"])
    reached = {cells.index("S"): 0}
    for at in (queue := list(reached)):
        for beside in (at + move for move in moves):
            if cells[beside] != "#" and beside not in reached:
                reached[beside] = reached[at] + 1
                queue.append(beside)
    return reached.get(cells.index("G"))


def scattered(chance: np.random.Generator, fewest: int = 0, most: int = 60) -> Level:
    walls = int(chance.integers(fewest, most + 1))
    return _level(chance.permutation(list(("SG" + "#" * walls).ljust(SIDE**2, "."))).tolist())


def edit(level: Level, chance: np.random.Generator, changes: int = 5) -> Level:
    """Each change turns floor into wall or wall into floor or, one time in ten, moves an end."""
    cells = list("".join(level["rows"]))
    for at in chance.integers(SIDE**2, size=changes).tolist():
        if cells[at] in "SG":
            continue
        if (luck := chance.random()) < 0.1:
            end = cells.index("S" if luck < 0.05 else "G")
            cells[at], cells[end] = cells[end], "."
        else:
            cells[at] = "." if cells[at] == "#" else "#"
    return _level(cells)


def _level(cells: list[str]) -> Level:
    side = isqrt(len(cells))
    return {"rows": ["".join(cells[at : at + side]) for at in range(0, side**2, side)]}


def _cells(side: int) -> list[Cell]:
    return list(product(range(side), repeat=2))


def _perfect(side: int, chance: Random) -> set[Cell]:
    """One path between any two cells."""
    walls, path = set(_cells(side)[1:]), _cells(side)[:1]
    while path:
        row, column = path[-1]
        near = [(row - 2, column), (row + 2, column), (row, column - 2), (row, column + 2)]
        if unseen := [cell for cell in near if cell in walls]:
            path.append(cell := chance.choice(unseen))
            walls -= {cell, ((row + cell[0]) // 2, (column + cell[1]) // 2)}
        else:
            path.pop()
    return walls


def _rooms(across: int, side: int, chance: Random) -> set[Cell]:
    lines = [side * at // across for at in range(1, across)]
    spans = [range(a + 1, b) for a, b in zip((-1, *lines), (*lines, side), strict=True)]
    doors = {
        (line, chance.choice(span))[::way] for line, span, way in product(lines, spans, (1, -1))
    }
    return {cell for cell in _cells(side) if set(cell) & set(lines) and cell not in doors}


def _labyrinth(side: int, chance: Random) -> set[Cell]:
    """Rings, with one door each."""
    walls: set[Cell] = set()
    for radius in range(1, middle := side // 2, 2):
        ring = [(r, c) for r, c in _cells(side) if max(abs(r - middle), abs(c - middle)) == radius]
        walls |= set(ring) - {chance.choice([(r, c) for r, c in ring if (r + c) % 2])}
    return walls


def _corridors(side: int, chance: Random) -> set[Cell]:
    """Dead ends on both sides of one passage."""
    passage = chance.randrange(3, side - 3)
    return {(row, column) for row, column in _cells(side) if column % 2 and row != passage}


def _crossings(side: int, chance: Random) -> set[Cell]:
    gaps = {row: chance.randrange(side) for row in range(2, side - 1, 3)}
    return {(row, column) for row, column in _cells(side) if gaps.get(row, column) != column}


FAMILIES: dict[str, Callable[[int, Random], set[Cell]]] = {
    "four rooms": partial(_rooms, 2),
    "sixteen rooms": partial(_rooms, 4),
    "crossings": _crossings,
    "corridors": _corridors,
    "labyrinth": _labyrinth,
    "perfect maze": _perfect,
}


def designed(seeds: Iterable[int], side: int = SIDE) -> list[Level]:
    """For each seed, a level of each family, with the goal at least a side's length away."""
    levels = []
    for seed, (family, build) in product(seeds, FAMILIES.items()):
        chance = Random(f"{family} {seed}")
        marks = dict.fromkeys(build(side, chance), "#")
        while True:
            start, goal = chance.sample([cell for cell in _cells(side) if cell not in marks], 2)
            level = _level(
                [(marks | {start: "S", goal: "G"}).get(cell, ".") for cell in _cells(side)]
            )
            if (distance(level) or 0) >= side:
                break
        levels.append(level)
    return levels


HELD_OUT, VALIDATION = range(20), range(100, 120)
"""Seeds of the levels that are reported on, and of those that settings are chosen on."""
