"""walker_tui/Tag-v0: a few taggers chase one runner on a grid. kernels/grid.cl is its twin."""

from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.tasks.tag.field import TagField
from walker_tui.tasks.tag.rules import (
    GRID_SOFTENING,
    GRID_STEP_REWARD,
    GRID_TAG_PENALTY,
    GRID_TAG_REWARD,
    GridRules,
)

MOVES = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])


class GridTag(TagField):
    metadata = {"name": "Tag-v0", "render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012
    radius = 0.8

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        rules = GridRules(**arguments)
        taggers, self.width = rules.taggers, rules.side
        seen = spaces.Box(-1, 1, (2 + 2 * taggers,), np.float32)
        super().__init__(rules, seen, spaces.Discrete(len(MOVES)), render_mode)
        # A tagger sees the runner first, and then the taggers that follow it in number.
        followers = [[(own + n) % taggers for n in range(1, taggers)] for own in range(taggers)]
        self._others = np.array([*([taggers, *each] for each in followers), range(taggers)])
        self.scripts = {"tagger": self._chase, "runner": self._flee}

    @property
    def position(self) -> Array:  # type: ignore[override]
        return self.cells + 0.5

    def _place(self) -> None:
        self.cells: Array = self._random.integers(int(self.width), size=(len(self.is_tagger), 2))

    def _move(self, numbers: Array, actions: Array) -> Array:
        self.cells = (self.cells + MOVES[actions]).clip(0, self.width - 1)
        if np.abs(self.cells[:-1] - self.cells[-1]).sum(axis=1).min() > 1:
            return np.where(self.is_tagger, -GRID_STEP_REWARD, GRID_STEP_REWARD)
        self.is_free = self.is_tagger
        return np.where(self.is_tagger, GRID_TAG_REWARD, -GRID_TAG_PENALTY)

    def _observations(self) -> Array:
        offsets = (self.cells[self._others] - self.cells[:, None]).reshape(len(self.cells), -1)
        own = self.cells * 2 / (self.width - 1) - 1
        return np.hstack([own, offsets / (np.abs(offsets) + GRID_SOFTENING)], dtype=np.float32)

    def _after_each_move(self, observations: Array) -> tuple[Array, Array]:
        """[agent, move, other, xy] of the others' offsets, and which moves meet a wall."""
        soft = observations[:, 2:].reshape(len(observations), 1, -1, 2)
        offsets = np.rint(soft * GRID_SOFTENING / (1 - np.abs(soft)))
        cells = np.rint((observations[:, None, :2] + 1) * (self.width - 1) / 2) + MOVES
        return offsets - MOVES[:, None], ((cells < 0) | (cells >= self.width)).any(axis=-1)

    def _chase(self, observations: Array) -> Array:
        """The move that ends nearest to the runner."""
        offsets, _ = self._after_each_move(observations)
        return np.asarray(np.linalg.norm(offsets[:, :, 0], axis=-1).argmin(axis=1))

    def _flee(self, observations: Array) -> Array:
        """The move that ends furthest from the nearest tagger."""
        offsets, meets_wall = self._after_each_move(observations)
        nearest = np.linalg.norm(offsets, axis=-1).min(axis=-1)
        return np.asarray(np.where(meets_wall, -1, nearest).argmax(axis=1))
