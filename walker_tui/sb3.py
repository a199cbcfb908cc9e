"""Lets Stable-Baselines3, which has a vector API of its own, train on a Gymnasium vector env."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from walker_tui.arrays import Array
from walker_tui.errors import InputError


class VecEnvAdapter(VecEnv):
    """`envs` may have any autoreset mode. They are one object, whose attributes they share."""

    def __init__(self, envs: VectorEnv[Array, Array, Array]) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise InputError("these envs cannot each have reset options of their own")
        seeds: Any = self._seeds
        observation, _ = self.envs.reset(seed=seeds, options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, reward, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        infos = [{"TimeLimit.truncated": cut} for cut in (truncated & ~terminated).tolist()]
        if ended.any():
            if self.envs.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
                final = info["final_obs"]
            else:  # Stable-Baselines3 expects the next episode's first observation at once
                final = observation.copy()
                observation, _ = self.envs.reset(options={"reset_mask": ended})
            for env in np.flatnonzero(ended):
                infos[env]["terminal_observation"] = final[env]
        return observation, reward.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(f"these envs are not separate objects, so {attr_name} cannot be set")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        raise InputError(f"these envs are not separate objects, so {method_name} cannot be called")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
