"""Moves host arrays into and out of the kernels' [block][field][lane] order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Buffer, Device
from walker_tui.structs import Struct


def write_field(blocks: Array, name: str, array: Array, lanes: int) -> None:
    """Fills one field of [row, block] of structs from [row, sample, ...], and pads with zeros."""
    field = blocks[name]
    if field.dtype != np.uint8:
        field[...] = to_lanes(array, lanes, axis=1)
        return
    for block in range(blocks.shape[1]):  # pictures, which lie whole and are padded
        pictures = array[:, block * lanes : (block + 1) * lanes]
        _, count, pixels = pictures.shape
        field[:, block, :count, :pixels] = pictures
        field[:, block, :count, pixels:] = field[:, block, count:] = 0


def uploaded_samples(device: Device, struct: Struct, arrays: Mapping[str, Any]) -> Buffer:
    """[row, block] of the struct, from an array of [row, sample, ...] for each of its fields."""
    names, lanes = [field.name for field in struct.fields], device.shape.lanes
    rows, samples = arrays[names[0]].shape[:2]
    shape, dtype = (rows, device.shape.blocks(samples)), struct.dtype(lanes)
    buffer = device.uncleared_buffer("rollout", dtype, *shape)

    def filled(blocks: Array) -> Array:
        for name in names:
            write_field(blocks, name, arrays[name], lanes)
        return blocks

    if device.shape.is_gpu:  # it can go on with earlier samples while the host packs these
        buffer.write(filled(np.empty(shape, dtype)))
    else:  # a CPU's buffer is in the host's memory, so this saves a copy
        with buffer.overwriting() as blocks:
            filled(blocks)
    return buffer


def read_field(blocks: Array, name: str, samples: int) -> Array:
    """The inverse of `write_field`, but that pictures keep their padding."""
    field = blocks[name]
    if field.dtype != np.uint8:
        return from_lanes(field, samples, axis=1)
    return field.reshape(len(field), -1, field.shape[-1])[:, :samples]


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
