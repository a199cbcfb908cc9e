"""Running means and variances of the observations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from walker_tui.model.network import Array

OBSERVATION_CLIP = 10.0
VARIANCE_FLOOR = 1e-6


@dataclass(frozen=True)
class Normaliser:
    mean: Array
    variance: Array
    count: float

    @classmethod
    def identity(cls, size: int) -> "Normaliser":
        return cls(np.zeros(size), np.ones(size), 0.0)

    @cached_property
    def shift_and_scale(self) -> Array:
        return np.array([self.mean, (self.variance + VARIANCE_FLOOR) ** -0.5], np.float32)

    def apply(self, observations: Array) -> Array:
        shift, scale = self.shift_and_scale
        scaled: Array = (observations.astype(np.float32) - shift) * scale
        return scaled.clip(-OBSERVATION_CLIP, OBSERVATION_CLIP)

    def updated(self, count: int, sums: Array, squares: Array) -> "Normaliser":
        """Takes in `count` observations, given sums of their distances from the present mean."""
        total = self.count + count
        drift = sums / total
        variance = (self.count * self.variance + squares) / total - drift**2
        return Normaliser(self.mean + drift, np.maximum(variance, 0.0), total)
