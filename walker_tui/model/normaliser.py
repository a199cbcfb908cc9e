"""Running means and variances of the observations."""

from dataclasses import dataclass, replace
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
    is_on: bool = True

    @classmethod
    def identity(cls, size: int, is_on: bool = True) -> "Normaliser":
        return cls(np.zeros(size), np.ones(size), 0.0, is_on)

    @property
    def clip(self) -> float:
        return OBSERVATION_CLIP if self.is_on else float(np.finfo(np.float32).max)

    @cached_property
    def shift_and_scale(self) -> Array:
        variance = self.variance + VARIANCE_FLOOR * self.is_on
        return np.array([self.mean, variance**-0.5], np.float32)

    def apply(self, observations: Array) -> Array:
        shift, scale = self.shift_and_scale
        scaled, clip = (observations.astype(np.float32, copy=False) - shift) * scale, self.clip
        return np.asarray(np.minimum(np.maximum(scaled, -clip), clip))

    def updated(self, count: int, sums: Array, squares: Array) -> "Normaliser":
        """Takes in `count` observations, given sums of their distances from the present mean."""
        if not self.is_on:
            return self
        total = self.count + count
        drift = sums / total
        variance = (self.count * self.variance + squares) / total - drift**2
        return replace(self, mean=self.mean + drift, variance=np.maximum(variance, 0), count=total)
