"""What the walker's kernels do besides the physics, as wrappers around Box2D's walker."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import RecordConstructorArgs

from walker_tui.arrays import Array
from walker_tui.tasks.walker.ids import FALL_REWARD
from walker_tui.tasks.walker.laser import Laser

PIXELS_PER_METRE = 30
BEAM_PIXELS = 3
BEAM_COLOUR = (255, 0, 0)


class ReportProgress(gymnasium.Wrapper[Array, Array, Array, Array]):
    """Puts what the reward shaping needs into each step's `info`."""

    def step(self, action: Array) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        walker: Any = self.unwrapped
        before = walker.hull.position.x
        observation, reward, terminated, truncated, info = self.env.step(action)
        fell = bool(terminated and reward == FALL_REWARD)
        progress = {"fell": fell, "metres": walker.hull.position.x - before}
        return observation, reward, terminated, truncated, info | progress


class LaserChase(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """A beam chases a BipedalWalker's hull. Its distance is one more observation."""

    def __init__(
        self,
        env: gymnasium.Env[Array, Array],
        laser_activate_after: int,
        laser_range: float,
        laser_speed: float,
        laser_acceleration: float,
    ) -> None:
        self.laser = Laser(laser_activate_after, laser_range, laser_speed, laser_acceleration)
        keys = {f"laser_{name}": value for name, value in self.laser._asdict().items()}
        RecordConstructorArgs.__init__(self, **keys)
        super().__init__(env)
        seen: Any = env.observation_space
        low, high = np.append(seen.low, -np.inf), np.append(seen.high, np.inf)
        self.observation_space = Box(np.float32(low), np.float32(high))
        self._walker: Any = env.unwrapped
        self.beam_x, self.beam_age = 0.0, 0

    @property
    def beam_is_active(self) -> bool:
        return self.beam_age > self.laser.activate_after

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.beam_age = 0
        return self._chase(observation, info)

    def step(self, action: Array) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.beam_age += 1
        observation, info = self._chase(observation, info)
        is_hit = info["laser_hit"]
        return observation, FALL_REWARD if is_hit else reward, terminated or is_hit, truncated, info

    def _chase(self, observation: Array, info: dict[str, Any]) -> tuple[Array, dict[str, Any]]:
        hull_x, speed = self._walker.hull.position.x, self.laser.speed_at(self.beam_age)
        self.beam_x = self.beam_x + speed if self.beam_is_active else hull_x - self.laser.range
        distance = hull_x - self.beam_x
        news = {"laser_hit": distance <= 0, "laser_speed": speed}
        return np.append(observation, np.float32(distance)), info | news

    def render(self) -> Any:
        frame = self.env.render()
        if self.render_mode != "rgb_array" or not self.beam_is_active:
            return frame
        picture = np.array(frame)
        column = round((self.beam_x - self._walker.scroll) * PIXELS_PER_METRE)
        if column >= BEAM_PIXELS:
            picture[:, column - BEAM_PIXELS : column] = BEAM_COLOUR
        else:  # behind the view, where dashes at the edge stand for it
            picture[np.arange(len(picture)) % 20 < 10, :BEAM_PIXELS] = BEAM_COLOUR
        return picture
