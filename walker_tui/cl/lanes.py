"""Moves host arrays into and out of the kernels' [block][field][lane] order."""

import numpy as np

from walker_tui.model.network import Array


def from_lanes(blocks: Array, envs: int, axis: int = 0) -> Array:
    """[..., block, fields..., lane] to [..., env, fields...], with the block at `axis`."""
    moved = np.moveaxis(blocks, -1, axis + 1)
    merged = moved.reshape(*moved.shape[:axis], -1, *moved.shape[axis + 2 :])
    return merged[(slice(None),) * axis + (slice(envs),)]


def to_lanes(array: Array, lanes: int, axis: int = 0) -> Array:
    """The inverse of `from_lanes`. Spare lanes hold zeros."""
    padding = [(0, 0)] * array.ndim
    padding[axis] = (0, -array.shape[axis] % lanes)
    padded = np.pad(array, padding)
    split = padded.reshape(*array.shape[:axis], -1, lanes, *array.shape[axis + 1 :])
    return np.moveaxis(split, axis + 1, -1)
