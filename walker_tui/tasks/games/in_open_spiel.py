"""A game in progress in OpenSpiel."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from walker_tui.arrays import Array
from walker_tui.errors import InputError
from walker_tui.tasks.games.stock import StockGame, library

MCTS_EXPLORATION, MCTS_MEGABYTES = 2.0, 1000  # as in OpenSpiel's own example
SHOW_THE_SEAT = ("kuhn_poker", "leduc_poker")  # in their own tensors


class OpenSpielGame(StockGame):
    """An observation is the game's own tensor, and then whose turn it is if that may not say."""

    def __init__(self, state: Any, extra_observations: int = 0) -> None:
        from gymnasium import spaces

        self.state, self._game = state, state.get_game()
        kind = self._game.get_type()
        self.is_hidden = kind.information != kind.information.PERFECT_INFORMATION
        self._recalls = kind.provides_information_state_tensor and (
            self.is_hidden or not kind.provides_observation_tensor
        )
        game = self._game
        size = game.information_state_tensor_size if self._recalls else game.observation_tensor_size
        self._seats = range(0 if kind.short_name in SHOW_THE_SEAT else 2)
        shape = (size() + len(self._seats) + extra_observations,)
        self.observation_space = spaces.Box(-np.inf, np.inf, shape, np.float32)
        self.moves, self._random = game.num_distinct_actions(), np.random.default_rng(0)

    def reset(self, seed: int) -> None:
        self.state, self._random = self._game.new_initial_state(), np.random.default_rng(seed)
        self._deal()

    def _deal(self) -> None:
        while self.state.is_chance_node():
            outcomes, probabilities = zip(*self.state.chance_outcomes(), strict=True)
            weights = np.array(probabilities)
            self.state.apply_action(self._random.choice(outcomes, p=weights / weights.sum()))

    def play(self, move: int) -> None:
        self.state.apply_action(move)
        self._deal()

    @property
    def mover(self) -> int:
        return max(int(self.state.current_player()), 0)

    @property
    def is_over(self) -> bool:
        return bool(self.state.is_terminal())

    def result(self, player: int) -> float:
        returns = self.state.returns()
        return float(np.sign(returns[player] - returns[1 - player]))

    def payoff(self, player: int) -> float:
        """With hidden information the stakes count, because a bluff trades them against wins."""
        returns = self.state.returns()
        return (
            (returns[player] - returns[1 - player]) / 2 if self.is_hidden else self.result(player)
        )

    def reward(self, player: int) -> float:
        most = (self._game.max_utility() - self._game.min_utility()) / 2 if self.is_hidden else 1
        return float(self.payoff(player) / most)

    def look(self) -> tuple[Array, Array]:
        state, mover = self.state, self.mover
        tensor = state.information_state_tensor if self._recalls else state.observation_tensor
        legal = np.zeros(self.moves, np.int8)
        legal[state.legal_actions()] = 1
        return np.array(
            [*tensor(mover), *(mover == seat for seat in self._seats)], np.float32
        ), legal

    def copy(self) -> Self:
        twin = copy(self)
        twin.state = self.state.clone()
        return twin

    def why_unsearchable(self) -> str | None:
        chance = self._game.get_type().chance_mode
        if self.is_hidden:
            return "it has hidden information"
        return None if chance == chance.DETERMINISTIC else "it has chance in it"

    def text(self, player: int) -> str:
        if not self.is_hidden:
            return str(self.state)
        if self._game.get_type().provides_observation_string:
            return str(self.state.observation_string(player))
        return str(self.state.information_state_string(player))

    def move_name(self, move: int) -> str:
        return str(self.state.action_to_string(self.mover, move))

    def mcts_move(self, rollouts: int, seed: int) -> int:
        """By OpenSpiel's own bot, with one random rollout in each simulation."""
        import pyspiel

        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        settings = (MCTS_EXPLORATION, max(rollouts, 2), MCTS_MEGABYTES)
        bot = pyspiel.MCTSBot(self._game, evaluator, *settings, True, seed, False)
        return int(bot.step(self.state))


def open_open_spiel(name: str, kwargs: Mapping[str, Any]) -> OpenSpielGame:
    pyspiel, short_name = library("pyspiel", name), name.partition("/")[2]
    if short_name not in pyspiel.registered_names():
        raise InputError(f"OpenSpiel has no game {short_name!r}; its parameters go in env_kwargs")
    game = pyspiel.load_game(short_name, dict(kwargs))
    kind = game.get_type()
    problems = {
        f"its number of players is {game.num_players()}": game.num_players() != 2,
        "its players do not take turns": kind.dynamics != kind.dynamics.SEQUENTIAL,
        "its players are not rivals": kind.utility.name not in ("ZERO_SUM", "CONSTANT_SUM"),
        "it gives no tensor to observe": not (
            kind.provides_observation_tensor or kind.provides_information_state_tensor
        ),
    }
    for problem in filter(problems.__getitem__, problems):
        raise InputError(f"no algorithm can learn {name} by self-play, because {problem}")
    return OpenSpielGame(game.new_initial_state())
