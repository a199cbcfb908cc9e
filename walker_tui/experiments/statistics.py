"""What a few seeds can say (after Agarwal and others, 2021)."""

import numpy as np
from numpy.typing import ArrayLike

from walker_tui.arrays import Array

RESAMPLES = 2000
CONFIDENCE = 0.95


def interquartile_mean(values: ArrayLike) -> Array:
    """Over the last axis, without its lowest and highest quarter, each rounded down."""
    ranked = np.sort(values, axis=-1)
    cut = ranked.shape[-1] // 4
    return np.asarray(ranked[..., cut : ranked.shape[-1] - cut].mean(axis=-1))


def bootstrap_interval(values: ArrayLike) -> tuple[Array, Array]:
    """Percentiles of the interquartile mean, over the last axis drawn with replacement."""
    ranked = np.sort(values, axis=-1)  # so that the order of the runs does not matter
    size = ranked.shape[-1]
    draws = np.random.default_rng(0).integers(size, size=(RESAMPLES, size))
    means = [interquartile_mean(row[draws]) for row in ranked.reshape(-1, size)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1)
    return low.reshape(ranked.shape[:-1]), high.reshape(ranked.shape[:-1])
