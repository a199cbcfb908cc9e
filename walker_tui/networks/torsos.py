"""Torsos and whole networks that any algorithm can use."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol
from zlib import crc32

from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError
from walker_tui.networks.convolutions import convolutions_for, image_of, is_picture, usual_stack
from walker_tui.networks.description import (
    AUTOMATIC,
    BUILT_IN_TORSOS,
    CONVOLUTIONAL,
    Activation,
    Image,
    Layer,
    Memory,
    Network,
    Torso,
)

if TYPE_CHECKING:
    from walker_tui.networks.own_module import OwnModule


class TorsoKeys(Protocol):
    """The config's."""

    @property
    def torso(self) -> str: ...
    @property
    def convolutions(self) -> Sequence[str]: ...
    @property
    def hidden(self) -> Sequence[int]: ...
    @property
    def activation(self) -> Activation: ...
    @property
    def seed(self) -> int: ...


def torso_for(
    name: str, facts: EnvFacts, config: TorsoKeys, memory: int = 0, module_name: str = ""
) -> Torso:
    """The one that the config asks for. `memory` is a width."""
    hidden, activation = config.hidden, config.activation
    module = own_module(module_name or name, facts, config.torso, config.seed)
    if image := image_to_convolve(facts, config):
        stack, others = config.convolutions, facts.inputs - image.size
        torso = convolutional_torso(name, image, hidden, activation, stack, others)
    else:
        torso = dense_torso(name, facts.inputs, hidden, activation, module)
    return with_memory(torso, memory) if memory else torso


def image_to_convolve(facts: EnvFacts, config: TorsoKeys) -> Image | None:
    image = image_of(facts.observations)
    if config.torso == CONVOLUTIONAL or (config.torso == AUTOMATIC and config.convolutions):
        if not image:
            raise InputError(
                "convolutions need an observation that is one array with rows and columns, "
                f"which that of {facts.recipe.id} is not: set torso to dense"
            )
        return image
    return image if config.torso == AUTOMATIC and image and is_picture(image) else None


def own_module(network: str, facts: EnvFacts, torso: str, seed: int) -> "OwnModule | None":
    """It gets an observation in its own shape if that is one array of numbers, and else flat."""
    if torso in BUILT_IN_TORSOS:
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


def convolutional_torso(
    name: str,
    image: Image,
    hidden: Sequence[int],
    activation: Activation,
    stack: Sequence[str] = (),
    other_inputs: int = 0,
) -> Torso:
    layers = convolutions_for(image, stack or usual_stack(image))
    torso = Torso(image.size + other_inputs, activation, (), layers, image)
    features = torso.maps[-1].size + other_inputs
    return replace(torso, dense=dense_torso(name, features, hidden, activation).dense)


def with_memory(torso: Torso, width: int) -> Torso:
    first, *later = torso.dense
    memory = Memory(
        Layer("memory.input", (3 * width, first.fan_in)), Layer("memory.state", (3 * width, width))
    )
    first = replace(first, shape=(first.outputs, first.fan_in + width))
    return replace(torso, memory=memory, dense=(first, *later))


def with_head(name: str, torso: Torso, outputs: int) -> Network:
    """The head is numbered after the hidden layers."""
    return Network(torso, (Layer(f"{name}.{len(torso.dense)}", (outputs, torso.outputs)),))


def mlp(
    name: str, inputs: int, hidden: Sequence[int], outputs: int, activation: Activation
) -> Network:
    return with_head(name, dense_torso(name, inputs, hidden, activation), outputs)
