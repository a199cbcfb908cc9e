"""Noisy layers on the device: see noise.cl."""

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Buffer
from walker_tui.cl.nn.layout import Layout
from walker_tui.cl.nn.model import DeviceModel
from walker_tui.networks.noise import factor_offsets

ZERO, ONE, FIRST_FACTOR = range(3)  # places in a draw that has the two constants before it


class DeviceNoise:
    """Holds draws from `draw_factors`, and adds any one of them to a set of parameters."""

    def __init__(self, model: DeviceModel) -> None:
        self._model, self._device = model, model.device
        lanes = model.device.shape.lanes
        scalars, vectors = (each.reshape(-1, lanes) for each in _factor_places(model.layout))
        # On the device, a draw holds each distinct vector of factors, and then the scalars.
        distinct, vector_indices = np.unique(vectors, axis=0, return_inverse=True)
        scalar_count = FIRST_FACTOR + factor_offsets(model.architecture)[-1]
        padded_scalars = np.pad(np.arange(scalar_count), (0, -scalar_count % lanes))
        self._order = np.concatenate([distinct.ravel(), padded_scalars])
        indices = np.column_stack([distinct.size + scalars.max(axis=1), vector_indices.ravel()])
        self._indices = self._device.buffer("weights", "i4", *indices.shape)
        self._indices.write(indices.astype(np.int32))

    def upload(self, draws: Array) -> None:
        """`draws` is [draw, factor]."""
        constants = np.tile(np.array([0, 1], np.float32), (len(draws), 1))
        self._draws = self._device.buffer("scratch", "f4", len(draws), len(self._order))
        self._draws.write(np.hstack([constants, draws]).take(self._order, axis=1))

    def add(self, draw: int, parameters: Buffer, noisy: Buffer) -> None:
        """Fills `noisy`. The model's next gradient is taken to be for the draw added last."""
        model = self._model
        model.kernels["add_noise"](
            model.elementwise_groups,
            parameters,
            self._indices,
            self._draws,
            draw * len(self._order),
            model.noise,
            noisy,
        )


def _factor_places(layout: Layout) -> tuple[Array, Array]:
    """For each parameter: the factor that is the same along its stored row, and the other one."""
    architecture = layout.architecture
    scalars, vectors = np.full((2, layout.size), ZERO)
    for layer, start in zip(architecture.noisy_layers, factor_offsets(architecture), strict=False):
        places = FIRST_FACTOR + start + np.arange(sum(layer.shape))
        of_outputs, of_inputs = np.split(places, [layer.outputs])
        by_row, by_column = of_outputs[:, None], of_inputs
        if layout.places[layer.weight].is_transposed:
            by_row, by_column = by_column, by_row
        layout.view(scalars, layer.weight)[...] = by_row
        layout.view(vectors, layer.weight)[...] = by_column
        layout.view(scalars, layer.bias)[...] = ONE
        layout.view(vectors, layer.bias)[...] = of_outputs
    return scalars, vectors
