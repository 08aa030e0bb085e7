"""A made-up environment whose own reward misleads, and rewards for it."""

import gymnasium
import numpy as np

SIGNATURE = "def reward(obs, action, next_obs, own, terminated, info):\n"
GOOD = SIGNATURE + '    return {"advance": next_obs[0] - obs[0], "time": -0.01}\n'
LOITER = SIGNATURE + '    return {"still_here": 1.0}\n'
BROKEN = SIGNATURE + '    speed = 1\n    return {"ratio": speed / (obs[0] - obs[0])}\n'


class Corridor(gymnasium.Env):
    """The door is four steps to the right, and each step that way is fined."""

    observation_space = gymnasium.spaces.Box(0, 4, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.at = max(0, self.at + 2 * action - 1)
        info = {"left": 4 - self.at, "note": "text"}
        return np.array([self.at], np.float32), -float(action), self.at == 4, False, info


def config(folder, *programs, **changes):
    files = [folder / f"candidate{at}.py" for at in range(len(programs))]
    for file, program in zip(files, programs, strict=True):
        file.write_text(program)
    search = {"rounds": 0, "seeds": 1, "fresh_seeds": 8} | changes.pop("search", {})
    return {
        "method": "eureka",
        "environment": Corridor,
        "fitness": "terminates",
        "steps": 200,
        "horizon": 8,
        "candidates": list(map(str, files)),
        "search": search,
    } | changes
