"""What both games of Tag share as PettingZoo envs."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from walker_tui.arrays import Array
from walker_tui.tasks.tag.rules import ContinuousRules, GridRules

PIXELS = 600
BACKGROUND, TAGGER_COLOUR, RUNNER_COLOUR = "#fafaf7", "#d1495b", "#00798c"

ByAgent = dict[str, Any]


class TagField(ParallelEnv):  # type: ignore[misc]
    """The taggers are numbered first. A subclass places, moves and observes them all at once."""

    position: Array  # [agent, xy]
    width: float
    radius: float  # of an agent in a picture

    def __init__(
        self,
        rules: GridRules | ContinuousRules,
        seen: spaces.Box,
        moves: spaces.Space[Any],
        render_mode: str | None,
    ) -> None:
        counts = {"tagger": rules.taggers, "runner": rules.runners}
        self.possible_agents = [f"{kind}_{n}" for kind in counts for n in range(counts[kind])]
        self.is_tagger = np.arange(len(self.possible_agents)) < rules.taggers
        self.max_cycles, self.render_mode = rules.max_cycles, render_mode
        self._seen, self._moves, self._random = seen, moves, np.random.default_rng()
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Box:
        return self._seen

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._moves

    def _place(self) -> None:
        raise NotImplementedError

    def _move(self, numbers: Array, actions: Array) -> Array:
        """Returns every agent's reward, and clears `is_free` for the runners that are tagged."""
        raise NotImplementedError

    def _observations(self) -> Array:
        raise NotImplementedError

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents, self.is_free, self._steps = self.possible_agents[:], self.is_tagger | True, 0
        self._place()
        observations = dict(zip(self.agents, self._observations(), strict=True))
        return observations, {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ...]:
        acting, numbers = self.agents, np.flatnonzero(self.is_free)
        rewards = self._move(numbers, np.array([actions[agent] for agent in acting]))[numbers]
        self._steps += 1
        terminated = ~self.is_free[numbers] | ~self.is_free[~self.is_tagger].any()
        truncated = ~terminated & (self._steps >= self.max_cycles)
        self.agents = [acting[place] for place in np.flatnonzero(~(terminated | truncated))]
        figures = (each.tolist() for each in (rewards, terminated, truncated))
        columns: tuple[Any, ...] = (self._observations()[numbers], *figures, [{} for _ in acting])
        return tuple(dict(zip(acting, column, strict=True)) for column in columns)

    def render(self) -> Array | None:
        if self.render_mode != "rgb_array":
            return None
        from PIL import Image, ImageDraw

        image = Image.new("RGB", (PIXELS, PIXELS), BACKGROUND)
        draw, scale = ImageDraw.Draw(image), PIXELS / self.width
        radius = max(2.0, self.radius * scale)
        for number in np.flatnonzero(self.is_free)[::-1]:
            x, y = self.position[number] * scale
            colour = TAGGER_COLOUR if self.is_tagger[number] else RUNNER_COLOUR
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
        return np.asarray(image)
