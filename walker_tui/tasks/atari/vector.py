"""ale-py's vector env, which emulates and preprocesses in C++, for training."""

from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.transition import Transition
from walker_tui.host.gymnasium_envs import episode_seed
from walker_tui.host.making import env_errors
from walker_tui.tasks.atari import FRAME_SKIP
from walker_tui.tasks.atari.stock import SIDE, STACK, frame_limit, spec_of

SHARED_ARGUMENTS = ("game", "repeat_action_probability", "full_action_space")


def can_vectorise(recipe: EnvRecipe) -> bool:
    """It takes no wrappers, and only some of the single env's arguments."""
    return not recipe.wrappers and recipe.kwargs.keys() <= set(SHARED_ARGUMENTS)


class AtariEnvs:
    def __init__(
        self, recipe: EnvRecipe, numbers: range, seed: int, step_limit: int | None
    ) -> None:
        self._recipe, self._numbers, self._seed = recipe, numbers, seed
        self._frame_limit = FRAME_SKIP * step_limit if step_limit else frame_limit(recipe)
        self._episodes = np.zeros(len(numbers), np.int32)
        self._vector: Any = None
        self._observations: Array | None = None

    def _open(self) -> Any:
        arguments = spec_of(self._recipe).kwargs | self._recipe.kwargs
        from ale_py.vector_env import AtariVectorEnv

        return AtariVectorEnv(
            **{name: arguments[name] for name in SHARED_ARGUMENTS},
            num_envs=len(self._numbers),
            num_threads=1,  # each core has a process, and so one of these, to itself
            max_num_frames_per_episode=self._frame_limit,
            autoreset_mode="SameStep",
            img_height=SIDE,
            img_width=SIDE,
            stack_num=STACK,
            frameskip=FRAME_SKIP,
            # The stock env has none of these three.
            noop_max=0,
            use_fire_reset=False,
            reward_clipping=False,
        )

    def observe(self) -> Array:
        if self._observations is None:
            occasions = zip(self._numbers, self._episodes.tolist(), strict=True)
            seeds = np.array([episode_seed(self._seed, *each) for each in occasions])
            with env_errors(self._recipe):
                self._vector = self._vector or self._open()
                self._observations, _ = self._vector.reset(seed=seeds)
            self._episodes += 1
            self._scores, self._lengths = np.zeros(len(seeds)), np.zeros(len(seeds), np.int32)
        assert self._observations is not None
        return self._observations.reshape(len(self._numbers), -1)

    def legal(self, is_final: bool = False) -> None:
        return None

    def step(self, actions: Array) -> Transition:
        with env_errors(self._recipe):
            self._observations, reward, terminated, truncated, info = self._vector.step(actions)
        final = seen = self.observe()
        ended = terminated | truncated
        if ended.any():
            final = np.where(ended[:, None], info["final_obs"].reshape(seen.shape), seen)
        scores, lengths = self._scores + reward, self._lengths + 1
        self._scores, self._lengths = scores * ~ended, lengths * ~ended
        self._episodes += ended
        reward, truncated = reward.astype(float), truncated & ~terminated
        return Transition(seen, final, reward, scores, lengths, terminated, truncated, {})

    def state(self) -> Tensors:
        """A game in flight is not saved: after `load`, each env starts its next one."""
        return {"episodes": self._episodes.copy()}

    def load(self, state: Tensors) -> None:
        self._episodes, self._observations = state["episodes"].copy(), None

    def close(self) -> None:
        self._vector = self._observations = None
