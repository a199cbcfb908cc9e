"""Envs as a host collector sees them."""

from typing import NamedTuple, Protocol

from walker_tui.model.network import Array, Tensors


class Transition(NamedTuple):
    """One step of every env. An env whose episode ended has already been reset."""

    observation: Array  # after any reset
    final_observation: Array  # before it
    reward: Array
    score: Array  # of the episode so far, this step included
    length: Array
    terminated: Array
    truncated: Array


class Restorable(Protocol):
    def state(self) -> Tensors: ...

    def load(self, state: Tensors) -> None: ...


class Envs(Restorable, Protocol):
    def observe(self) -> Array: ...

    def step(self, actions: Array) -> Transition:
        """Takes actions as sampled; the envs clip them."""
