"""From a policy's actions to an env's."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from walker_tui.arrays import Array, Tensors

BOUNDLESS = 1e30  # envs write "no bound" as infinity, or as the largest float


@dataclass(frozen=True)
class ActionBounds:
    """A Box. The policy's -1 to 1 spans it, except along an axis that lacks a bound."""

    low: Array
    high: Array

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

    def to_env(self, actions: Array) -> Array:
        return np.asarray(actions[..., 0].astype(np.int64) + self.first)

    def tensors(self) -> Tensors:
        return {"action_choices": np.arange(self.size, dtype=np.int64) + self.first}


Actions = ActionBounds | Choices


def actions_from(tensors: Tensors) -> Actions:
    if (choices := tensors.get("action_choices")) is not None:
        return Choices(len(choices), int(choices[0]))
    return ActionBounds(tensors["action_bounds.low"], tensors["action_bounds.high"])
