"""Gymnasium's spaces, in the forms that a checkpoint can hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from walker_tui.envs.actions import (
    ActionBounds,
    ActionPart,
    Actions,
    ChoiceArray,
    Choices,
    CompositeActions,
)
from walker_tui.envs.observations import ObservationLayout, Part
from walker_tui.errors import InputError

MOST_CHOICES = 2**24  # a choice's index must be exact as a float32

Path = tuple[str | int, ...]  # through dicts and tuples


def actions_of(space: spaces.Space[Any]) -> Actions:
    if isinstance(space, spaces.Box) and space.low.size:
        return ActionBounds(space.low, space.high)
    if isinstance(space, spaces.Discrete) and space.n <= MOST_CHOICES:
        return Choices(int(space.n), int(space.start))
    return CompositeActions(tuple(_action_parts(space, ())))


def _action_parts(space: spaces.Space[Any], path: Path) -> Iterator[ActionPart]:
    if isinstance(space, spaces.Dict | spaces.Tuple) and len(space):
        for key, member in _members(space):
            yield from _action_parts(member, (*path, key))
    elif isinstance(space, spaces.Box) and space.low.size:
        yield ActionPart(path, ActionBounds(space.low, space.high))
    elif isinstance(space, spaces.MultiBinary):
        yield ActionPart(path, ChoiceArray(np.full(space.shape, 2), np.zeros(space.shape, np.int8)))
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = np.array(space.n if isinstance(space, spaces.Discrete) else space.nvec, np.int64)
        if (counts > MOST_CHOICES).any():
            raise InputError(f"a choice may have at most {MOST_CHOICES:,} options")
        yield ActionPart(path, ChoiceArray(counts, np.array(space.start, space.dtype)))
    else:
        supported = "Box, Discrete, MultiDiscrete and MultiBinary, also in a Dict or a Tuple"
        raise InputError(f"{_named(space)} actions are not supported, only {supported}")


class LeftOut(spaces.Box):
    """Stands for a part of an observation that cannot be flattened. It holds no numbers."""

    def __init__(self, original: spaces.Space[Any]) -> None:
        super().__init__(0, 0, (0,), np.float32)
        self.kind = _named(original)


def usable(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """An observation space with `LeftOut` in place of what the networks cannot read."""
    if isinstance(space, spaces.Dict) and len(space):
        return spaces.Dict([(key, usable(member)) for key, member in space.items()])
    if isinstance(space, spaces.Tuple) and len(space):
        return spaces.Tuple(map(usable, space.spaces))
    return space if _can_be_flattened(space) else LeftOut(space)


def left_out(space: spaces.Space[Any], name: str = "observation") -> dict[str, str]:
    """For a `usable` space: the kind of each part that was left out, by its name."""
    found = {name: space.kind} if isinstance(space, LeftOut) else {}
    for key, member in _members(space):
        found |= left_out(member, f"{name}[{key!r}]")
    return found


def layout_of(space: spaces.Space[Any]) -> ObservationLayout:
    space = usable(space)
    if not (parts := list(_parts(space, ()))):
        kinds = " and ".join(dict.fromkeys(left_out(space).values()))
        raise InputError(f"{kinds} observations are not supported: they cannot be flattened")
    if None in parts:  # Text and OneOf, which only Gymnasium can flatten
        return ObservationLayout.flat(spaces.flatdim(space))
    return ObservationLayout(tuple(filter(None, parts)))


def _named(space: spaces.Space[Any]) -> str:
    return type(space).__name__


def _members(space: spaces.Space[Any]) -> list[tuple[str | int, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple | spaces.OneOf) else []


def _can_be_flattened(space: spaces.Space[Any]) -> bool:
    if members := _members(space):
        return all(_can_be_flattened(member) for _, member in members)
    arrays = spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete
    return isinstance(space, arrays | spaces.Text)


def _parts(space: spaces.Space[Any], path: Path) -> Iterator[Part | None]:
    if isinstance(space, LeftOut):
        return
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
