"""The actor and the critic: their table of tensors, their start, and a NumPy forward pass."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]
Activation = Literal["tanh", "relu"]
# What the actor's outputs are: a Gaussian's means, the same before a tanh, or logits.
Head = Literal["gaussian", "squashed", "categorical"]

NETWORKS = ("actor", "critic")
LOG_STD = "log_std"
HIDDEN_GAIN = 2**0.5
HEAD_GAINS = {"actor": 0.01, "critic": 1.0}


@dataclass(frozen=True)
class Layer:
    network: str
    depth: int
    inputs: int
    outputs: int
    is_head: bool

    @cached_property
    def weight(self) -> str:
        return f"{self.network}.{self.depth}.weight"

    @cached_property
    def bias(self) -> str:
        return f"{self.network}.{self.depth}.bias"


@dataclass(frozen=True)
class Architecture:
    observations: int
    actions: int
    hidden: tuple[int, ...]
    activation: Activation
    head: Head = "gaussian"

    @property
    def is_discrete(self) -> bool:
        return self.head == "categorical"

    @property
    def action_width(self) -> int:
        """The numbers in one action."""
        return 1 if self.is_discrete else self.actions

    def layers(self, network: str) -> list[Layer]:
        return self._layers[network]

    @cached_property
    def _layers(self) -> dict[str, list[Layer]]:
        return {
            network: [
                Layer(network, depth, *sides, is_head=depth == len(self.hidden))
                for depth, sides in enumerate(pairwise((self.observations, *self.hidden, outputs)))
            ]
            for network, outputs in zip(NETWORKS, (self.actions, 1), strict=True)
        }

    def all_layers(self) -> list[Layer]:
        return [layer for network in NETWORKS for layer in self.layers(network)]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The one table behind device offsets, torch's parameters and checkpoint keys."""
        shapes: dict[str, tuple[int, ...]] = {} if self.is_discrete else {LOG_STD: (self.actions,)}
        for layer in self.all_layers():
            shapes[layer.weight] = (layer.outputs, layer.inputs)
            shapes[layer.bias] = (layer.outputs,)
        return shapes

    def zeros(self) -> Tensors:
        return {name: np.zeros(shape, np.float32) for name, shape in self.shapes().items()}

    def initial_weights(self, random: np.random.Generator, log_std: float) -> Tensors:
        weights = self.zeros()
        if not self.is_discrete:
            weights[LOG_STD][:] = log_std
        for layer in self.all_layers():
            gain = HEAD_GAINS[layer.network] if layer.is_head else HIDDEN_GAIN
            weights[layer.weight][:] = gain * _orthogonal(random, layer.outputs, layer.inputs)
        return weights

    def layer_sums(self, weights: Tensors, network: str, inputs: Array) -> list[Array]:
        """Each layer's output before its activation. The last is the network's output."""
        sums = []
        for layer in self.layers(network):
            sums.append(inputs @ weights[layer.weight].T + weights[layer.bias])
            if not layer.is_head:
                inputs = np.tanh(sums[-1]) if self.activation == "tanh" else np.maximum(sums[-1], 0)
        return sums

    def forward(self, weights: Tensors, network: str, inputs: Array) -> Array:
        return self.layer_sums(weights, network, inputs)[-1]

    def actor_outputs(self, weights: Tensors, inputs: Array) -> Array:
        return self.forward(weights, "actor", inputs)


def grouped(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def group(prefix: str, tensors: Tensors) -> Tensors:
    """The inverse of `grouped`."""
    start = f"{prefix}."
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}


def _orthogonal(random: np.random.Generator, rows: int, columns: int) -> Array:
    basis, triangle = np.linalg.qr(random.standard_normal((max(rows, columns), min(rows, columns))))
    basis *= np.sign(np.diag(triangle))
    return basis if rows >= columns else basis.T
