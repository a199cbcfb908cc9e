"""Envs as a host collector sees them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.errors import EnvError

INFO_PREFIX = "info/"  # of the metrics and the columns that come from `Episode.info`
MOST_INFO_NUMBERS = 20


class Episode(NamedTuple):
    score: float  # the env's own reward, unshaped
    length: int
    info: Mapping[str, float] = {}  # the numbers in its last step's


class Transition(NamedTuple):
    """One step of every env. An env whose episode ended has already been reset."""

    observation: Array  # after any reset
    final_observation: Array  # before it
    reward: Array
    score: Array  # of the episode so far, this step included
    length: Array
    terminated: Array
    truncated: Array
    info: Tensors  # by the names of `EnvFacts.info_fields`
    last_infos: Sequence[Mapping[str, float]] = ()  # for each episode that ended, or for none

    @classmethod
    def stacked(cls, steps: Sequence["Transition"]) -> "Transition":
        """Many steps as arrays of [step, env, ...]."""
        *arrays, infos, last_infos = zip(*steps, strict=True)
        info = {name: np.array([each[name] for each in infos]) for name in infos[0]}
        return cls._make(
            [*map(np.array, arrays), info, [each for step in last_infos for each in step]]
        )

    def without_observations(self) -> "Transition":
        """Pictures are slow to stack."""
        nothing = self.observation[:, :0]
        return self._replace(observation=nothing, final_observation=nothing)

    @property
    def ended(self) -> Array:
        return np.asarray(self.terminated | self.truncated)

    def episodes(self) -> list[Episode]:
        """Those that ended."""
        ended = self.ended
        scores, lengths = self.score[ended].tolist(), self.length[ended].tolist()
        return list(map(Episode, scores, lengths, self.last_infos or [{}] * len(scores)))


def in_bytes(after: Transition) -> Transition:
    """For an env whose observations fit them. Pictures then take a quarter of the memory."""
    return after._replace(
        observation=after.observation.astype(np.uint8, copy=False),
        final_observation=after.final_observation.astype(np.uint8, copy=False),
    )


class Restorable(Protocol):
    def state(self) -> Tensors: ...

    def load(self, state: Tensors) -> None: ...


class Envs(Restorable, Protocol):
    def observe(self) -> Array: ...

    def legal(self, is_final: bool = False) -> Array | None:
        """[env, choice]: the moves open now, or at the last final observations. None if all are."""

    def step(self, actions: Array) -> Transition:
        """Takes the env's own actions."""


class HostEnvs(Envs, Protocol):
    """Their state is `episodes`, the number that each has begun."""

    def close(self) -> None:
        """If they are observed again, new ones are made, and each starts its next episode."""


def finite(values: Array, what: str) -> Array:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise EnvError(f"the env returned {what} that is NaN or infinite")
    return values
