"""Where each tensor lies in the device's flat, padded parameter buffer: see forward.cl."""

import math
from itertools import pairwise

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.nn.encoder_layout import ALIGNMENT, EncoderLayout
from walker_tui.cl.nn.places import Place, round_up
from walker_tui.cl.shape import TILE_ROWS, KernelShape
from walker_tui.networks.description import SIGMA, Architecture, Network
from walker_tui.structs import Field, Source, Struct

MANY_OUTPUTS = 32  # from here, the heads are quicker as a matrix product than as dot products
NARROWEST_TILE = 32
NOT_MONOTONIC = ("silu", "gelu")  # so their outputs do not tell their derivatives


def has_kernels(architecture: Architecture) -> bool:
    """The kernels take dense layers that differ only in their inputs. The last may stop early."""
    torsos = [network.torso for network in architecture.networks]
    *others, last = (
        [(t.activation, layer.outputs, t.skips[depth]) for depth, layer in enumerate(t.dense)]
        for t in torsos
    )
    are_alike = all(each == others[0] and each[: len(last)] == last for each in others)
    return are_alike and not any(torso.module for torso in torsos)


def observation_field(name: str, architecture: Architecture, takes_bytes: bool) -> Field:
    """For a block of samples, as `set_input` in forward.cl takes it."""
    if takes_bytes:
        return Field(name, (round_up(architecture.inputs, ALIGNMENT),), "u1", by_lane=True)
    return Field(name, (architecture.inputs,))


class Layout:
    def __init__(
        self, architecture: Architecture, shape: KernelShape, takes_bytes: bool = False
    ) -> None:
        """With `takes_bytes`, an input is a raw picture, which the kernels normalise."""
        if not has_kernels(architecture):
            raise ValueError("the kernels take only built-in torsos of one shape")
        self.architecture, self._shape = architecture, shape
        self._takes_bytes = takes_bytes
        self._tensor_shapes = architecture.shapes()
        hidden = [layer.outputs for layer in architecture.actor.torso.dense]
        # Narrow layers get narrow tiles, or most of their arithmetic would be on padding.
        is_narrow = shape.tile_vectors * shape.lanes >= 2 * max(*hidden, NARROWEST_TILE)
        self._tile_vectors = shape.tile_vectors // 2 if is_narrow else shape.tile_vectors
        self._tile_columns = shape.lanes * self._tile_vectors
        self._keeps_derivatives = architecture.actor.torso.activation in NOT_MONOTONIC
        # A torso with more inputs than the actor's reads them after the shared features.
        encoded = [each.torso for each in architecture.networks if each.torso.has_encoder]
        widest = max(encoded, key=lambda torso: torso.inputs, default=None)
        self.encoder = widest and EncoderLayout(
            widest, shape, self._tile_columns, self._keeps_derivatives
        )
        self._inputs = [
            self.encoder.features
            if self.encoder and each.torso.has_encoder
            else round_up(each.torso.inputs, TILE_ROWS)
            for each in architecture.networks
        ]
        self._widths = [max(self._inputs)]
        self._widths += [round_up(width, self._tile_columns) for width in hidden]
        self._hidden = hidden
        self._depth, self._widest = len(hidden), max(self._widths[1:])
        self._padded_outputs = round_up(max(n.outputs for n in architecture.networks), TILE_ROWS)

        self.size = 0  # of the parameters that a forward pass reads
        self.places: dict[str, Place] = {}
        # The hidden weights come first, so that Muon's share is one run of the buffer.
        for network, inputs in zip(architecture.networks, self._inputs, strict=True):
            shapes = pairwise([inputs, *self._widths_of(network)])
            for layer, sides in zip(network.torso.dense, shapes, strict=True):
                self.places[layer.weight] = self._reserve(*sides)._replace(is_transposed=True)
        self.hidden_weights = self.size
        if self.encoder:
            self._place_encoder(self.encoder)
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

    @property
    def flops(self) -> int:
        """Of all the networks' forward passes, for one sample."""
        return 2 * (self.size + self.architecture.actor.torso.convolution_products)

    @property
    def row_after_actors_features(self) -> int:
        """Among the dense layers' inputs: that of another network's first further input."""
        count = self.architecture.actor.torso.dense[0].fan_in
        return int(self.encoder.feature_rows()[count]) if self.encoder else count

    def _widths_of(self, network: Network) -> list[int]:
        return self._widths[1 : 1 + len(network.torso.dense)]

    def _reserve(self, *shape: int) -> Place:
        place = Place(self.size, shape)
        self.size += round_up(math.prod(shape), self._shape.lanes)
        return place

    def _place_encoder(self, encoder: EncoderLayout) -> None:
        encoder.place(self._reserve)
        self.places |= encoder.places
        for torso in (each.torso for each in self.architecture.networks if each.torso.has_encoder):
            first = torso.dense[0]
            place = self.places[first.weight]
            self.places[first.weight] = place.scattered(
                encoder.feature_rows()[: first.fan_in], np.arange(first.outputs)
            )

    def _place_heads(self, network: Network) -> None:
        """They are stacked as one layer."""
        rows, width = round_up(network.outputs, TILE_ROWS), self._widths_of(network)[-1]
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
        for name, shape in self._tensor_shapes.items():
            self.places[name].write(flat, shape, tensors[name])
        return flat

    def unpack(self, flat: Array) -> Tensors:
        return {name: self.places[name].read(flat, s) for name, s in self._tensor_shapes.items()}

    def _has_many_outputs(self, batch: int) -> bool:
        return self._padded_outputs >= MANY_OUTPUTS and batch % self._tile_columns == 0

    def activations(self, batch: int) -> Struct:
        layers = 2 * self._depth if self._keeps_derivatives else self._depth
        inputs = max(each.torso.inputs for each in self.architecture.networks)
        inputs = round_up(inputs, ALIGNMENT if self.encoder else TILE_ROWS)
        members = [
            Field("input", (batch if self._takes_bytes else inputs * batch,)),
            *(self.encoder.activations(batch, self._takes_bytes) if self.encoder else ()),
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
            *(self.encoder.backward(batch) if self.encoder else ()),
        ]
        return Struct("Backward", members, has_lanes=False)

    def workspace(self, batch: int) -> Struct:
        return Struct("Workspace", [self.activations(batch), self.backward(batch)], has_lanes=False)

    def muon_workspace(self) -> Struct:
        square, largest = (self._widest**2,), (self._widest * max(self._widths[:-1]),)
        members = [Field("gram", square), Field("factor", square), Field("spare", largest)]
        return Struct("MuonWorkspace", members, has_lanes=False)

    def forward_sources(self, batch: int) -> list[Source]:
        encoder = self.encoder.forward_sources() if self.encoder else []
        matrices = ["nn/product.cl", "nn/sparse_product.cl", "nn/matrices.cl"]
        return [*matrices, self.activations(batch), *encoder, "nn/forward.cl"]

    def backward_sources(self, batch: int) -> list[Source]:
        encoder = self.encoder.backward_sources() if self.encoder else []
        return [self.backward(batch), *encoder, "nn/backward.cl"]

    def defines(self, batch: int) -> dict[str, object]:
        networks = self.architecture.networks
        # The heads come after DEPTH places, even if the torso stops early.
        layers = [(*n.torso.dense, *n.heads[:1] * self._depth)[: self._depth + 1] for n in networks]
        return (self.encoder.defines(batch) if self.encoder else {}) | {
            "ENCODED_NETWORKS": sum(each.torso.has_encoder for each in networks),
            "CONVOLUTIONS": len(networks[0].torso.convolutions),
            "MEMORY": self.encoder.memory if self.encoder else 0,
            "TAKES_BYTES": int(self._takes_bytes),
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
