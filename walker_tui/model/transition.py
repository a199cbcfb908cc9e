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
    fell: Array  # a walker, or the laser caught it
    metres: Array  # that a walker moved forwards


class Restorable(Protocol):
    def state(self) -> Tensors: ...

    def load(self, state: Tensors) -> None: ...


class Envs(Restorable, Protocol):
    def observe(self) -> Array: ...

    def legal(self, is_final: bool = False) -> Array | None:
        """[env, choice]: the moves open now, or at the last final observations. None if all are."""

    def step(self, actions: Array) -> Transition:
        """Takes the env's own actions."""
