"""What a model is made of. It holds shapes and names, but no weights."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.networks.policy_heads import PolicyHead

if TYPE_CHECKING:
    from walker_tui.networks.own_module import OwnModule

Activation = Literal[
    "tanh", "relu", "leaky_relu", "elu", "sigmoid", "silu", "gelu"
]  # torch's names

AUTOMATIC = "auto"  # as the config key `torso`; any other value names the user's module
SIGMA = "sigma."  # before the name of a noisy tensor, it names the scale of that tensor's noise


@dataclass(frozen=True)
class Layer:
    """A dense layer, or a convolution if its shape has four numbers."""

    name: str
    shape: tuple[int, ...]  # outputs and inputs, then a filter's rows and columns
    is_noisy: bool = False
    stride: int = 1

    @cached_property
    def weight(self) -> str:
        return f"{self.name}.weight"

    @cached_property
    def bias(self) -> str:
        return f"{self.name}.bias"

    @property
    def outputs(self) -> int:
        return self.shape[0]

    @property
    def fan_in(self) -> int:
        return math.prod(self.shape[1:])

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {self.weight: self.shape, self.bias: (self.outputs,)}


class Image(NamedTuple):
    """How a flat input is read as a picture."""

    shape: tuple[int, int, int]  # as the env gives it
    order: tuple[int, int, int]  # of its axes, to make it [channel, row, column]

    @property
    def planes(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.order)

    @property
    def batch_order(self) -> tuple[int, ...]:
        return (0, *(axis + 1 for axis in self.order))


@dataclass(frozen=True)
class Torso:
    """Convolutions, if the input is a picture, and then dense layers. Each has the activation."""

    inputs: int
    activation: Activation
    dense: tuple[Layer, ...]
    convolutions: tuple[Layer, ...] = ()
    image: Image | None = None
    module: "OwnModule | None" = None  # the user's, in place of convolutions
    is_residual: bool = False  # the dense layers after the first are blocks of two

    @cached_property
    def skips(self) -> list[bool]:
        """For each dense layer, whether it adds its block's input before the activation."""
        widths = [layer.outputs for layer in self.dense]
        return [
            self.is_residual and depth in range(2, len(widths), 2) and width == widths[depth - 2]
            for depth, width in enumerate(widths)
        ]

    @property
    def outputs(self) -> int:
        return self.dense[-1].outputs


@dataclass(frozen=True)
class Network:
    """A torso, and linear heads that each read its output."""

    torso: Torso
    heads: tuple[Layer, ...]

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.torso.convolutions + self.torso.dense + self.heads

    @property
    def outputs(self) -> int:
        return sum(head.outputs for head in self.heads)


@dataclass(frozen=True)
class Architecture:
    """All that an algorithm learns. Its first network acts, as `policy_head` says."""

    networks: tuple[Network, ...]
    policy_head: PolicyHead

    @property
    def actor(self) -> Network:
        return self.networks[0]

    @property
    def inputs(self) -> int:
        return self.actor.torso.inputs

    @cached_property
    def layers(self) -> list[Layer]:
        return [layer for network in self.networks for layer in network.layers]

    @cached_property
    def hidden_layers(self) -> list[Layer]:
        """The torsos' dense layers, whose weights Muon may take."""
        return [layer for network in self.networks for layer in network.torso.dense]

    @cached_property
    def noisy_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.is_noisy]

    @cached_property
    def _modules(self) -> list["OwnModule"]:
        return [network.torso.module for network in self.networks if network.torso.module]

    @cached_property
    def frozen(self) -> list[str]:
        """Tensors that are saved, but not learned."""
        return [name for module in self._modules for name in module.frozen]

    def own_weights(self) -> Tensors:
        """Those that the user's modules come with."""
        return {name: each for module in self._modules for name, each in module.weights().items()}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every learned tensor, under its name in a checkpoint."""
        shapes = self.policy_head.shapes()
        shapes |= {name: tensor.shape for name, tensor in self.own_weights().items()}
        for layer in self.layers:
            shapes |= layer.shapes()
            if layer.is_noisy:
                shapes |= {SIGMA + name: shape for name, shape in layer.shapes().items()}
        return shapes

    @property
    def parameter_count(self) -> int:
        return sum(map(math.prod, self.shapes().values()))

    def zeros(self) -> Tensors:
        return {name: np.zeros(shape, np.float32) for name, shape in self.shapes().items()}
