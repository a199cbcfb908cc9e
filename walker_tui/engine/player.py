"""A policy at play in the stock Gymnasium env, a step at a time."""

import numpy as np

from walker_tui.engine.policy import Policy
from walker_tui.envs.gymnasium_envs import make_env
from walker_tui.model.network import Array


class Player:
    """To repeat an episode exactly, use a new one: Box2D's solver order outlives a reset."""

    def __init__(self, env_id: str, seed: int, *, drawn: bool = False) -> None:
        self.env_id = env_id
        self.env = make_env(env_id, render_mode="rgb_array" if drawn else None)
        self.steps_a_second = float(self.env.metadata.get("render_fps") or 30)
        self.reset(seed)

    def reset(self, seed: int) -> None:
        self.seed = seed
        self.observation, _ = self.env.reset(seed=seed)
        self.action: Array = np.zeros(self.env.action_space.shape or ())
        self.steps, self.reward, self.score = 0, 0.0, 0.0
        self.terminated = self.ended = False

    def step(self, policy: Policy) -> None:
        self.action, _ = policy.predict(self.observation)
        self.observation, reward, self.terminated, truncated, _ = self.env.step(self.action)
        self.steps, self.reward = self.steps + 1, float(reward)
        self.score += self.reward
        self.ended = self.terminated or truncated

    def frame(self) -> Array:
        """[row, column, RGB]"""
        return np.asarray(self.env.render())

    def close(self) -> None:
        self.env.close()
