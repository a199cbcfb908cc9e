"""walker_tui/TagContinuous-v0: a crowd plays Tag. kernels/continuous.cl is its twin."""

from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.tasks.tag.field import TagField
from walker_tui.tasks.tag.rules import (
    AGILITY,
    NEIGHBOUR_NUMBERS,
    NEIGHBOURS,
    OWN_NUMBERS,
    SPEED,
    TAG_DISTANCE,
    ContinuousRules,
)

WALL_FEAR = 0.25  # in the runners' script, where a tagger's is 1


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _squared_distances(first: Array, second: Array) -> Array:
    across, down = (np.subtract.outer(first[:, axis], second[:, axis]) for axis in (0, 1))
    return np.asarray(across * across + down * down)


class ContinuousTag(TagField):
    metadata = {  # noqa: RUF012
        "name": "TagContinuous-v0",
        "render_modes": ["rgb_array"],
        "render_fps": 30,
    }
    radius = TAG_DISTANCE / 2

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        rules = ContinuousRules(**arguments)
        seen = spaces.Box(-1, 1, (OWN_NUMBERS + NEIGHBOURS * NEIGHBOUR_NUMBERS,), np.float32)
        super().__init__(rules, seen, spaces.Box(-1, 1, (2,), np.float32), render_mode)
        self.width = rules.width
        self.scripts = {"tagger": self._chase, "runner": self._flee}

    def _place(self) -> None:
        self.position = self._random.uniform(0, self.width, (len(self.is_tagger), 2))
        self.velocity = np.zeros_like(self.position)

    def _move(self, numbers: Array, actions: Array) -> Array:
        """An action is the velocity that the agent wants, as a share of its top speed."""
        wanted = actions / np.maximum(np.linalg.norm(actions, axis=1, keepdims=True), 1)
        velocity = self.velocity[numbers]
        velocity += AGILITY * (SPEED * wanted - velocity)
        free = self.position[numbers] + velocity
        self.position[numbers] = inside = self.width - np.abs(self.width - np.abs(free))
        self.velocity[numbers] = np.where(np.abs(inside - free) > 1e-9, -velocity, velocity)

        runners = np.flatnonzero(self.is_free & ~self.is_tagger)
        squares = _squared_distances(self.position[runners], self.position[self.is_tagger])
        touches = squares < TAG_DISTANCE**2
        is_tagged = touches.any(axis=1)
        tags = np.bincount(touches.argmax(axis=1)[is_tagged], minlength=len(self.is_tagger))
        tags[runners[is_tagged]] = -1
        self.is_free[runners[is_tagged]] = False
        return tags.astype(float)

    def _observations(self) -> Array:
        """Its place and velocity, and then its nearest neighbours, with its rivals first."""
        free = np.flatnonzero(self.is_free)
        position, velocity = self.position[free], self.velocity[free] / SPEED
        squares = _squared_distances(position, position)
        np.fill_diagonal(squares, np.inf)
        count, rows = min(NEIGHBOURS, len(free) - 1), np.arange(len(free))[:, None]
        nearest = squares.argpartition(count, axis=1)[:, :count]
        is_friend = self.is_tagger[free][nearest] == self.is_tagger[free][:, None]
        order = np.lexsort((squares[rows, nearest], is_friend))
        nearest, is_friend = nearest[rows, order], is_friend[rows, order]
        offsets = position[nearest] - position[:, None]
        offsets /= 1 + np.sqrt(squares[rows, nearest])[..., None]
        others = np.dstack([offsets, velocity[nearest], np.where(is_friend, -1, 1)])

        observations = np.zeros((len(self.is_free), *self._seen.shape), np.float32)
        seen = np.hstack([2 * position / self.width - 1, velocity, others.reshape(len(free), -1)])
        observations[free, : seen.shape[1]] = seen
        return observations

    @staticmethod
    def _chase(observations: Array) -> Array:
        """Straight at the nearest runner in sight, and otherwise towards the middle."""
        nearest = observations[:, OWN_NUMBERS : OWN_NUMBERS + NEIGHBOUR_NUMBERS]
        return _unit(np.where(nearest[:, -1:] > 0, nearest[:, :2], -observations[:, :2]))

    def _flee(self, observations: Array) -> Array:
        """Away from the taggers in sight and from the walls. If it sees none, it stands still."""
        others = observations[:, OWN_NUMBERS:].reshape(-1, NEIGHBOURS, NEIGHBOUR_NUMBERS)
        softened = np.linalg.norm(others[..., :2], axis=-1, keepdims=True)
        fear = np.where(others[..., -1:] > 0, (1 / np.maximum(softened, 1e-3) - 1) ** 2, 0)
        low, high = (0.1 + self.width / 2 * (1 + way * observations[:, :2]) for way in (1, -1))
        from_walls = WALL_FEAR * (low**-2 - high**-2)
        away = _unit(from_walls - (fear * _unit(others[..., :2])).sum(axis=1))
        return np.where(fear.any(axis=1), away, 0)
