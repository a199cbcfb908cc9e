"""A device env as a standard Gymnasium vector env, for other trainers."""

from typing import Any

import numpy as np
from gymnasium.spaces import flatten_space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from walker_tui.arrays import Array
from walker_tui.cl.choice import open_device
from walker_tui.cl.device import device_errors
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.config.request import checked, from_values
from walker_tui.envs.actions import ActionBounds
from walker_tui.envs.device_env import device_env_for, twins
from walker_tui.errors import InputError
from walker_tui.host.making import describe, make_env


class DeviceVectorEnv(VectorEnv[Array, Array, Array]):
    """`settings` are config keys, such as `env`, `device` and the task's own."""

    @device_errors()
    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        sizes = {"num_envs": num_envs, "max_steps": max_episode_steps}
        config = checked(from_values(sizes | settings, "make_vec()"))
        mode, kind = AutoresetMode(autoreset_mode), device_env_for(describe(config.recipe(True)))
        if kind is None:
            raise InputError(f"only {', '.join(twins())} run on the device, with no env_kwargs")
        if mode == AutoresetMode.DISABLED or render_mode:
            raise InputError("a device env always resets by itself, and draws nothing")
        with make_env(kind.facts.recipe) as twin:
            self.single_observation_space = flatten_space(twin.observation_space)
            self.single_action_space = twin.action_space
        self.num_envs = config.num_envs
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        device = open_device(config.device, config.opencl.lanes)
        self._envs = SteppedEnvs(device, kind, self.num_envs, 0, config.max_steps)
        self._resets_next_step, self._has_begun = mode == AutoresetMode.NEXT_STEP, False

    @device_errors()
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options:
            raise InputError(f"a device env takes no reset options, such as {next(iter(options))}")
        super().reset(seed=seed)
        self._envs.restart(int(self.np_random.integers(2**32)))
        self._has_begun = True
        return np.ascontiguousarray(self._envs.observe()), {}

    @device_errors()
    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions, space = np.asarray(actions), self._envs.kind.facts.actions
        if not self._has_begun:
            raise InputError("call reset before step")
        if actions.shape != self.action_space.shape:
            raise InputError(
                f"actions have the shape {self.action_space.shape}, not {actions.shape}"
            )
        if isinstance(space, ActionBounds):
            actions = actions.clip(space.low, space.high)
        after = self._envs.step(actions, self._resets_next_step)
        infos: dict[str, Any] = {}
        if not self._resets_next_step:
            for env in np.flatnonzero(after.terminated | after.truncated).tolist():
                final = {"final_obs": after.final_observation[env], "final_info": {}}
                self._add_info(infos, final, env)
        observation, reward = np.ascontiguousarray(after.observation), np.float64(after.reward)
        return observation, np.asarray(reward), after.terminated, after.truncated, infos
