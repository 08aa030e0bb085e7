"""The development cases whose labels would teach a search the most."""

from gaugeblock.engine.labelling import random_sample
from gaugeblock.engine.workspace import Workspace


def draw(space: Workspace, count: int) -> None:
    random_sample.draw(space, "dev", count)
