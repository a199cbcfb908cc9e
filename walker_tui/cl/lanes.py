"""Moves host arrays into and out of the kernels' [block][field][lane] order."""

import numpy as np

from walker_tui.arrays import Array


def from_lanes(blocks: Array, envs: int, axis: int = 0) -> Array:
    """[..., block, fields..., lane] to [..., env, fields...], with the block at `axis`."""
    moved = np.moveaxis(blocks, -1, axis + 1)
    spots = blocks.shape[axis] * blocks.shape[-1]
    merged = moved.reshape(*moved.shape[:axis], spots, *moved.shape[axis + 2 :])
    return merged[(slice(None),) * axis + (slice(envs),)]


def to_lanes(array: Array, lanes: int, axis: int = 0) -> Array:
    """The inverse of `from_lanes`. Spare lanes hold zeros."""
    if spare := -array.shape[axis] % lanes:
        array = np.pad(array, [(0, spare if each == axis else 0) for each in range(array.ndim)])
    blocks = array.shape[axis] // lanes
    split = array.reshape(*array.shape[:axis], blocks, lanes, *array.shape[axis + 1 :])
    return np.moveaxis(split, axis + 1, -1)
