"""One Gymnasium env as a policy sees it: flat observations, and the actions that are legal."""

from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.errors import EnvError
from walker_tui.host.making import Env

MASK_KEY, MASK_METHOD = "action_mask", "action_masks"


class FlatEnv:
    def __init__(self, env: Env) -> None:
        self.env = env
        self._space, actions = env.observation_space, env.action_space
        self._is_flat = isinstance(self._space, spaces.Box) and len(self._space.shape) == 1
        self._choices = int(actions.n) if isinstance(actions, spaces.Discrete) else 0
        has_method = self._choices and env.has_wrapper_attr(MASK_METHOD)
        self._ask_mask = env.get_wrapper_attr(MASK_METHOD) if has_method else None
        self.info: dict[str, Any] = {}

    def reset(self, seed: int) -> Array:
        observation, self.info = self.env.reset(seed=seed)
        return self._flat(observation)

    def step(self, action: Any) -> tuple[Array, float, bool, bool]:
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        return self._flat(observation), float(reward), bool(terminated), bool(truncated)

    def _flat(self, observation: Any) -> Array:
        # A copy, because some envs go on changing the array that they returned.
        flat = observation if self._is_flat else spaces.flatten(self._space, observation)
        return np.array(flat, np.float32)

    def legal(self, has_ended: bool = False) -> Array | None:
        """None if every move is."""
        if not self._choices:
            return None
        mask = self._ask_mask() if self._ask_mask else self.info.get(MASK_KEY)
        if mask is None:
            return None
        legal = np.array(mask, bool).ravel()
        if len(legal) != self._choices:
            raise EnvError(f"the env has {self._choices} actions, but a mask of {len(legal)}")
        if not legal.any():
            if has_ended:
                return None
            raise EnvError("the env's mask leaves no legal action, but its episode goes on")
        return legal

    def close(self) -> None:
        self.env.close()
