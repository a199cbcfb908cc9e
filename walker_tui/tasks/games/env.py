"""A stock game as a Gymnasium env: for both seats, and against fixed opponents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.tasks.games.catalogue import game_named
from walker_tui.tasks.games.game import RANDOM, RESULTS, WAIT

Step = tuple[Array, float, bool, bool, dict[str, Any]]


class BothSeats(gymnasium.Env[Array, Any]):
    """A step is one move, and its reward is the mover's. An illegal move loses."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(self, name: str, render_mode: str | None = None, **kwargs: Any) -> None:
        self.game = game_named(name, kwargs)
        self.render_mode = None if self.game.is_open_spiel else render_mode
        self.stock = self.game.open(self.render_mode)
        self.observation_space = self.stock.observation_space
        self.action_space = spaces.Discrete(self.stock.moves)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.stock.reset(int(self.np_random.integers(2**31)) if seed is None else seed)
        self._seen, self._legal = self.stock.look()
        return self._seen, {"action_mask": self._legal}

    def step(self, action: Any) -> Step:
        stock, mover, reward, ended = self.stock, self.stock.mover, 0.0, False
        if action != WAIT and self._legal[action]:
            stock.play(int(action))
            self._seen, self._legal = stock.look()
            ended = stock.is_over
            reward = stock.reward(mover) if ended else 0.0
        elif action != WAIT:
            reward, ended = -1.0, True
        info = {"action_mask": self._legal, MOVES_AGAIN: stock.mover == mover and not ended}
        return self._seen, reward, ended, False, info

    def render(self) -> Any:
        return self.stock.render()

    def close(self) -> None:
        self.stock.close()


class Match(BothSeats):
    """One seat. Seeds take the seats in turn, and then the opponents, so tests are balanced."""

    def __init__(
        self, name: str, opponents: tuple[int, ...], render_mode: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(name, render_mode, **kwargs)
        self._opponents = opponents

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        turn, self.seat = divmod(seed or 0, 2)
        self.strength = self._opponents[turn % len(self._opponents)]
        for _ in range(self.game.random_openings(self.strength)):
            self._reply(RANDOM)
        self._await_turn()
        # If the opponent has ended the game already, any move brings the result.
        legal = np.ones_like(self._legal) if self.stock.is_over else self._legal
        return self._seen, {"action_mask": legal}

    def _reply(self, strength: int) -> None:
        super().step(self.game.reply(self.stock, self._seen, self._legal, strength, self.np_random))

    def _await_turn(self) -> None:
        while not self.stock.is_over and self.stock.mover != self.seat:
            self._reply(self.strength)

    def step(self, action: Any) -> Step:
        stock, reward, ended = self.stock, 0.0, False
        if not stock.is_over:
            _, reward, ended, *_ = super().step(action)
        if stock.is_over or not ended:
            self._await_turn()
            reward, ended = (stock.payoff(self.seat), True) if stock.is_over else (0.0, False)
        info: dict[str, Any] = {"action_mask": self._legal}
        if ended:
            opponent = self.game.opponent_name(self.strength)
            info["ending"] = f"{RESULTS[int(np.sign(reward))]} against {opponent}"
        return self._seen, reward, ended, False, info
