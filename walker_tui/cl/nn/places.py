"""Where a tensor lies in the device's flat, padded buffer of parameters."""

import math
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


class Place(NamedTuple):
    """A tensor's corner of a padded array, unless `order` scatters it over that array."""

    start: int
    padded_shape: tuple[int, ...]
    is_transposed: bool = False
    order: Array | None = None  # in the tensor's shape: how far each number lies from the start

    def view(self, flat: Array, shape: tuple[int, ...]) -> Array:
        assert self.order is None
        padded = flat[self.start :][: math.prod(self.padded_shape)].reshape(self.padded_shape)
        return (padded.T if self.is_transposed else padded)[tuple(map(slice, shape))]

    def read(self, flat: Array, shape: tuple[int, ...]) -> Array:
        if self.order is None:
            return self.view(flat, shape).copy()
        return flat[self.start :].take(self.order)

    def write(self, flat: Array, shape: tuple[int, ...], tensor: Array) -> None:
        if self.order is None:
            self.view(flat, shape)[...] = tensor
        else:
            flat[self.start :][self.order] = tensor

    def scattered(self, rows: Array, columns: Array) -> "Place":
        """For a tensor of [output][input], whose inputs go to `rows` and outputs to `columns`."""
        return self._replace(order=np.add.outer(columns, rows * self.padded_shape[-1]))
