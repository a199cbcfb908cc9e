"""Rainbow's network: its table of tensors, its start, its noise, and a NumPy forward pass."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from walker_tui.model.network import Activation, Array, Head, Tensors
from walker_tui.model.observations import ObservationLayout

SIGMA = "sigma."  # before the name of the tensor whose noise it scales
SMALLEST_IMAGE, LARGE_IMAGE, MOST_CHANNELS = 8, 36, 16
# Filters, size and stride. The large ones are DQN's (Mnih and others, 2015).
LARGE_TORSO = ((32, 8, 4), (64, 4, 2), (64, 3, 1))
SMALL_TORSO = ((16, 3, 1), (16, 3, 2))
TEMPERATURE = 0.01  # of the range of values, where actions are sampled instead of taken greedily

Number = TypeVar("Number", bound=Any)  # NumPy's arrays, or torch's


class Image(NamedTuple):
    shape: tuple[int, int, int]  # as the env gives it
    order: tuple[int, int, int]  # of its axes, to make it [channel, row, column]

    @classmethod
    def of(cls, layout: ObservationLayout) -> "Image | None":
        (part, *others), shape = layout.parts, layout.parts[0].shape
        if others or part.categories or len(shape) not in (2, 3):
            return None
        full = (shape[0], shape[1], shape[2] if len(shape) == 3 else 1)
        image = cls(full, (2, 0, 1) if full[2] <= full[0] else (0, 1, 2))
        channels, *sides = image.planes
        return image if channels <= MOST_CHANNELS and min(sides) >= SMALLEST_IMAGE else None

    @property
    def planes(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.order)


class QLayer(NamedTuple):
    name: str
    shape: tuple[int, ...]  # outputs and inputs, and a filter's rows and columns
    is_noisy: bool = False
    stride: int = 1

    @property
    def weight(self) -> str:
        return f"{self.name}.weight"

    @property
    def bias(self) -> str:
        return f"{self.name}.bias"

    @property
    def fan_in(self) -> int:
        return math.prod(self.shape[1:])


@dataclass(frozen=True)
class QNetwork:
    """It offers a `Policy` what an `Architecture` does."""

    observations: int
    actions: int
    hidden: tuple[int, ...]
    activation: Activation
    image: Image | None
    atoms: int  # 1 is a plain value, in place of a distribution
    value_range: tuple[float, float]
    is_duelling: bool
    is_noisy: bool

    head: ClassVar[Head] = "categorical"
    is_discrete: ClassVar[bool] = True

    @cached_property
    def support(self) -> Array:
        return np.linspace(*self.value_range, self.atoms, dtype=np.float32)

    @cached_property
    def convolutions(self) -> list[QLayer]:
        if not self.image:
            return []
        channels, sides = self.image.planes[0], np.array(self.image.planes[1:])
        layers: list[QLayer] = []
        for filters, size, stride in LARGE_TORSO if min(sides) >= LARGE_IMAGE else SMALL_TORSO:
            # A filter grows by what its strides leave over, so that no edge goes unseen.
            strides, spare = np.divmod(sides - size, stride)
            shape = (filters, channels, *(size + spare).tolist())
            layers.append(QLayer(f"convolution.{len(layers)}", shape, stride=stride))
            channels, sides = filters, strides + 1
        return layers

    @cached_property
    def dense_layers(self) -> list[QLayer]:
        inputs, sides = self.observations, np.array(self.image.planes[1:] if self.image else ())
        for layer in self.convolutions:
            sides = (sides - layer.shape[2:]) // layer.stride + 1
            inputs = layer.shape[0] * int(sides.prod())
        return [
            QLayer(f"dense.{depth}", (after, before), self.is_noisy and depth > 0)
            for depth, (before, after) in enumerate(pairwise((inputs, *self.hidden)))
        ]

    @cached_property
    def heads(self) -> list[QLayer]:
        widths = {"advantage": self.actions} | ({"value": 1} if self.is_duelling else {})
        return [
            QLayer(name, (width * self.atoms, self.hidden[-1]), self.is_noisy)
            for name, width in widths.items()
        ]

    def all_layers(self) -> list[QLayer]:
        return self.convolutions + self.dense_layers + self.heads

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {}
        for layer in self.all_layers():
            for prefix in ("", SIGMA) if layer.is_noisy else ("",):
                shapes |= {prefix + layer.weight: layer.shape, prefix + layer.bias: layer.shape[:1]}
        return shapes

    def initial_weights(self, random: np.random.Generator, noise: float) -> Tensors:
        weights = {}
        for layer in self.all_layers():
            bound = layer.fan_in**-0.5
            for name, shape in {layer.weight: layer.shape, layer.bias: layer.shape[:1]}.items():
                weights[name] = random.uniform(-bound, bound, shape).astype(np.float32)
                if layer.is_noisy:
                    weights[SIGMA + name] = np.full(shape, noise * bound, np.float32)
        return weights

    def draw_noise(self, random: np.random.Generator) -> Tensors:
        """Factorised (Fortunato and others, 2018): a number for each input and each output."""
        noise = {}
        for layer in (each for each in self.all_layers() if each.is_noisy):
            drawn = random.standard_normal(sum(layer.shape), np.float32)
            factors, outputs = np.copysign(np.sqrt(np.abs(drawn)), drawn), layer.shape[0]
            noise[layer.weight] = factors[:outputs, None] * factors[outputs:]
            noise[layer.bias] = factors[:outputs]
        return noise

    def hidden_sums(self, weights: Tensors, inputs: Array) -> list[Array]:
        """Each hidden layer's output before its activation, for a batch."""
        sums = []
        if self.image:
            inputs = inputs.reshape(-1, *self.image.shape).transpose(
                0, *np.add(self.image.order, 1)
            )
        for layer in self.convolutions:
            windows = sliding_window_view(inputs, layer.shape[2:], (2, 3))
            windows = windows[:, :, :: layer.stride, :: layer.stride]
            filtered = np.tensordot(windows, weights[layer.weight], ((1, 4, 5), (1, 2, 3)))
            sums.append(np.moveaxis(filtered + weights[layer.bias], -1, 1))
            inputs = self._activated(sums[-1])
        for layer in self.dense_layers:
            flat = inputs.reshape(-1, layer.fan_in)
            sums.append(flat @ weights[layer.weight].T + weights[layer.bias])
            inputs = self._activated(sums[-1])
        return sums

    def _activated(self, sums: Array) -> Array:
        return np.asarray(np.tanh(sums) if self.activation == "tanh" else np.maximum(sums, 0))

    def joined(self, heads: list[Number]) -> Number:
        """The heads' outputs as [sample, action, atom]."""
        outputs: Number = heads[0].reshape(-1, self.actions, self.atoms)
        if self.is_duelling:
            outputs = outputs + (heads[1] - outputs.mean(1))[:, None]
        return outputs

    def values(self, weights: Tensors, inputs: Array) -> Array:
        """Each action's expected return, for one observation or a batch."""
        last = self._activated(self.hidden_sums(weights, inputs)[-1])
        outputs = self.joined([last @ weights[h.weight].T + weights[h.bias] for h in self.heads])
        if self.atoms > 1:
            chances = np.exp(outputs - outputs.max(-1, keepdims=True))
            outputs = chances @ self.support / chances.sum(-1)
        return np.asarray(outputs.reshape(*inputs.shape[:-1], self.actions))

    @property
    def sharpness(self) -> float:
        return 1 / (TEMPERATURE * (self.value_range[1] - self.value_range[0]))

    def actor_outputs(self, weights: Tensors, inputs: Array) -> Array:
        """Logits, of which the largest is the greedy action's."""
        return self.values(weights, inputs) * self.sharpness


def with_noise(weights: dict[str, Number], noise: dict[str, Number]) -> dict[str, Number]:
    """The weights that one pass uses, without their noise's scales."""
    return {
        name: weight + weights[SIGMA + name] * noise[name] if name in noise else weight
        for name, weight in weights.items()
        if not name.startswith(SIGMA)
    }
