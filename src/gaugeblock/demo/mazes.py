"""Grid mazes with Gymnasium's interface, their generator and editor, and levels to test on.

A level is rows of `#` for a wall, `.` for floor, `S` for the start and `G` for the goal.
"""

from collections.abc import Callable, Iterable
from itertools import product
from random import Random
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from gaugeblock.search.rl.levels import Level

Cell: TypeAlias = tuple[int, ...]

SIDE, MOST_STEPS = 13, 250
_SIGHT = 2
_WIDE = SIDE + 2 * _SIGHT
_AREA = _WIDE**2
_MOVES = (-_WIDE, 1, _WIDE, -1)
_ROWS, _COLUMNS = np.divmod(np.arange(_AREA), _WIDE)
_AROUND = [one for one in product(range(-_SIGHT, _SIGHT + 1), repeat=2) if any(one)]
# For each heading, where to look in the five planes of a maze: its walls, and four bearings.
_VIEWS = [
    np.array(
        [ahead * _MOVES[to] + right * _MOVES[(to + 1) % 4] for ahead, right in _AROUND]
        + [(1 + to) * _AREA, (1 + (to + 1) % 4) * _AREA]
    )
    for to in range(4)
]
_CELLS: list[Cell] = list(product(range(SIDE), repeat=2))


class Maze:
    """The walker sees the 5 by 5 cells around it and the goal's bearing, both as it faces.

    It steps ahead, right, back or left, and then faces that way. Only the goal is rewarded.
    """

    observation_space = SimpleNamespace(shape=_VIEWS[0].shape)
    action_space = SimpleNamespace(n=4)

    def __init__(self, rows: list[str]) -> None:
        self._cells = _walled(rows)
        self._goal = self._cells.index("G")
        down, right = _ROWS[self._goal] - _ROWS, _COLUMNS[self._goal] - _COLUMNS
        walls = np.frombuffer(self._cells.encode(), np.uint8) == ord("#")
        bearings = np.tanh(np.concatenate([-down, right, down, -right]) / 2)
        self._planes = np.concatenate([2.0 * walls - 1, bearings], dtype=np.float32)

    def reset(self, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        self._at, self._heading, self._steps = self._cells.index("S"), (seed or 0) % 4, 0
        return self._planes[self._at + _VIEWS[self._heading]], {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        heading = (self._heading + action) % 4
        if self._cells[self._at + _MOVES[heading]] != "#":
            self._at, self._heading = self._at + _MOVES[heading], heading
        self._steps += 1
        seen, is_there = self._planes[self._at + _VIEWS[self._heading]], self._at == self._goal
        return seen, float(is_there), is_there, self._steps >= MOST_STEPS, {}

    def close(self) -> None:
        pass


def _walled(rows: list[str]) -> str:
    edge = ["#" * _WIDE] * _SIGHT
    return "".join([*edge, *(row.center(_WIDE, "#") for row in rows), *edge])


def distance(level: Level) -> int | None:
    """The length of the shortest path, if there is one."""
    cells = _walled(level["rows"])
    reached = {cells.index("S"): 0}
    for at in (queue := list(reached)):
        for beside in (at + move for move in _MOVES):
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
    return {"rows": ["".join(cells[at : at + SIDE]) for at in range(0, SIDE**2, SIDE)]}


def _perfect(chance: Random) -> set[Cell]:
    """One path between any two cells."""
    floor, path = {_CELLS[0]}, [_CELLS[0]]
    while path:
        row, column = path[-1]
        near = [(row - 2, column), (row + 2, column), (row, column - 2), (row, column + 2)]
        if unseen := [cell for cell in near if cell in _CELLS and cell not in floor]:
            path.append(cell := chance.choice(unseen))
            floor |= {cell, ((row + cell[0]) // 2, (column + cell[1]) // 2)}
        else:
            path.pop()
    return set(_CELLS) - floor


def _rooms(lines: tuple[int, ...], chance: Random) -> set[Cell]:
    spans = [range(a + 1, b) for a, b in zip((-1, *lines), (*lines, SIDE), strict=True)]
    doors = {
        (line, chance.choice(span))[::way] for line, span, way in product(lines, spans, (1, -1))
    }
    return {cell for cell in _CELLS if set(cell) & set(lines) and cell not in doors}


def _labyrinth(chance: Random) -> set[Cell]:
    """Rings, with one door each."""
    walls: set[Cell] = set()
    for radius in (1, 3, 5):
        ring = [(r, c) for r, c in _CELLS if max(abs(r - 6), abs(c - 6)) == radius]
        walls |= set(ring) - {chance.choice([(r, c) for r, c in ring if (r + c) % 2])}
    return walls


def _corridors(chance: Random) -> set[Cell]:
    """Dead ends on both sides of one passage."""
    passage = chance.randrange(3, SIDE - 3)
    return {(row, column) for row, column in _CELLS if column % 2 and row != passage}


def _crossings(chance: Random) -> set[Cell]:
    gaps = {row: chance.randrange(SIDE) for row in (2, 5, 8, 11)}
    return {(row, column) for row, column in _CELLS if gaps.get(row, column) != column}


FAMILIES: dict[str, Callable[[Random], set[Cell]]] = {
    "four rooms": lambda chance: _rooms((6,), chance),
    "sixteen rooms": lambda chance: _rooms((3, 6, 9), chance),
    "crossings": _crossings,
    "corridors": _corridors,
    "labyrinth": _labyrinth,
    "perfect maze": _perfect,
}


def designed(seeds: Iterable[int]) -> list[Level]:
    """For each seed, a level of each family, with the goal at least a side's length away."""
    levels = []
    for seed, (family, build) in product(seeds, FAMILIES.items()):
        chance = Random(f"{family} {seed}")
        marks = dict.fromkeys(build(chance), "#")
        while True:
            start, goal = chance.sample([cell for cell in _CELLS if cell not in marks], 2)
            level = _level([(marks | {start: "S", goal: "G"}).get(cell, ".") for cell in _CELLS])
            if (distance(level) or 0) >= SIDE:
                break
        levels.append(level)
    return levels


HELD_OUT, VALIDATION = range(20), range(100, 120)
"""Seeds of the levels that are reported on, and of those that settings are chosen on."""
