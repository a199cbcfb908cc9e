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
MASK_KEY = "action_mask"  # in `info`, or in a Dict observation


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

    @property
    def mask_columns(self) -> slice | None:
        """Those of a flat observation that hold its action mask, if it has one."""
        start = 0
        for part in self.parts:
            if part.path == (MASK_KEY,):
                stride = 2 if part.categories else 1  # one-hot: a column for 0, and one for 1
                return slice(start + stride - 1, start + part.size, stride)
            start += part.size
        return None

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
