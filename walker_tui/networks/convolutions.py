"""Which observations are pictures, and the stacks of convolutions that read them."""

import re
from collections.abc import Sequence

import numpy as np

from walker_tui.envs.observations import ObservationLayout
from walker_tui.errors import InputError
from walker_tui.networks.description import Image, Layer

SMALLEST_IMAGE, LARGE_IMAGE, MOST_CHANNELS = 8, 36, 16

# An entry of the config key `convolutions`: FILTERSxSIZE/STRIDE, or a residual block.
RESIDUAL = "residual"
PLAIN = re.compile(r"([1-9]\d{0,2})x([1-9]\d?)(?:/([1-9]\d?))?( padded)?")
BLOCK_SIZE = 3

LARGE_STACK = ("32x8/4", "64x4/2", "64x3")  # DQN's (Mnih and others, 2015)
SMALL_STACK = ("16x3", "16x3/2")
TINY_STACK = ("16x3 padded", RESIDUAL)


def image_of(layout: ObservationLayout) -> Image | None:
    """None unless the observation is one array with rows and columns."""
    part, *others = layout.parts
    if others or part.categories:
        return None
    match part.shape:
        case (rows, columns):
            return Image(1, rows, columns, 1)
        case (rows, columns, channels) if channels <= rows:
            return Image(1, rows, columns, channels)
        case (frames, rows, columns):
            return Image(frames, rows, columns, 1)
        case (frames, rows, columns, channels) if channels <= rows:
            return Image(frames, rows, columns, channels)
        case (frames, channels, rows, columns):
            return Image(frames * channels, rows, columns, 1)
    return None


def is_picture(image: Image) -> bool:
    """A smaller or a deeper array is more likely a table or a board."""
    channels, *sides = image.planes
    return channels <= MOST_CHANNELS and min(sides) >= SMALLEST_IMAGE


def usual_stack(image: Image) -> Sequence[str]:
    side = min(image.rows, image.columns)
    if side < SMALLEST_IMAGE:
        return TINY_STACK
    return LARGE_STACK if side >= LARGE_IMAGE else SMALL_STACK


def convolutions_for(image: Image, stack: Sequence[str]) -> tuple[Layer, ...]:
    channels, *sides = image.planes
    layers: list[Layer] = []

    def add(filters: int, size: int, stride: int, padding: int, ends_block: bool = False) -> None:
        nonlocal channels, sides
        if min(sides) + 2 * padding < size:
            reached = "×".join(map(str, sides))
            raise InputError(f"convolutions: {entry} does not fit the {reached} picture before it")
        # A filter grows by what its strides leave over, so that no edge goes unseen.
        strides, spare = np.divmod(np.add(sides, 2 * padding - size), stride)
        name, shape = f"convolution.{len(layers)}", (filters, channels, *(size + spare).tolist())
        layers.append(Layer(name, shape, stride=stride, padding=padding, ends_block=ends_block))
        channels, sides = filters, (strides + 1).tolist()

    for entry in stack:
        if plain := PLAIN.fullmatch(entry):
            filters, size, stride = (int(number or 1) for number in plain.groups()[:3])
            add(filters, size, stride, size // 2 if plain[4] else 0)
        else:
            for ends_block in (False, True):
                add(channels, BLOCK_SIZE, 1, BLOCK_SIZE // 2, ends_block)
    return tuple(layers)
