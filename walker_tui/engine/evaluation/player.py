"""A policy at play in its Gymnasium env, a step at a time."""

from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.flat_env import FlatEnv
from walker_tui.host.making import env_errors, make_env, step_limit_of
from walker_tui.plugins import task_for

LONGEST_RANDOM_EPISODE = 100_000  # an env that lasts longer is taken never to end


class Player:
    def __init__(self, recipe: EnvRecipe, seed: int, *, drawn: bool = False) -> None:
        self.recipe = recipe
        self.env = env = make_env(recipe, drawn=drawn, seed=seed)
        self._flat = FlatEnv(env)
        self.cut_at = None if step_limit_of(env) else ENDLESS_STEPS
        self.steps_per_second = float(recipe.fps or env.metadata.get("render_fps") or 30)
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """See `Task.needs_fresh_env`."""
        self.seed = seed
        with env_errors(self.recipe):
            self.observation = self._flat.reset(seed)
        if self.env.render_mode == "rgb_array":
            self._render = task_for(self.recipe.id).camera(self.env)
        self.action: Any = None
        self._state: Array | None = None  # of the policy's memory
        self.steps, self.reward, self.score = 0, 0.0, 0.0
        self.terminated = self.was_cut = self.ended = False

    def step(self, policy: Policy) -> None:
        if self._state is not None and len(self._state) != policy.architecture.memory_width:
            self._state = None  # a viewer has gone on to another run's policy
        with env_errors(self.recipe):
            action, self._state = policy.act_in(
                self.env, self.observation, self.legal(), self._state
            )
            self.take(action)
        if (lineup := policy.lineup) and lineup.scored:
            self.reward, self.score = (
                float(lineup.mean(figure, self.observation)) for figure in ("reward", "score")
            )

    def legal(self) -> Array | None:
        return self._flat.legal()

    def take(self, action: Any) -> None:
        self.action = action
        self.observation, self.reward, self.terminated, truncated = self._flat.step(action)
        self.steps += 1
        self.score += self.reward
        self.was_cut = self.steps == self.cut_at and not (self.terminated or truncated)
        self.ended = self.terminated or truncated or self.was_cut

    def measure_cut(self) -> int:
        """Where to cut an env with no time limit: well past the end of an episode of random play.

        It does not depend on the policy, so scores can be compared. This uses the episode up.
        """
        self.cut_at = LONGEST_RANDOM_EPISODE
        with env_errors(self.recipe):
            while not self.ended:
                self.take(self._flat.random_action())
        return ENDLESS_STEPS if self.was_cut else max(ENDLESS_STEPS, 2 * self.steps)

    @property
    def info(self) -> dict[str, Any]:
        return self._flat.info

    @property
    def ending(self) -> str:
        if not self.terminated:
            return "timed out"
        return task_for(self.recipe.id).ending(self.reward, self.info)

    def frame(self) -> Array:
        """[row, column, RGB]"""
        if self.env.render_mode != "rgb_array":
            raise InputError(f"{self.recipe.id} draws no frames: it has no rgb_array render mode")
        with env_errors(self.recipe):
            frame = np.asarray(self._render())[:, :, :3]
        # As Matplotlib's colours are.
        is_in_fractions = frame.dtype.kind == "f" and frame.max() <= 1
        return np.asarray(255 * frame if is_in_fractions else frame, np.uint8)

    def close(self) -> None:
        with env_errors(self.recipe):
            self.env.close()
