"""What a model is made of. It holds shapes and names, but no weights."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.networks.policy_heads import PolicyHead

if TYPE_CHECKING:
    from walker_tui.networks.own_module import OwnModule

Activation = Literal[
    "tanh", "relu", "leaky_relu", "elu", "sigmoid", "silu", "gelu"
]  # torch's names

# Values of the config key `torso`. Any other names the user's module.
AUTOMATIC, DENSE, CONVOLUTIONAL = BUILT_IN_TORSOS = ("auto", "dense", "conv")
SIGMA = "sigma."  # before the name of a noisy tensor, it names the scale of that tensor's noise


@dataclass(frozen=True)
class Layer:
    """A dense layer, or a convolution if its shape has four numbers."""

    name: str
    shape: tuple[int, ...]  # outputs and inputs, then a filter's rows and columns
    is_noisy: bool = False
    stride: int = 1
    padding: int = 0  # zeros around a convolution's input
    ends_block: bool = False  # a convolution that adds the input of the one before it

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
    """The axes of a flat picture. Channels that come before the rows count as frames."""

    frames: int
    rows: int
    columns: int
    channels: int

    @property
    def size(self) -> int:
        return math.prod(self)

    @property
    def planes(self) -> tuple[int, int, int]:
        """Its shape for a convolution, after a batch's axes are put in `PLANES_ORDER`."""
        return self.frames * self.channels, self.rows, self.columns

    def after(self, layer: Layer) -> "Image":
        rows, columns = (
            (side + 2 * layer.padding - size) // layer.stride + 1
            for side, size in zip((self.rows, self.columns), layer.shape[2:], strict=True)
        )
        return Image(1, rows, columns, layer.outputs)


PLANES_ORDER = (0, 1, 4, 2, 3)


class Memory(NamedTuple):
    """A gated recurrent unit (Cho and others, 2014), in the form of torch's `GRUCell`.

    Each layer's outputs are the reset gate's, the update gate's and the candidate's, in turn.
    """

    from_input: Layer
    from_state: Layer

    @property
    def width(self) -> int:
        return self.from_state.fan_in


@dataclass(frozen=True)
class Torso:
    """Convolutions, if the input begins with a picture, then any memory, and then dense layers.

    The dense layers read the *features*: the last convolution's output as [filter, row, column],
    the rest of the input, and the memory's new state. The first two are the memory's input.
    Networks whose torsos have convolutions or memory share them.
    """

    inputs: int
    activation: Activation
    dense: tuple[Layer, ...]
    convolutions: tuple[Layer, ...] = ()
    image: Image | None = None
    module: "OwnModule | None" = None  # the user's, in place of convolutions
    is_residual: bool = False  # the dense layers after the first are blocks of two
    memory: Memory | None = None

    @property
    def has_encoder(self) -> bool:
        """Whether its features are anything but its input."""
        return bool(self.convolutions or self.memory)

    @property
    def pixels(self) -> int:
        return self.image.size if self.image else 0

    @cached_property
    def maps(self) -> list[Image]:
        """The picture, and each convolution's output."""
        if not self.image:
            return []
        return list(accumulate(self.convolutions, Image.after, initial=self.image))

    @property
    def convolution_products(self) -> int:
        """The multiplications that one picture takes."""
        outputs = zip(self.convolutions, self.maps[1:], strict=True)
        return sum(layer.fan_in * output.size for layer, output in outputs)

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
        torso = self.torso
        return (*torso.convolutions, *(torso.memory or ()), *torso.dense, *self.heads)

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
        return list(dict.fromkeys(layer for each in self.networks for layer in each.layers))

    def takes_bytes(self, observes_bytes: bool) -> bool:
        """Whether samples are kept as raw pictures, and normalised only when they are used."""
        return observes_bytes and self.actor.torso.pixels == self.inputs

    @property
    def memory_width(self) -> int:
        memory = self.actor.torso.memory
        return memory.width if memory else 0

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

    @property
    def flops(self) -> int:
        """Of all the networks' forward passes, for one sample."""
        return 2 * (self.parameter_count + self.actor.torso.convolution_products)

    def zeros(self) -> Tensors:
        return {name: np.zeros(shape, np.float32) for name, shape in self.shapes().items()}
