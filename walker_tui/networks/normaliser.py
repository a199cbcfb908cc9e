"""Running means and variances of the observations."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from walker_tui.arrays import Array

OBSERVATION_CLIP = 10.0
VARIANCE_FLOOR = 1e-6
MOST_SUMMED = 2**19  # numbers; of a larger batch, such as pictures, a sample will do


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

    @property
    def variance_floor(self) -> float:
        return VARIANCE_FLOOR if self.is_on else 0.0

    @cached_property
    def shift_and_scale(self) -> Array:
        return np.array([self.mean, (self.variance + self.variance_floor) ** -0.5], np.float32)

    def apply(self, observations: Array) -> Array:
        shift, scale = self.shift_and_scale
        scaled, clip = observations.astype(np.float32), np.float32(self.clip)
        scaled -= shift
        scaled *= scale
        return np.asarray(scaled.clip(-clip, clip, out=scaled))

    def carry_over(self, weight: Array, bias: Array, old: "Normaliser") -> tuple[Array, Array]:
        """A first layer's tensors, such that it gives from these inputs what it gave from `old`'s.

        Weights never grow, though: an input whose range has widened would saturate the layer.
        """
        (old_shift, old_scale), (shift, scale) = old.shift_and_scale, self.shift_and_scale
        weight = weight * np.minimum(old_scale / scale, 1)
        return weight, bias + weight @ ((shift - old_shift) * scale)

    def centred_sums(self, observations: Array) -> Array:
        """Over a batch: the sum of (observation - mean), and the sum of its square."""
        rows = observations.reshape(-1, observations.shape[-1])
        centred = rows[:: rows.size // MOST_SUMMED | 1] - self.mean
        share = max(len(centred), 1) / max(len(rows), 1)
        return np.array([centred.sum(0) / share, (centred**2).sum(0) / share])

    def updated(
        self, count: int, sums: Array, squares: Array, pixels: int = 0, least_variance: float = 0.0
    ) -> "Normaliser":
        """Takes in `count` observations, given their `centred_sums`.

        Their first `pixels` share one variance, so that a filter finds one scale everywhere.
        """
        if not self.is_on:
            return self
        total = self.count + count
        delta = sums / total
        variance = np.maximum((self.count * self.variance + squares) / total - delta**2, 0)
        if pixels:
            variance[:pixels] = variance[:pixels].mean()
        variance = np.maximum(variance, least_variance)
        return replace(self, mean=self.mean + delta, variance=variance, count=total)
