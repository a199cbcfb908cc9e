"""Gymnasium's spaces, in the forms that a checkpoint can hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.envs.actions import ActionBounds, Actions, Choices
from walker_tui.envs.observations import ObservationLayout, Part
from walker_tui.errors import InputError

MOST_CHOICES = 2**24  # a choice's index must be exact as a float32


def actions_of(space: spaces.Space[Any]) -> Actions:
    if isinstance(space, spaces.Box) and space.low.size:
        return ActionBounds(space.low, space.high)
    if isinstance(space, spaces.Discrete) and space.n <= MOST_CHOICES:
        return Choices(int(space.n), int(space.start))
    raise InputError(f"{_named(space)} actions are not supported, only Box and Discrete")


def layout_of(space: spaces.Space[Any]) -> ObservationLayout:
    for unfit in _unflattenable(space):
        raise InputError(
            f"{_named(unfit)} observations are not supported: they cannot be flattened"
        )
    parts = list(_parts(space, ()))
    if None in parts:  # Text and OneOf, which only Gymnasium can flatten
        return ObservationLayout.flat(spaces.flatdim(space))
    return ObservationLayout(tuple(filter(None, parts)))


def _named(space: spaces.Space[Any]) -> str:
    return type(space).__name__


def _members(space: spaces.Space[Any]) -> list[tuple[str | int, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple | spaces.OneOf) else []


def _unflattenable(space: spaces.Space[Any]) -> Iterator[spaces.Space[Any]]:
    for _, member in _members(space):
        yield from _unflattenable(member)
    arrays = spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete
    if not (isinstance(space, arrays | spaces.Text) or _members(space)):
        yield space


def _parts(space: spaces.Space[Any], path: tuple[str | int, ...]) -> Iterator[Part | None]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, member in _members(space):
            yield from _parts(member, (*path, key))
    elif isinstance(space, spaces.Box | spaces.MultiBinary):
        yield Part(path, tuple(map(int, space.shape)))
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
        pairs = zip(np.ravel(space.start).tolist(), np.ravel(counts).tolist(), strict=True)
        yield Part(path, np.shape(counts), tuple(pairs))
    else:
        yield None
