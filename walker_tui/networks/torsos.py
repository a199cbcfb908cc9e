"""Torsos and whole networks that any algorithm can use."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.observations import ObservationLayout
from walker_tui.networks.description import AUTOMATIC, Activation, Image, Layer, Network, Torso

if TYPE_CHECKING:
    from walker_tui.networks.own_module import OwnModule

SMALLEST_IMAGE, LARGE_IMAGE, MOST_CHANNELS = 8, 36, 16
# Filters, size and stride. The large ones are DQN's (Mnih and others, 2015).
LARGE_CONVOLUTIONS = ((32, 8, 4), (64, 4, 2), (64, 3, 1))
SMALL_CONVOLUTIONS = ((16, 3, 1), (16, 3, 2))


def own_module(network: str, facts: EnvFacts, torso: str, seed: int) -> "OwnModule | None":
    """It gets an observation in its own shape if that is one array of numbers, and else flat."""
    if torso == AUTOMATIC:
        return None
    source = facts.recipe.code.find("torso", torso)
    from walker_tui.networks.own_module import OwnModule

    part, *others = facts.observations.parts
    shape = (facts.inputs,) if others or part.categories or facts.extra_inputs else part.shape
    return OwnModule(f"{network}.module", source, shape or (1,), seed + crc32(network.encode()))


def dense_torso(
    name: str,
    inputs: int,
    hidden: Sequence[int],
    activation: Activation,
    module: "OwnModule | None" = None,
) -> Torso:
    """Its layers are NAME.0, NAME.1 and so on. They follow `module`, if there is one."""
    layers = tuple(
        Layer(f"{name}.{depth}", (after, before))
        for depth, (before, after) in enumerate(
            pairwise((module.outputs if module else inputs, *hidden))
        )
    )
    return Torso(inputs, activation, layers, module=module)


def mlp(
    name: str,
    inputs: int,
    hidden: Sequence[int],
    outputs: int,
    activation: Activation,
    module: "OwnModule | None" = None,
) -> Network:
    """A dense torso with one head, which is numbered after the hidden layers."""
    torso = dense_torso(name, inputs, hidden, activation, module)
    return Network(torso, (Layer(f"{name}.{len(hidden)}", (outputs, torso.outputs)),))


def image_of(layout: ObservationLayout) -> Image | None:
    """None unless the observation is one array that could be a picture."""
    part, *others = layout.parts
    if others or part.categories or len(part.shape) not in (2, 3):
        return None
    shape = (part.shape[0], part.shape[1], part.shape[2] if len(part.shape) == 3 else 1)
    has_channels_last = shape[2] <= shape[0]
    image = Image(shape, (2, 0, 1) if has_channels_last else (0, 1, 2))
    channels, *sides = image.planes
    return image if channels <= MOST_CHANNELS and min(sides) >= SMALLEST_IMAGE else None


def convolutional_torso(
    name: str, image: Image, hidden: Sequence[int], activation: Activation
) -> Torso:
    channels, sides = image.planes[0], np.array(image.planes[1:])
    plan = LARGE_CONVOLUTIONS if min(sides) >= LARGE_IMAGE else SMALL_CONVOLUTIONS
    layers = []
    for depth, (filters, size, stride) in enumerate(plan):
        # A filter grows by what its strides leave over, so that no edge goes unseen.
        strides, spare = np.divmod(sides - size, stride)
        shape = (filters, channels, *(size + spare).tolist())
        layers.append(Layer(f"convolution.{depth}", shape, stride=stride))
        channels, sides = filters, strides + 1
    dense = dense_torso(name, channels * int(sides.prod()), hidden, activation).dense
    return Torso(math.prod(image.shape), activation, dense, tuple(layers), image)
