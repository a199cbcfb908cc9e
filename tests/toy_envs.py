"""Small envs with awkward spaces and habits. Tests name them as `toy_envs:NAME-v0`."""

import fcntl
import os
import random
import warnings
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

CHOICES = 4096
NESTED = spaces.Dict(
    grid=spaces.Box(0, 255, (2, 3), np.uint8),
    hand=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)]),
    dice=spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[0, 1], [5, 0]]),
)


class Masked(gymnasium.Env):
    """Few of its many moves are legal, and the high ones pay."""

    observation_space = spaces.Box(-np.inf, np.inf, (64,))
    action_space = spaces.Discrete(CHOICES, start=10)

    def _deal(self):
        self.legal = np.zeros(CHOICES, bool)
        self.legal[self.np_random.integers(2, size=8) * (CHOICES - 8) + np.arange(8)] = True
        return self.np_random.standard_normal(64, np.float32), self._info()

    def _info(self):
        return {"action_mask": self.legal.astype(np.int8)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._deal()

    def step(self, action):
        assert self.legal[action - 10], f"{action} is illegal"
        observation, info = self._deal()
        return observation, float(action > CHOICES / 2), False, False, info


class MaskedByMethod(Masked):
    def _info(self):
        return {}

    def action_masks(self):
        return self.legal


class Spaces(gymnasium.Env):
    """It has any spaces, and accepts only actions that lie in its own."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        np.random.RandomState(seed)  # as older envs do, which needs a 32-bit seed
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), 1, False, False, {}


class Panel(gymnasium.Env):
    """Each part of the action earns 1 for following the sign that is shown. One dial is masked."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Dict(
        dials=spaces.MultiDiscrete([3, 2], start=[1, -1]),
        hand=spaces.Tuple([spaces.Box(0, 10, (1,)), spaces.Discrete(2)]),
        switches=spaces.MultiBinary(2),
    )

    def __init__(self, prize=1):
        self.prize = prize

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.up = int(self.np_random.integers(2))
        return np.float32([2 * self.up - 1]), {}

    def action_masks(self):
        both = np.ones(2, np.int8)
        return {"dials": (np.int8([1, 1, 0]), both), "hand": (None, both), "switches": np.ones(4)}

    def step(self, action):
        assert self.action_space.contains(action) and action["dials"][0] != 3, action
        (lever,), button = action["hand"]
        parts = [*(action["dials"] - [1, -1]), lever > 5, button, *action["switches"]]
        right = sum(int(part == self.up) for part in parts)
        info = {"is_success": right == len(parts), "note": "text", "by, =part": {"button": button}}
        return np.float32([0]), self.prize * right, True, False, info


class Fragile(gymnasium.Env):
    observation_space = spaces.Discrete(2)
    action_space = spaces.Discrete(2)

    def __init__(self, fault=None):
        self._fault, self._steps = fault, 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self._steps += 1
        fault = self._fault if self._steps > 40 else None
        if fault == "raise":
            raise ZeroDivisionError("the gearbox broke")
        if fault == "exit":
            os.write(2, b"last words\n")
            os._exit(7)
        masks = {"no move": [0, 0], "short mask": [1]}
        return 1, 0.0, False, False, {"action_mask": masks.get(fault)}


class Spot(gymnasium.Env):
    """A noisy picture with a bright spot. The right action names its quarter."""

    observation_space = spaces.Box(0, 255, (10, 12, 3), np.uint8)
    action_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        picture = self.np_random.integers(40, size=(10, 12, 3), dtype=np.uint8)
        row, column = self.np_random.integers([5, 6])
        self.answer = int(self.np_random.integers(4))
        picture[row + 5 * (self.answer // 2), column + 6 * (self.answer % 2)] = 255
        return picture, {}

    def step(self, action):
        return np.zeros((10, 12, 3), np.uint8), float(action == self.answer), True, False, {}


class Steady(Fragile):
    def step(self, action):
        return 0, 1.0, False, False, {}


class Lever(Fragile):
    def step(self, action):
        return 0, float(action), False, False, {}


class Counting(Fragile):
    """After 20 steps, it pays the number of episodes that it has begun."""

    episodes = 0.0

    def reset(self, *, seed=None, options=None):
        self.episodes, self._steps = self.episodes + 1, 0
        return 0, {}

    def step(self, action):
        self._steps += 1
        has_ended = self._steps == 20
        return 0, self.episodes if has_ended else 0, has_ended, False, {}


class Exclusive(Steady):
    """Like a robot, it takes one client at a time."""

    def __init__(self):
        self._claim = Path("claim").open("w")  # noqa: SIM115
        fcntl.lockf(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def close(self):
        self._claim.close()


class GloballyRandom(Fragile):
    def __init__(self):
        self._offset = np.random.random()

    def step(self, action):
        return self.observation_space.sample(), self._offset + random.random(), False, False, {}


class Talking(Steady):
    def __init__(self):
        print("made")

    def step(self, action):
        print("stepped")
        os.write(1, b"from C\n")
        warnings.warn("drifting", stacklevel=1)
        return super().step(action)


class MaskedInObservation(gymnasium.Env):
    """Each of its four items may be taken once."""

    observation_space = spaces.Dict(
        action_mask=spaces.MultiBinary(4), a_count=spaces.Discrete(5), other=spaces.Discrete(2)
    )
    action_space = spaces.Discrete(4)

    def _seen(self):
        return {"action_mask": self._free.copy(), "a_count": self._free.sum(), "other": 0}

    def reset(self, *, seed=None, options=None):
        self._free = np.ones(4, np.int8)
        return self._seen(), {}

    def step(self, action):
        assert self._free[action], f"{action} is illegal"
        self._free[action] = 0
        return self._seen(), 1.0, not self._free.any(), False, {}


class Long(Fragile):
    def reset(self, *, seed=None, options=None):
        self._steps = 0
        return 0, {}

    def step(self, action):
        self._steps += 1
        return 0, 1.0, self._steps == 12_000, False, {}


gymnasium.register("Long-v0", Long)
gymnasium.register("Counting-v0", Counting, max_episode_steps=20)
HABITS = (Exclusive, GloballyRandom, Talking, MaskedInObservation)
for kind in (Masked, MaskedByMethod, Fragile, Spot, Steady, Lever, *HABITS):
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=10)
gymnasium.register("Endless-v0", Fragile)


class Cue(gymnasium.Env):
    """One of two lights is shown once. Twelve steps later, the right action names it."""

    observation_space = spaces.Box(0, 1, (3,))
    action_space = spaces.Discrete(2)

    def __init__(self, delay=12):
        self._delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.answer, self._steps = int(self.np_random.integers(2)), 0
        return np.array([1 - self.answer, self.answer, 0], np.float32), {}

    def step(self, action):
        is_over = self._steps == self._delay
        self._steps += 1
        seen = np.array([0, 0, self._steps == self._delay], np.float32)
        return seen, float(is_over and action == self.answer), is_over, False, {}


gymnasium.register("Cue-v0", Cue, max_episode_steps=100)
