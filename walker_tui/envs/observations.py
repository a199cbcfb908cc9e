"""From an env's raw observations, single or batched, to the networks' flat inputs.

The order is that of `gymnasium.spaces.flatten`, which takes no batch and needs the env at hand.
"""

import json
import math
from dataclasses import astuple, dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors

LAYOUT_TENSOR = "observation_layout"


@dataclass(frozen=True)
class Part:
    """One array of an observation. If its elements are categories, each is spread one-hot."""

    path: tuple[str | int, ...]  # through dicts and tuples
    shape: tuple[int, ...]
    categories: tuple[tuple[int, int], ...] = ()  # each element's first, and how many

    @property
    def size(self) -> int:
        return sum(count for _, count in self.categories) or math.prod(self.shape)

    @cached_property
    def hot_where(self) -> tuple[Array, Array]:
        """For each input, the element that it watches and the value that turns it on."""
        elements = np.repeat(np.arange(len(self.categories)), [n for _, n in self.categories])
        return elements, np.concatenate([first + np.arange(n) for first, n in self.categories])

    def flatten(self, observation: Any) -> Array:
        values = np.asarray(reduce(getitem, self.path, observation))
        batch = values.shape[: values.ndim - len(self.shape)]
        if batch + self.shape != values.shape:
            raise ValueError(f"the shape {values.shape} does not end in {self.shape}")
        flat = values.reshape(*batch, math.prod(self.shape))
        if self.categories:
            elements, wanted = self.hot_where
            flat = flat[..., elements] == wanted
        return flat.astype(np.float32)


@dataclass(frozen=True)
class ObservationLayout:
    parts: tuple[Part, ...]

    @classmethod
    def flat(cls, size: int) -> "ObservationLayout":
        return cls((Part((), (size,)),))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def flatten(self, observation: Any) -> Array:
        return np.concatenate([part.flatten(observation) for part in self.parts], axis=-1)

    def tensors(self) -> Tensors:
        if self == self.flat(self.size):
            return {}
        text = json.dumps([astuple(part) for part in self.parts])
        return {LAYOUT_TENSOR: np.frombuffer(text.encode(), np.uint8)}

    @classmethod
    def from_tensors(cls, tensors: Tensors, size: int) -> "ObservationLayout":
        if LAYOUT_TENSOR not in tensors:
            return cls.flat(size)
        parts = json.loads(tensors[LAYOUT_TENSOR].tobytes())
        return cls(
            tuple(
                Part(tuple(path), tuple(shape), (*map(tuple, hot),)) for path, shape, hot in parts
            )
        )
