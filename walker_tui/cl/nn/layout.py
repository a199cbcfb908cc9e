"""Where each tensor lies in the device's flat, padded parameter buffer: see forward.cl."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.shape import TILE_ROWS, KernelShape
from walker_tui.networks.description import SIGMA, Architecture, Network
from walker_tui.structs import Field, Source, Struct

MANY_OUTPUTS = 32  # from here, the heads are quicker as a matrix product than as dot products
NARROWEST_TILE = 32
NOT_MONOTONIC = ("silu", "gelu")  # so their outputs do not tell their derivatives


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


class Place(NamedTuple):
    """A tensor's corner of a padded array in the buffer."""

    start: int
    padded_shape: tuple[int, ...]
    is_transposed: bool = False

    def view(self, flat: Array, shape: tuple[int, ...]) -> Array:
        padded = flat[self.start :][: math.prod(self.padded_shape)].reshape(self.padded_shape)
        return (padded.T if self.is_transposed else padded)[tuple(map(slice, shape))]


def has_kernels(architecture: Architecture) -> bool:
    """The kernels take dense torsos that differ only in their inputs. The last may stop early."""
    torsos = [network.torso for network in architecture.networks]
    *others, last = (
        [(t.activation, layer.outputs, t.skips[depth]) for depth, layer in enumerate(t.dense)]
        for t in torsos
    )
    are_alike = all(each == others[0] and each[: len(last)] == last for each in others)
    return are_alike and not any(torso.convolutions or torso.module for torso in torsos)


class Layout:
    def __init__(self, architecture: Architecture, shape: KernelShape) -> None:
        if not has_kernels(architecture):
            raise ValueError("the kernels take only dense networks with torsos of one shape")
        self.architecture, self._shape = architecture, shape
        self._tensor_shapes = architecture.shapes()
        hidden = [layer.outputs for layer in architecture.actor.torso.dense]
        # Narrow layers get narrow tiles, or most of their arithmetic would be on padding.
        is_narrow = shape.tile_vectors * shape.lanes >= 2 * max(*hidden, NARROWEST_TILE)
        self._tile_vectors = shape.tile_vectors // 2 if is_narrow else shape.tile_vectors
        self._tile_columns = shape.lanes * self._tile_vectors
        self._inputs = [_round_up(each.torso.inputs, TILE_ROWS) for each in architecture.networks]
        self._widths = [max(self._inputs)]
        self._widths += [_round_up(width, self._tile_columns) for width in hidden]
        self._hidden = hidden
        self._keeps_derivatives = architecture.actor.torso.activation in NOT_MONOTONIC
        self._depth, self._widest = len(hidden), max(self._widths[1:])
        self._padded_outputs = _round_up(max(n.outputs for n in architecture.networks), TILE_ROWS)

        self.size = 0  # of the parameters that a forward pass reads
        self.places: dict[str, Place] = {}
        # The hidden weights come first, so that Muon's share is one run of the buffer.
        for network, inputs in zip(architecture.networks, self._inputs, strict=True):
            shapes = pairwise([inputs, *self._widths_of(network)])
            for layer, sides in zip(network.torso.dense, shapes, strict=True):
                self.places[layer.weight] = self._reserve(*sides)._replace(is_transposed=True)
        self.hidden_weights = self.size
        for network in architecture.networks:
            for layer, width in zip(network.torso.dense, self._widths_of(network), strict=True):
                self.places[layer.bias] = self._reserve(width)
            self._place_heads(network)
        self._policy_head_at = self.size
        for name, tensor_shape in architecture.policy_head.shapes().items():
            self.places[name] = self._reserve(*tensor_shape)

        # Sigmas follow all that, each as far from its mean as any other.
        self.is_noisy = bool(architecture.noisy_layers)
        self.learned_size = 2 * self.size if self.is_noisy else self.size
        for name in self._tensor_shapes.keys() - self.places.keys():
            mean = self.places[name.removeprefix(SIGMA)]
            self.places[name] = mean._replace(start=mean.start + self.size)

    def _widths_of(self, network: Network) -> list[int]:
        return self._widths[1 : 1 + len(network.torso.dense)]

    def _reserve(self, *shape: int) -> Place:
        place = Place(self.size, shape)
        self.size += _round_up(math.prod(shape), self._shape.lanes)
        return place

    def _place_heads(self, network: Network) -> None:
        """They are stacked as one layer."""
        rows, width = _round_up(network.outputs, TILE_ROWS), self._widths_of(network)[-1]
        weights_at, bias_at = self._reserve(rows, width).start, self._reserve(rows).start
        for head in network.heads:
            self.places[head.weight] = Place(weights_at, (head.outputs, width))
            self.places[head.bias] = Place(bias_at, (head.outputs,))
            weights_at += head.outputs * width
            bias_at += head.outputs

    def view(self, flat: Array, name: str) -> Array:
        return self.places[name].view(flat, self._tensor_shapes[name])

    def pack(self, tensors: Tensors) -> Array:
        flat = np.zeros(self.learned_size, np.float32)
        for name in self._tensor_shapes:
            self.view(flat, name)[...] = tensors[name]
        return flat

    def unpack(self, flat: Array) -> Tensors:
        return {name: self.view(flat, name).copy() for name in self._tensor_shapes}

    def _has_many_outputs(self, batch: int) -> bool:
        return self._padded_outputs >= MANY_OUTPUTS and batch % self._tile_columns == 0

    def activations(self, batch: int) -> Struct:
        layers = 2 * self._depth if self._keeps_derivatives else self._depth
        members = [
            Field("input", (self._widths[0] * batch,)),
            Field("hidden", (layers, batch * self._widest)),
            Field("transposed", (self._widest * batch if self._has_many_outputs(batch) else 0,)),
            Field("output", (self._padded_outputs * batch,)),
        ]
        return Struct("Activations", members, has_lanes=False)

    def backward(self, batch: int) -> Struct:
        networks = len(self.architecture.networks)
        members = [
            Field("gradients", (2, batch * self._widest)),
            Field("transposed", (networks, self._depth, self._widest**2)),
        ]
        return Struct("Backward", members, has_lanes=False)

    def workspace(self, batch: int) -> Struct:
        return Struct("Workspace", [self.activations(batch), self.backward(batch)], has_lanes=False)

    def muon_workspace(self) -> Struct:
        square, largest = (self._widest**2,), (self._widest * max(self._widths[:-1]),)
        members = [Field("gram", square), Field("factor", square), Field("spare", largest)]
        return Struct("MuonWorkspace", members, has_lanes=False)

    def forward_sources(self, batch: int) -> list[Source]:
        return ["nn/product.cl", self.activations(batch), "nn/forward.cl"]

    def defines(self, batch: int) -> dict[str, object]:
        networks = self.architecture.networks
        # The heads come after DEPTH places, even if the torso stops early.
        layers = [(*n.torso.dense, *n.heads[:1] * self._depth)[: self._depth + 1] for n in networks]
        return {
            "BATCH": batch,
            "TILE_ROWS": min(TILE_ROWS, batch),
            "TILE_VECTORS": self._tile_vectors,
            "ACTIVATION": self.architecture.actor.torso.activation.upper(),
            "NETWORKS": len(networks),
            "INPUTS": self.architecture.inputs,
            "DEPTH": self._depth,
            "LAST_DEPTH": len(networks[-1].torso.dense),
            "DERIVATIVES_AFTER": self._depth * batch * self._widest
            if self._keeps_derivatives
            else 0,
            "BLOCK_INPUT_BEFORE": 2 * batch * self._widest,
            "LAYER_SKIPS": [*map(int, self.architecture.actor.torso.skips), 0],
            "IS_RESIDUAL": int(any(self.architecture.actor.torso.skips)),
            "INPUT_WIDTHS": self._inputs,
            "INPUTS_DIFFER": int(len(set(self._inputs)) > 1),
            "HIDDEN_WIDTHS": self._hidden,
            "PADDED_WIDTHS": self._widths,
            "OUTPUT_COUNTS": [network.outputs for network in networks],
            "PADDED_OUTPUTS": self._padded_outputs,
            "HAS_MANY_OUTPUTS": int(self._has_many_outputs(batch)),
            "WEIGHT_OFFSETS": [[self.places[n.weight].start for n in each] for each in layers],
            "BIAS_OFFSETS": [[self.places[n.bias].start for n in each] for each in layers],
            "POLICY_HEAD_AT": self._policy_head_at,
            "PARAMETERS": self.size,
            "IS_NOISY": int(self.is_noisy),
        }
