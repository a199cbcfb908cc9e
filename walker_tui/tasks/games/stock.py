"""One game in progress in PettingZoo or OpenSpiel, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy, deepcopy
from importlib import import_module
from typing import Any, Self

import numpy as np

from walker_tui.arrays import Array
from walker_tui.errors import InputError

TRIAL_MOVES = 12
MCTS_EXPLORATION, MCTS_MEGABYTES = 2.0, 1000  # as in OpenSpiel's own example


def library(module: str, game: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        advice = "pip install pettingzoo chess open_spiel"
        raise InputError(f"{game} needs {error.name}: {advice}") from error


class StockGame(ABC):
    """The players are 0 and 1. Once the game is over, its observation means nothing."""

    observation_space: Any
    moves: int

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def play(self, move: int) -> None: ...

    @property
    @abstractmethod
    def mover(self) -> int: ...

    @property
    @abstractmethod
    def is_over(self) -> bool: ...

    @abstractmethod
    def result(self, player: int) -> float:
        """1, 0 or -1, by who has earned more."""

    @abstractmethod
    def look(self) -> tuple[Array, Array]:
        """The mover's observation, and a mask of the legal moves."""

    @abstractmethod
    def copy(self) -> Self: ...

    @abstractmethod
    def why_unsearchable(self) -> str | None:
        """This may use the game up."""

    @abstractmethod
    def text(self, player: int) -> str:
        """The position, as far as that player may see it."""

    def move_name(self, move: int) -> str:
        return str(move)

    def render(self) -> Any:
        return None

    def close(self) -> None:  # noqa: B027
        pass


class PettingZooGame(StockGame):
    def __init__(self, env: Any, name: str) -> None:
        from gymnasium import spaces
        from pettingzoo.utils import wrappers

        # These would end a game at an illegal move, which our envs do, and they slow each step.
        checks = ("TerminateIllegal", "AssertOutOfBounds", "OrderEnforcing")
        while type(env) in [getattr(wrappers, f"{each}Wrapper") for each in checks]:
            env = env.env
        self.env, self._agents = env, list(env.possible_agents)
        if len(self._agents) != 2:
            raise InputError(f"{name} has {len(self._agents)} players, but self-play needs 2")
        (actions, seen), other = (
            (env.action_space(agent), env.observation_space(agent)) for agent in self._agents
        )
        if (actions, seen) != other or not isinstance(actions, spaces.Discrete) or actions.start:
            raise InputError(f"{name} should give both players the same spaces, and Discrete moves")
        self._is_nested = isinstance(seen, spaces.Dict) and "observation" in seen.spaces
        self._space = seen = seen["observation"] if self._is_nested else seen
        self._is_box = isinstance(seen, spaces.Box)
        self.observation_space = seen if self._is_box else spaces.flatten_space(seen)
        self.moves, self._earned = int(actions.n), np.zeros(2)

    def reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self._earned = np.zeros(2)

    def play(self, move: int) -> None:
        self.env.step(move)
        self._earned = self._earned + np.array([self.env.rewards[a] for a in self._agents])

    @property
    def mover(self) -> int:
        return self._agents.index(self.env.agent_selection)

    @property
    def is_over(self) -> bool:
        return any(self.env.terminations.values()) or any(self.env.truncations.values())

    def result(self, player: int) -> float:
        return float(np.sign(self._earned[player] - self._earned[1 - player]))

    def look(self) -> tuple[Array, Array]:
        agent = self.env.agent_selection
        seen = self.env.observe(agent)
        mask = self.env.infos[agent].get("action_mask")
        if self._is_nested:
            seen, mask = seen["observation"], seen.get("action_mask", mask)
        if not self._is_box:
            from gymnasium.spaces import flatten

            seen = flatten(self._space, seen)
        mask = np.ones(self.moves) if mask is None else mask
        return np.asarray(seen, self.observation_space.dtype), np.asarray(mask, np.int8)

    def copy(self) -> Self:
        """By its attributes: `deepcopy` would make a new game, as its pickle does."""
        twin, inner = copy(self), self.env.unwrapped
        blank = object.__new__(type(inner))
        shared = (value for name, value in vars(inner).items() if "space" in name)
        memo = {id(inner): blank} | {id(value): value for value in shared}
        vars(blank).update(deepcopy(vars(inner), memo))
        twin.env = deepcopy(self.env, memo)
        return twin

    def why_unsearchable(self) -> str | None:
        """PettingZoo does not say, so a copy and another seed must show the same game."""
        try:
            self.reset(0)
            reseeded = self.copy()
            reseeded.reset(1)
            random = np.random.default_rng(0)
            for _ in range(TRIAL_MOVES):
                if not all(map(np.array_equal, self.look(), reseeded.look())):
                    return "it has chance in it"
                move, twin = int(random.choice(self.look()[1].nonzero()[0])), self.copy()
                for each in (twin, self, reseeded):
                    each.play(move)
                if not all(map(np.array_equal, self.look(), twin.look())):
                    return "a copy of it plays differently"
                if self.is_over or reseeded.is_over:
                    break
        except TypeError as error:
            return f"its state cannot be copied ({error})"
        return None

    def text(self, player: int) -> str:
        inner = self.env.unwrapped
        if "ansi" not in inner.metadata.get("render_modes", ()):
            return "This game has no picture in text."
        mode, inner.render_mode = inner.render_mode, "ansi"
        text, inner.render_mode = inner.render(), mode
        return str(text)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


def open_pettingzoo(name: str, kwargs: Mapping[str, Any]) -> PettingZooGame:
    from walker_tui.host.making import quieten_pygame

    quieten_pygame()
    pettingzoo = library("pettingzoo", name)
    try:
        return PettingZooGame(pettingzoo.make("aec", name, **kwargs), name)
    except pettingzoo.env_registry.exceptions.FailedToImport as error:
        raise InputError(f"{name} needs a package: {error.__cause__}") from error


class OpenSpielGame(StockGame):
    """An observation is the game's own tensor, and then whose turn it is, one-hot."""

    def __init__(self, state: Any) -> None:
        from gymnasium import spaces

        self.state, self._game = state, state.get_game()
        kind = self._game.get_type()
        self._is_hidden = kind.information != kind.information.PERFECT_INFORMATION
        self._recalls = kind.provides_information_state_tensor and (
            self._is_hidden or not kind.provides_observation_tensor
        )
        game = self._game
        size = game.information_state_tensor_size if self._recalls else game.observation_tensor_size
        self.observation_space = spaces.Box(-np.inf, np.inf, (size() + 2,), np.float32)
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

    def look(self) -> tuple[Array, Array]:
        state, mover = self.state, self.mover
        tensor = state.information_state_tensor if self._recalls else state.observation_tensor
        legal = np.zeros(self.moves, np.int8)
        legal[state.legal_actions()] = 1
        return np.array([*tensor(mover), mover == 0, mover == 1], np.float32), legal

    def copy(self) -> Self:
        twin = copy(self)
        twin.state = self.state.clone()
        return twin

    def why_unsearchable(self) -> str | None:
        chance = self._game.get_type().chance_mode
        if self._is_hidden:
            return "it has hidden information"
        return None if chance == chance.DETERMINISTIC else "it has chance in it"

    def text(self, player: int) -> str:
        if not self._is_hidden:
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
