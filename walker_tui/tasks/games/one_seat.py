"""Boards on which an opponent answers each move, so that a trainer sees plain envs."""

from collections.abc import Callable

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.envs.transition import Envs, Transition
from walker_tui.tasks.games.game import WAIT, Game

Opponent = Callable[[Array, Array], Array]  # moves, for observations and their legal moves


class OneSeat:
    """Whoever ends a game moves second in the next, so both seats come up."""

    opponent: Opponent
    lead_coef = 0.0  # the reward for each point of `Game.lead` that a move and its answer gain

    def __init__(self, boards: Envs, game: Game) -> None:
        self._boards, self._game = boards, game
        self._observation: Array | None = None

    def _board(self) -> Array:
        if self._observation is None:
            self._observation = self._boards.observe()
        return self._observation

    def observe(self) -> Array:
        return self._game.inputs(self._board())

    def legal(self, is_final: bool = False) -> Array:
        self._board()
        legal = self._boards.legal()  # no game is ever cut off
        assert legal is not None
        return legal

    def step(self, actions: Array) -> Transition:
        lead, last = self._game.lead(self._board()), self._boards.step(actions)
        result, ended = last.reward, last.ended
        to_answer = ended | ~last.info[MOVES_AGAIN]
        while to_answer.any():
            replies = self.opponent(last.observation, self.legal())
            last = self._boards.step(np.where(to_answer, replies, WAIT))
            result, ended = np.where(ended, result, result - last.reward), ended | last.ended
            to_answer &= last.info[MOVES_AGAIN] & ~last.ended
        self._observation = last.observation
        gain = np.where(ended, 0, self._game.lead(last.observation) - lead)
        seen = self.observe()
        return last._replace(
            observation=seen,
            final_observation=seen,
            reward=result + self.lead_coef * gain,
            score=result,
            terminated=ended,
            truncated=np.zeros_like(ended),
            last_infos=(),
        )

    def state(self) -> Tensors:
        return self._boards.state()

    def load(self, state: Tensors) -> None:
        self._boards.load(state)
        self._observation = None
