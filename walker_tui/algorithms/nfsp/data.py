"""The data that passes between a collector, the two memories and a learner."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.actions import pack_forbidden, unpack_legal
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.optimiser import Model, OptimiserSettings

NO_MOVE = -1


@dataclass(frozen=True)
class Packing:
    """A position as 32-bit words: the observation, as bytes if it fits them, and then the mask."""

    inputs: int
    actions: int
    is_bytes: bool

    @classmethod
    def of(cls, facts: EnvFacts) -> "Packing":
        return cls(facts.observations.size, facts.actions.size, facts.observes_bytes)

    @property
    def input_words(self) -> int:
        return -(-self.inputs // 4) if self.is_bytes else self.inputs

    @property
    def words(self) -> int:
        return self.input_words - (-self.actions // 32)

    def _numbers(self, positions: Array) -> Array:
        return positions.view(np.uint8 if self.is_bytes else np.float32)[..., : self.inputs]

    def pack(self, observations: Array, legal: Array) -> Array:
        positions = np.zeros((len(legal), self.words), np.uint32)
        self._numbers(positions)[:] = observations
        positions[:, self.input_words :] = pack_forbidden(legal)
        return positions

    def unpack(self, positions: Array) -> tuple[Array, Array]:
        legal = unpack_legal(positions[..., self.input_words :], self.actions)
        return self._numbers(positions).astype(np.float32), legal

    def defines(self) -> dict[str, object]:
        sizes = {"INPUT_WORDS": self.input_words, "POSITION_WORDS": self.words}
        return sizes | {"IS_BYTES": int(self.is_bytes), "ACTIONS": self.actions}


class Moves(NamedTuple):
    """Arrays of [step, env, ...]."""

    position: Array
    action: Array
    best_action: Array  # the best response's own choice if it was playing, and else `NO_MOVE`
    reward: Array  # the mover's
    sign: Array  # 1 if the same player moves next, -1 if the other does, and 0 at the end


class Samples(NamedTuple):
    """As many from the reservoir as from the replay buffer."""

    remembered: Array  # a position, and in one more word the move that a best response made there
    position: Array
    action: Array
    reward: Array
    discount: Array  # 0 if the game ended before the same player's next turn
    next_position: Array


class Losses(NamedTuple):
    average_loss: float
    response_loss: float


class Learner(Protocol):
    @property
    def model(self) -> Model: ...

    def learn(self, samples: Samples, mini_batch_size: int, settings: OptimiserSettings) -> Losses:
        """A step for each minibatch. The targets come from the weights before the first."""

    def last_gradients(self) -> Tensors: ...


class Mixture(NamedTuple):
    anticipation: float  # the share of its hands that a player plays by the best response
    epsilon: float  # the share of those moves that are random


class Collector(Protocol):
    def collect(self, responding: Array, mixture: Mixture, number: int) -> Moves:
        """`responding` is [env, (the mover, the other)]: who plays the best response in this hand.

        It is brought up to date.
        """
