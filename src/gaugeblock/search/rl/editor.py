"""A model as the level editor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from gaugeblock.core.asking import Ask, Request
from gaugeblock.judges.objects import objects_in
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.search.rl.levels import Level, Played

_PROMPT = """\
You are editing a training level for a learning agent. {notice}

{material}

The agent {fared} this level. Make a small change, so that it is {way} and can still be solved. \
Reply with the new level alone, as a JSON object with the same keys."""


@dataclass
class ModelEditor:
    model: str
    ask: Ask
    task: str

    def __call__(
        self, parents: Sequence[Played], chance: np.random.Generator
    ) -> Iterator[Level | str]:
        requests = [self._request(parent, int(chance.integers(2**30))) for parent in parents]
        for parent, reply in zip(parents, self.ask(requests, "Editing levels"), strict=True):
            old = msgspec.json.decode(parent.level)
            # Other keys would be other arguments to the environment, such as a file to load.
            found = [f.members for f in objects_in(reply.text) if _form(f.members) == _form(old)]
            yield dict(found[-1]) if found else "the reply held no level like its parent"

    def _request(self, parent: Played, sample: int) -> Request:
        fared, way = ("solved", "harder") if parent.is_solved else ("failed", "easier")
        material = fence({"environment": self.task, "level": parent.level})
        prompt = _PROMPT.format(notice=FENCE_NOTICE, material=material, fared=fared, way=way)
        return Request(self.model, prompt, 256 + 2 * len(parent.level), 1.0, sample=sample)


def _form(level: dict[str, Any]) -> dict[str, type]:
    return {key: float if type(value) is int else type(value) for key, value in level.items()}
