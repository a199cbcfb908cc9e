"""The layout of what comes before the dense layers: see pictures.cl and gru.cl."""

from collections.abc import Callable

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.nn.convolution_plan import (
    DECLARATIONS,
    Convolution,
    convolution_of,
    table_defines,
)
from walker_tui.cl.nn.places import Place, round_up
from walker_tui.cl.shape import TILE_ROWS, KernelShape
from walker_tui.networks.description import Image, Layer, Torso
from walker_tui.networks.normaliser import Normaliser
from walker_tui.structs import Field, Source

ALIGNMENT = 16  # numbers, so that every array begins at a whole vector
GATES = 3


class EncoderLayout:
    """On the device, the features are the last map as [row][column][filter], and then the rest."""

    def __init__(
        self, torso: Torso, shape: KernelShape, tile_columns: int, keeps_derivatives: bool
    ) -> None:
        self._torso, self._shape, self._keeps_derivatives = torso, shape, keeps_derivatives
        self._pixels = round_up(torso.pixels, ALIGNMENT)
        self._others = torso.inputs - torso.pixels
        # The picture and each layer's output, with the next layer's border and in whole vectors.
        borders = [*(layer.padding for layer in torso.convolutions), 0]
        self._maps = [
            Image(
                each.frames,
                each.rows + 2 * border,
                each.columns + 2 * border,
                round_up(each.channels, shape.lanes) if depth else each.channels,
            )
            for depth, (each, border) in enumerate(zip(torso.maps, borders, strict=False))
        ]
        self._corners = [
            border * (each.columns + 1) * each.channels
            for each, border in zip(self._maps, borders, strict=False)
        ]
        self._starts = [0, 0, *np.cumsum([each.size for each in self._maps[1:]]).tolist()]
        self._convolved = self._maps[-1].size if self._maps else 0
        self._encoded = round_up(self._convolved + self._others, TILE_ROWS)
        self.memory = round_up(torso.memory.width, tile_columns) if torso.memory else 0
        self.features = self._encoded + self.memory
        self._convolutions: list[Convolution] = []
        self._transposed_filters = 0
        self.places: dict[str, Place] = {}

    def feature_rows(self) -> Array:
        """Where each of the description's features lies among the device's."""
        torso, rows = self._torso, []
        if self._maps:
            stored = np.arange(self._convolved).reshape(-1, self._maps[-1].channels)
            rows.append(stored[:, : torso.maps[-1].channels].T.ravel())
        rows.append(self._convolved + np.arange(self._others))
        rows.append(self._encoded + np.arange(torso.memory.width if torso.memory else 0))
        return np.concatenate(rows)

    def place(self, reserve: Callable[..., Place]) -> None:
        """`reserve` takes room for an array of any shape among the parameters."""
        for depth, layer in enumerate(self._torso.convolutions):
            self._place_convolution(depth, layer, reserve)
        if memory := self._torso.memory:
            columns = np.add.outer(self.memory * np.arange(GATES), np.arange(memory.width)).ravel()
            rows = self.feature_rows()[: -memory.width], np.arange(memory.width)
            for layer, own, inputs in zip(memory, rows, (self._encoded, self.memory), strict=True):
                weights = reserve(inputs, GATES * self.memory)
                self.places[layer.weight] = weights.scattered(own, columns)
                self.places[layer.bias] = reserve(GATES * self.memory)._replace(order=columns)

    def _place_convolution(self, depth: int, layer: Layer, reserve: Callable[..., Place]) -> None:
        before, after, grid = self._maps[depth], self._maps[depth + 1], self._torso.maps[depth + 1]
        (filters, channels, height, width), shape = layer.shape, self._shape
        weights = reserve(before.frames, height, width, before.channels, after.channels)
        stored = np.arange(np.prod(weights.padded_shape)).reshape(weights.padded_shape)
        order = stored.transpose(4, 0, 3, 1, 2).reshape(after.channels, -1, height, width)
        self.places[layer.weight] = weights._replace(order=order[:filters, :channels].copy())
        self.places[layer.bias] = bias = reserve(after.channels)

        block = depth - 1 if layer.ends_block else depth + 1
        plain = convolution_of(before, after, grid[1:3], (height, width), layer.stride, shape)
        convolution = plain._replace(
            real_filters=filters,
            ends_block=int(layer.ends_block),
            block_row=self._maps[block].columns * self._maps[block].channels,
            input_at=self._starts[depth],
            output_at=self._starts[depth + 1] + self._corners[depth + 1],
            block_at=self._starts[block] + self._corners[block],
            filters_at=weights.start,
            bias_at=bias.start,
            transposed_at=self._transposed_filters,
        )
        self._convolutions.append(convolution)
        self._transposed_filters += stored.size if depth else 0

    @property
    def _sample_maps(self) -> int:
        return round_up(self._starts[-1], ALIGNMENT)

    def scaling(self, normaliser: Normaliser) -> Array:
        """As `Activations` holds it."""
        (shift, scale), clip = normaliser.shift_and_scale, normaliser.clip
        spare = np.zeros(self._pixels - len(shift))
        last = np.resize([clip, np.ptp(scale) > 0], ALIGNMENT)
        return np.concatenate([shift, spare, scale, spare, last], dtype=np.float32)

    def activations(self, batch: int, takes_bytes: bool) -> list[Field]:
        members = [
            Field("features", (self.features * batch,)),
            Field("state", (self.memory * batch,)),
            Field("gates", (2, GATES * self.memory * batch)),
        ]
        if not self._maps:
            return members
        return [
            Field("scaling", (2 * self._pixels + ALIGNMENT if takes_bytes else 0,)),
            Field("pictures", (batch * self._pixels,), "u1" if takes_bytes else "f4"),
            Field("picture", (round_up(self._maps[0].size, ALIGNMENT),)),
            Field("maps", ((2 if self._keeps_derivatives else 1) * batch * self._sample_maps,)),
            *members,
        ]

    def backward(self, batch: int) -> list[Field]:
        filters = round_up(self._transposed_filters + 1, ALIGNMENT) if self._maps else 0
        return [
            Field("at_features", (self.features * batch,)),
            Field("at_convolved", (batch * self._convolved,)),
            Field("at_maps", (self._sample_maps,)),
            Field("filters", (filters,)),
            Field("at_state", (self.memory * batch,)),
            Field("at_gates", (GATES * self.memory * batch,)),
        ]

    def forward_sources(self) -> list[Source]:
        pictures: list[Source] = [DECLARATIONS, "nn/convolution.cl", "nn/pictures.cl"]
        return [*(pictures if self._maps else []), *(["nn/gru.cl"] if self.memory else [])]

    def backward_sources(self) -> list[Source]:
        wanted = {"nn/pictures_backward.cl": self._maps, "nn/gru_backward.cl": self.memory}
        return [file for file, is_wanted in wanted.items() if is_wanted]

    def defines(self, batch: int) -> dict[str, object]:
        torso = self._torso
        defines: dict[str, object] = {
            "PIXELS": torso.pixels,
            "PADDED_PIXELS": self._pixels,
            "CONVOLVED": self._convolved,
            "ENCODED": self._encoded,
            "FEATURES": self.features,
        }
        if torso.image:
            defines |= table_defines(self._convolutions) | {
                "PICTURE_ROWS": torso.image.rows,
                "PICTURE_RUN": torso.image.columns * torso.image.channels,
                "PICTURE_CORNER": self._corners[0],
                "SAMPLE_MAPS": self._sample_maps,
                "MAP_DERIVATIVES_AFTER": batch * self._sample_maps * self._keeps_derivatives,
            }
        if torso.memory:
            defines |= {
                "MEMORY_UNITS": torso.memory.width,
                "MEMORY_WEIGHT_OFFSETS": [self.places[each.weight].start for each in torso.memory],
                "MEMORY_BIAS_OFFSETS": [self.places[each.bias].start for each in torso.memory],
            }
        return defines
