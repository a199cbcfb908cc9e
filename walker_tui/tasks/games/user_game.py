"""The games that a user plays against a policy, apart from how they are shown."""

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.errors import InputError
from walker_tui.host.making import env_errors
from walker_tui.search.thinking import Thoughts
from walker_tui.tasks.games.game import RESULTS, Game
from walker_tui.tasks.games.stock import StockGame

LEVELS = (0, 8, 32, 150, 600)  # simulations for each move
FIRST_LEVEL = 2


class Option(NamedTuple):
    move: int
    name: str
    probability: float
    value: float  # for whoever moves, or NaN if no search has tried it


class Opinion(NamedTuple):
    """The policy's, of the position of the player who is to move."""

    move: int
    options: list[Option]
    value: float


class UserGame:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._random = policy, np.random.default_rng()
        self._player = Player(replace(policy.recipe, variant=()), self._new_seed())  # both seats
        self.game: Game = self._player.env.get_wrapper_attr("game")
        self.stock: StockGame = self._player.env.get_wrapper_attr("stock")
        self.no_search: str | None = None  # why there is only one level
        try:
            policy.with_simulations(1)
        except InputError as refusal:
            self.no_search = str(refusal)
        self.level = 0 if self.no_search else FIRST_LEVEL
        self.seat, self._earlier_results = 0, Counter[str]()
        self._moves: list[tuple[int, int]] = []  # each with its player

    def _new_seed(self) -> int:
        return int(self._random.integers(2**31))

    @property
    def result(self) -> str | None:
        """The user's, once the game is over."""
        return RESULTS[int(self.stock.result(self.seat))] if self._player.ended else None

    @property
    def results(self) -> Counter[str]:
        return self._earlier_results + Counter(filter(None, [self.result]))

    @property
    def is_users_turn(self) -> bool:
        return not self.result and self.stock.mover == self.seat

    @property
    def legal_moves(self) -> list[int]:
        return [] if self.result else np.flatnonzero(np.asarray(self._player.legal())).tolist()

    def name(self, move: int) -> str:
        return self.game.move_name(self.stock, move)

    def opinion(self) -> Opinion:
        """At the present level. It changes nothing, and may take seconds."""
        with env_errors(self._player.recipe):
            move, probabilities, values, value = self._thoughts()
            options = [
                Option(m, self.name(m), probabilities[m], values[m]) for m in self.legal_moves
            ]
        return Opinion(int(move), options, float(value))

    def _thoughts(self) -> Thoughts:
        policy, seen, legal = self._policy, self._player.observation, self._player.legal()
        # With hidden cards, always making the likeliest move would give them away.
        random = self._random if self.game.has_secrets else None
        if not self.no_search:
            return policy.think(seen, legal, LEVELS[self.level], self._player.env, random)
        prior = policy.probabilities(seen.reshape(self.stock.observation_space.shape), legal)
        move = policy.act(seen, legal, random) if random else prior.argmax()
        return Thoughts(np.array(move), prior, prior * math.nan, np.array(math.nan))

    def play(self, move: int) -> None:
        self._moves.append((self.stock.mover, move))
        with env_errors(self._player.recipe):
            self._player.take(move)

    def undo(self) -> bool:
        """Back to before the user's last move, if there was one. The same cards are dealt again."""
        own = [index for index, (player, _) in enumerate(self._moves) if player == self.seat]
        if own:
            kept, self._moves = self._moves[: own[-1]], []
            self._player.reset(self._player.seed)
            for _, move in kept:
                self.play(move)
        return bool(own)

    def start_anew(self) -> None:
        """In the other seat."""
        self._earlier_results, self.seat, self._moves = self.results, 1 - self.seat, []
        self._player.reset(self._new_seed())

    def close(self) -> None:
        self._player.close()
