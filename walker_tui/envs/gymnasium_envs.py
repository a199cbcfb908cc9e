"""Stock Gymnasium envs for training on the host."""

import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from walker_tui.errors import InputError
from walker_tui.model.actions import ActionBounds
from walker_tui.model.network import Array, Tensors
from walker_tui.model.transition import Transition

Env = gymnasium.Env[Any, Any]


def make_env(env_id: str, step_limit: int | None = None, render_mode: str | None = None) -> Env:
    if ":" in env_id:
        raise InputError(f"env {env_id!r}: refused, since module:Env ids import code")
    drawing: dict[str, Any] = {"render_mode": render_mode} if render_mode else {}
    try:
        # Box2D's binding warns as it loads, and crashes if that warning is made an error.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gymnasium.make(
                env_id, max_episode_steps=step_limit, disable_env_checker=True, **drawing
            )
    except gymnasium.error.Error as error:
        raise InputError(f"env {env_id!r}: {' '.join(str(error).split())}") from error


@dataclass(frozen=True)
class EnvFacts:
    observations: int
    bounds: ActionBounds
    solved_score: float | None


def describe(env_id: str) -> EnvFacts:
    with closing(make_env(env_id)) as env:
        seen, actions, spec = env.observation_space, env.action_space, env.spec
    if not (isinstance(seen, Box) and len(seen.shape) == 1):
        raise InputError(f"env {env_id!r}: observations must be a flat Box, not {seen}")
    if not (isinstance(actions, Box) and len(actions.shape) == 1 and actions.is_bounded()):
        raise InputError(f"env {env_id!r}: actions must be a flat, bounded Box, not {actions}")
    solved_score = spec.reward_threshold if spec else None
    return EnvFacts(seen.shape[0], ActionBounds(actions.low, actions.high), solved_score)


class GymnasiumEnvs:
    """Envs stepped in turn, and reset in the step that ends their episode."""

    def __init__(
        self,
        env_id: str,
        count: int,
        seed: int,
        step_limit: int | None,
        bounds: ActionBounds,
        before_step: Callable[[], None] = lambda: None,
    ) -> None:
        self._envs = [make_env(env_id, step_limit) for _ in range(count)]
        self._seed, self._bounds, self._before_step = seed, bounds, before_step
        self._episodes = np.zeros(count, np.int32)
        self._scores, self._lengths = np.zeros(count), np.zeros(count, np.int32)
        self._observations: Array | None = None

    def _reset(self, index: int) -> Array:
        # A 128-bit seed, so that no other run, and no stock test, meets this episode.
        words = np.random.SeedSequence([self._seed, index, self._episodes[index]]).generate_state(4)
        self._episodes[index] += 1
        self._scores[index] = self._lengths[index] = 0
        return np.asarray(self._envs[index].reset(seed=int.from_bytes(words.tobytes()))[0])

    def observe(self) -> Array:
        if self._observations is None:
            self._observations = np.array([self._reset(index) for index in range(len(self._envs))])
        return self._observations

    def step(self, actions: Array) -> Transition:
        self._before_step()
        pairs = zip(self._envs, self._bounds.to_env(actions), strict=True)
        results = [env.step(action)[:4] for env, action in pairs]
        final, reward, terminated, truncated = map(np.array, zip(*results, strict=True))
        self._scores += reward
        self._lengths += 1
        scores, lengths = self._scores.copy(), self._lengths.copy()
        self._observations = seen = final.copy()
        for index in np.flatnonzero(terminated | truncated).tolist():
            seen[index] = self._reset(index)
        return Transition(seen, final, reward, scores, lengths, terminated, truncated & ~terminated)

    def state(self) -> Tensors:
        """An episode in flight cannot be saved: after `load`, each env starts its next one."""
        return {"episodes": self._episodes.copy()}

    def load(self, state: Tensors) -> None:
        self._episodes = state["episodes"].copy()
        self._observations = None
