"""PettingZoo's games as Gymnasium envs: for both seats, and against fixed opponents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.errors import InputError
from walker_tui.host.making import quieten_pygame
from walker_tui.tasks.games.rules import GAMES, RANDOM, RESULTS, opponent_name

Step = tuple[Array, float, bool, bool, dict[str, Any]]


class BothSeats(gymnasium.Env[Array, Any]):
    """A step is one move, and its reward is the mover's. An illegal move loses."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(self, name: str, render_mode: str | None = None) -> None:
        self.game, self.render_mode = GAMES[name], render_mode
        quieten_pygame()
        try:
            import pettingzoo
        except ModuleNotFoundError as error:
            advice = "in walker-tui's folder, run pip install '.[games]'"
            raise InputError(f"{name} needs {error.name}: {advice}") from error
        # Its wrappers would end a game at an illegal move, which is done here, and slow each step.
        table = pettingzoo.make("aec", f"classic/{name}", render_mode=render_mode)
        self._table: Any = table.unwrapped
        self.observation_space = spaces.Box(0, 1, (self.game.rows, self.game.columns, 2), np.int8)
        self.action_space = spaces.Discrete(self.game.moves)

    @property
    def board(self) -> Array:
        """[row, column, the first player's and the second's]"""
        return np.asarray(self._table.observe(self._table.possible_agents[0])["observation"])

    def _look(self) -> tuple[Array, dict[str, Any]]:
        seen = self._table.observe(self._table.agent_selection)
        self._legal = seen["action_mask"]
        return seen["observation"], {"action_mask": self._legal}

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._table.reset()
        return self._look()

    def step(self, action: Any) -> Step:
        mover, is_legal = self._table.agent_selection, self._legal[action]
        if is_legal:
            self._table.step(int(action))
        observation, info = self._look()
        reward = float(self._table.rewards[mover]) if is_legal else -1.0
        return observation, reward, self._table.terminations[mover] or not is_legal, False, info

    def render(self) -> Any:
        return self._table.render()

    def close(self) -> None:
        self._table.close()


class Match(BothSeats):
    """One seat. Seeds take the seats in turn, and then the opponents, so tests are balanced."""

    def __init__(self, name: str, opponents: tuple[int, ...], render_mode: str | None = None):
        super().__init__(name, render_mode)
        self._opponents = opponents

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = super().reset(seed=seed)
        turn, self.seat = divmod(seed or 0, 2)
        self.plies = self._opponents[turn % len(self._opponents)]
        for _ in range(self.game.opening_moves if self.plies else 0):
            observation, *_, info = self._reply(observation, RANDOM)
        if self.seat:
            observation, *_, info = self._reply(observation, self.plies)
        return observation, info

    def _reply(self, observation: Array, plies: int) -> Step:
        (move,) = self.game.best_moves(*self.game.boards(observation), plies, self.np_random)
        return super().step(move)

    def step(self, action: Any) -> Step:
        observation, reward, ended, _, info = super().step(action)
        if not ended:
            observation, loss, ended, _, info = self._reply(observation, self.plies)
            reward -= loss
        if ended:
            info["ending"] = f"{RESULTS[int(reward)]} against {opponent_name(self.plies)}"
        return observation, reward, ended, False, info
