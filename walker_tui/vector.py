"""A device env as a standard Gymnasium vector env, for other trainers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, cast

import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.spaces import Box, flatten_space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from walker_tui.arrays import Array
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import device_errors
from walker_tui.cl.envs import SeededEnvs
from walker_tui.config.request import checked, from_values
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.envs.actions import ActionBounds, Actions, Choices
from walker_tui.envs.device_env import device_env_for, twins
from walker_tui.errors import InputError
from walker_tui.host.making import describe, make_env

Seeds = int | Sequence[int | None] | None


class NotReset(InputError, ResetNeeded):
    pass


class Closed(InputError, ClosedEnvironmentError):
    pass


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
            raise InputError(
                f"only {', '.join(twins())} are vector envs, with the arguments that they know"
            )
        if render_mode:
            raise InputError("a device env draws nothing: to watch a policy, play its twin")
        with make_env(kind.facts.recipe) as twin:
            flat = cast(Box, flatten_space(twin.observation_space))
            self.single_observation_space = Box(np.float32(flat.low), np.float32(flat.high))
            self.single_action_space = twin.action_space
        self.num_envs = config.num_envs
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        device = open_training_device(DeviceWish(config.device, config.opencl.lanes))
        self._envs: SeededEnvs | None = SeededEnvs(device, kind, self.num_envs, config.max_steps)
        self._mode = mode
        self._ended: Array | None = None  # the envs that wait for a reset; None before the first

    @device_errors()
    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        envs, seeds, chosen = self._open_envs(), self._seeds(seed), self._chosen(options or {})
        if self._ended is None and not chosen.all():
            raise NotReset("reset every env once before you use reset_mask")
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        if self._ended is None:
            drawn = self.np_random.integers(2**63, size=self.num_envs).tolist()
            seeds = [drawn[env] if own is None else own for env, own in enumerate(seeds)]
            self._ended = chosen
        self._ended = self._ended & ~chosen
        observation = envs.reset({env: seeds[env] for env in np.flatnonzero(chosen).tolist()})
        return np.ascontiguousarray(observation), {}

    @device_errors()
    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        envs, resets_now = self._open_envs(), self._mode == AutoresetMode.SAME_STEP
        if self._ended is None:
            raise NotReset("call reset before step")
        if self._mode == AutoresetMode.DISABLED and self._ended.any():
            raise NotReset(f"env {self._ended.argmax()} has ended: reset it, with reset_mask")
        after = envs.step(self._checked(actions, envs.kind.facts.actions), not resets_now)
        self._ended = after.terminated | after.truncated
        infos: dict[str, Any] = {}
        if resets_now:
            for env in np.flatnonzero(self._ended).tolist():
                final = {"final_obs": after.final_observation[env], "final_info": {}}
                self._add_info(infos, final, env)
        observation, reward = np.ascontiguousarray(after.observation), np.float64(after.reward)
        return observation, np.asarray(reward), after.terminated, after.truncated, infos

    def close_extras(self, **kwargs: Any) -> None:
        self._envs = None  # which frees the device's memory

    def _open_envs(self) -> SeededEnvs:
        if self._envs is None:
            raise Closed("this vector env has been closed")
        return self._envs

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        seeds = list(seed) if np.iterable(seed) else [seed]
        for each in seeds:
            if not (each is None or (isinstance(each, Integral) and int(each) >= 0)):
                raise InputError(f"a seed is a whole number from 0 up, not {each!r}")
        if not np.iterable(seed):
            return [int(seed) + env for env in range(self.num_envs)]
        if len(seeds) != self.num_envs:
            raise InputError(f"{len(seeds)} seeds were given for {self.num_envs} envs")
        return seeds

    def _chosen(self, options: dict[str, Any]) -> Array:
        if unknown := [name for name in options if name != "reset_mask"]:
            raise InputError(f"a device env's only reset option is reset_mask, not {unknown[0]}")
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(
                f"reset_mask is {self.num_envs} bools, not {chosen.dtype} of shape {chosen.shape}"
            )
        return chosen

    def _checked(self, given: Any, space: Actions) -> Array:
        """A Box's actions are clipped to its bounds, as Gymnasium's own envs clip them."""
        try:
            actions = np.asarray(given).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise InputError(f"actions are an array of numbers: {error}") from error
        if actions.shape != (shape := self.action_space.shape):
            raise InputError(f"actions have the shape {shape}, not {actions.shape}")
        if isinstance(space, ActionBounds):
            actions = actions.clip(space.low, space.high)
            fits = np.isfinite(actions)
        else:
            assert isinstance(space, Choices)  # any other space has no kernel
            fits = actions == actions.round().clip(space.first, space.first + space.size - 1)
        if not fits.all():
            env = np.argwhere(~fits)[0, 0]
            action = np.asarray(given)[env]
            raise InputError(f"env {env}'s action {action} is not in {self.single_action_space}")
        return actions
