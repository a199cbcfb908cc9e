"""From a policy's actions to an env's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate
from operator import getitem
from typing import Any, ClassVar

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped

LAYOUT_TENSOR = "action_layout"
BOUNDLESS = 1e30  # envs write "no bound" as infinity, or as the largest float


@dataclass(frozen=True)
class ActionBounds:
    """A Box. The policy's -1 to 1 spans it, except along an axis that lacks a bound."""

    low: Array
    high: Array
    choice_counts: ClassVar[tuple[int, ...]] = ()

    def __post_init__(self) -> None:
        if self.low.shape != self.high.shape:
            raise ValueError("action_bounds.low and action_bounds.high differ in shape")

    def __str__(self) -> str:
        return f"{self.size} continuous actions"

    @property
    def size(self) -> int:
        return self.low.size

    @property
    def width(self) -> int:
        """The numbers in one action."""
        return self.low.size

    @property
    def is_whole(self) -> bool:
        return self.low.dtype.kind != "f"

    @property
    def limits(self) -> Array:
        """Low and high, both finite."""
        return np.array([self.low, self.high], np.float64).clip(-BOUNDLESS, BOUNDLESS)

    @cached_property
    def centre_and_half_range(self) -> Array:
        low, high = self.limits
        is_bounded = (low > -BOUNDLESS) & (high < BOUNDLESS)
        centre = np.where(is_bounded, (high + low) / 2, np.clip(0, low, high))
        return np.array([centre, np.where(is_bounded, (high - low) / 2, 1)], np.float32)

    def to_env(self, actions: Array) -> Array:
        centre, half_range = self.centre_and_half_range
        scaled = centre + half_range * actions.reshape(actions.shape[:-1] + self.low.shape)
        inside = np.minimum(np.maximum(scaled, self.low), self.high)
        if self.is_whole:
            return np.asarray(np.rint(inside), self.low.dtype)
        return np.asarray(inside, self.low.dtype)  # in another type, it could round past a bound

    def tensors(self) -> Tensors:
        low, high = np.nan_to_num(self.low), np.nan_to_num(self.high)
        return {"action_bounds.low": low, "action_bounds.high": high}


@dataclass(frozen=True)
class Choices:
    """A Discrete space. The policy's action is one number: a choice's index."""

    size: int
    first: int = 0
    width: ClassVar[int] = 1

    def __str__(self) -> str:
        return f"{self.size} discrete actions"

    @property
    def choice_counts(self) -> tuple[int, ...]:
        return (self.size,)

    def to_env(self, actions: Array) -> Array:
        return np.asarray(actions[..., 0].astype(np.int64) + self.first)

    def tensors(self) -> Tensors:
        return {"action_choices": np.arange(self.size, dtype=np.int64) + self.first}


@dataclass(frozen=True)
class ChoiceArray:
    """A MultiDiscrete or MultiBinary space, or a Discrete one inside another space."""

    counts: Array
    first: Array  # of the same shape, and of the type that the env takes

    def __post_init__(self) -> None:
        if self.counts.shape != self.first.shape or (self.counts < 1).any():
            raise ValueError("the actions' counts do not fit their first choices")

    def __str__(self) -> str:
        return f"choices among {self.counts.tolist()}"

    @property
    def width(self) -> int:
        return self.counts.size

    @property
    def choice_counts(self) -> tuple[int, ...]:
        return tuple(self.counts.ravel().tolist())

    def to_env(self, actions: Array) -> Array:
        indices = actions.reshape(actions.shape[:-1] + self.first.shape)
        return np.asarray(indices.astype(self.first.dtype) + self.first)

    def tensors(self) -> Tensors:
        return {"counts": self.counts, "first": self.first}


@dataclass(frozen=True)
class ActionPart:
    path: tuple[str | int, ...]  # through dicts, and by number through tuples
    space: ChoiceArray | ActionBounds

    @property
    def example(self) -> Array:
        """An array of the shape and the type that the env takes."""
        return self.space.first if isinstance(self.space, ChoiceArray) else self.space.low

    @property
    def name(self) -> str:
        return ".".join(map(str, ("action", *self.path)))


@dataclass(frozen=True)
class CompositeActions:
    """Any other space. An action is one row: every choice, and then every continuous number.

    `to_env` keeps it a row, so that it fits in an array. `unflatten` gives the env's own form.
    """

    parts: tuple[ActionPart, ...]  # in the order of the space

    def __str__(self) -> str:
        return " and ".join(f"{part.space} as {part.name}" for part in self.parts)

    @cached_property
    def columns(self) -> list[tuple[ActionPart, slice]]:
        """In the order of a row."""
        ordered = sorted(self.parts, key=lambda part: isinstance(part.space, ActionBounds))
        ends = accumulate(part.space.width for part in ordered)
        return [(p, slice(end - p.space.width, end)) for p, end in zip(ordered, ends, strict=True)]

    @cached_property
    def choice_counts(self) -> tuple[int, ...]:
        return tuple(count for part in self.parts for count in part.space.choice_counts)

    @property
    def width(self) -> int:
        return sum(part.space.width for part in self.parts)

    @property
    def size(self) -> int:
        """The actor's outputs: a logit for each option of each choice, and then the means."""
        return sum(self.choice_counts) + self.width - len(self.choice_counts)

    def to_env(self, actions: Array) -> Array:
        row = np.empty(actions.shape, np.float64)
        for part, columns in self.columns:
            own = actions[..., columns]
            row[..., columns] = part.space.to_env(own).reshape(own.shape)
        return row

    def unflatten(self, row: Array) -> Any:
        """From `to_env`'s result. In a batch, each array has the batch's axis first."""
        arrays = {
            part.path: row[..., columns]
            .astype(part.example.dtype)
            .reshape(row.shape[:-1] + part.example.shape)[()]
            for part, columns in self.columns
        }
        return nested({part.path: arrays[part.path] for part in self.parts})

    def flatten_mask(self, mask: Any) -> Array:
        """It may be flat already, or a dict or tuple with a mask for each part."""
        is_nested = isinstance(mask, Mapping | tuple)
        paths = [part.path for part in self.parts if part.space.choice_counts]
        pieces = [reduce(getitem, path, mask) for path in paths] if is_nested else [mask]
        rows = [row for each in pieces for row in (each if isinstance(each, tuple) else [each])]
        return np.asarray(np.concatenate([*map(np.atleast_1d, rows)], axis=-1), bool)

    def tensors(self) -> Tensors:
        paths = json.dumps([part.path for part in self.parts])
        tensors = {LAYOUT_TENSOR: np.frombuffer(paths.encode(), np.uint8)}
        for number, part in enumerate(self.parts):
            tensors |= grouped(f"action_parts.{number}", part.space.tensors())
        return tensors


def nested(leaves: dict[tuple[str | int, ...], Any]) -> Any:
    if () in leaves:
        return leaves[()]
    keys = dict.fromkeys(path[0] for path in leaves)
    inner = {k: nested({p[1:]: leaf for p, leaf in leaves.items() if p[0] == k}) for k in keys}
    return tuple(inner.values()) if list(keys) == list(range(len(keys))) else inner


Actions = ActionBounds | Choices | CompositeActions


def actions_from(tensors: Tensors) -> Actions:
    if (choices := tensors.get("action_choices")) is not None:
        return Choices(len(choices), int(choices[0]))
    if LAYOUT_TENSOR not in tensors:
        return _bounds_from(tensors)
    parts = []
    for number, path in enumerate(json.loads(tensors[LAYOUT_TENSOR].tobytes())):
        own = group(f"action_parts.{number}", tensors)
        space = ChoiceArray(own["counts"], own["first"]) if "counts" in own else _bounds_from(own)
        parts.append(ActionPart(tuple(path), space))
    return CompositeActions(tuple(parts))


def _bounds_from(tensors: Tensors) -> ActionBounds:
    return ActionBounds(tensors["action_bounds.low"], tensors["action_bounds.high"])


def has_no_option(legal: Array, choice_counts: Sequence[int]) -> Array:
    """For each entry of a mask, whether the choice that it belongs to has no legal option."""
    has_some = np.logical_or.reduceat(legal, [0, *accumulate(choice_counts[:-1])], axis=-1)
    return np.repeat(~has_some, choice_counts, axis=-1)


def pack_forbidden(legal: Array) -> Array:
    """[..., choice] to 32-bit words, lowest bit first."""
    padding = [(0, 0)] * (legal.ndim - 1) + [(0, -legal.shape[-1] % 32)]
    return np.packbits(np.pad(~legal, padding), axis=-1, bitorder="little").view("<u4")


def unpack_legal(forbidden: Array, choices: int) -> Array:
    as_bytes = np.ascontiguousarray(forbidden, "<u4").view(np.uint8)
    return np.asarray(np.unpackbits(as_bytes, axis=-1, count=choices, bitorder="little") == 0)
