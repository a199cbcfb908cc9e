"""What a search plans with: a game's own rules, or a model that was learned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from walker_tui.arrays import Array
from walker_tui.envs.rules import Rules

MOST_FORCED_MOVES = 8  # that follow a move in one step of `RulesModel`

# From observations and their legal actions, to logits and values.
Predict = Callable[[Array, Array], tuple[Array, Array]]


class Prediction(NamedTuple):
    states: Array
    logits: Array  # minus infinity for an action that is known to be illegal
    value: Array


class Outcome(NamedTuple):
    prediction: Prediction
    reward: Array
    sign: Array  # as in `Moved`
    proof: Array | int = 0  # 1 if the next mover can win at once, and -1 if every move loses so


class SearchModel(Protocol):
    @property
    def is_exact(self) -> bool:
        """If so, a line of play that reaches the game's end is a proof."""

    @property
    def starts_from_observations(self) -> bool: ...

    def positions(self, observations: Array, games: Sequence[Any] | None) -> Array | None:
        """What `start` needs besides the observations."""

    def start(self, observations: Array, legal: Array, positions: Array | None) -> Prediction: ...

    def step(self, states: Array, actions: Array) -> Outcome: ...


class _Reached(NamedTuple):
    positions: Array
    observations: Array
    legal: Array
    reward: Array
    sign: Array
    proof: Array


@dataclass(frozen=True)
class RulesModel:
    """A step goes on through some forced moves, so the network seldom judges a half-made exchange.

    With `looks_ahead`, a new node leaves out the moves to which a reply wins at once.
    """

    rules: Rules
    predict: Predict
    looks_ahead: bool = False
    is_exact = True

    @property
    def starts_from_observations(self) -> bool:
        return self.rules.shows_position

    def positions(self, observations: Array, games: Sequence[Any] | None) -> Array:
        return self.rules.from_games(games) if games else self.rules.from_observations(observations)

    def start(self, observations: Array, legal: Array, positions: Array | None) -> Prediction:
        assert positions is not None
        logits, value = self.predict(observations, legal)
        return Prediction(positions, np.where(legal, logits, -np.inf), value)

    def step(self, states: Array, actions: Array) -> Outcome:
        moved = self._move(states, actions)
        positions, observations, legal, reward, sign, proof = moved
        for _ in range(MOST_FORCED_MOVES):
            (forced,) = np.nonzero((legal.sum(axis=1) == 1) & (proof == 0))
            if not forced.size:
                break
            after = self._move(positions[forced], legal[forced].argmax(axis=1))
            after = after._replace(
                reward=reward[forced] + sign[forced] * after.reward, sign=sign[forced] * after.sign
            )
            for array, part in zip(moved, after, strict=True):
                array[forced] = part
        legal |= ~legal.any(axis=1, keepdims=True)  # so that a decided game has finite numbers too
        return Outcome(self.start(observations, legal, positions), reward, sign, proof)

    def _move(self, states: Array, actions: Array) -> _Reached:
        positions, reward, sign = self.rules.step(states, actions)
        observations, legal = self.rules.observe(positions)
        legal, proof = legal & (sign != 0)[:, None], np.zeros(len(sign))
        if self.looks_ahead:
            wins, legal = self._look_ahead(positions, legal)
            proof = np.where(wins, 1, np.where(legal.any(axis=1), 0, -1))
        return _Reached(positions, observations, legal, reward, sign, proof)

    def _look_ahead(self, positions: Array, legal: Array) -> tuple[Array, Array]:
        """Whether each position has a move that wins, and the moves that no reply beats."""
        wins, is_safe = np.zeros(len(legal), bool), legal.copy()
        position, move = np.nonzero(legal)
        after, reward, sign = self.rules.step(positions[position], move)
        wins[position[reward > 0]] = True
        (answered,) = np.nonzero(sign < 0)
        if answered.size:
            index, reply = np.nonzero(self.rules.observe(after[answered])[1])
            beaten = answered[index[self.rules.step(after[answered[index]], reply).reward > 0]]
            is_safe[position[beaten], move[beaten]] = False
        return wins, is_safe
