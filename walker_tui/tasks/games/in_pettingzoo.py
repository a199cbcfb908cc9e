"""A game in progress in PettingZoo."""

from collections.abc import Mapping
from copy import copy, deepcopy
from typing import Any, Self

import numpy as np

from walker_tui.arrays import Array
from walker_tui.errors import InputError
from walker_tui.tasks.games.stock import StockGame, library

TRIAL_MOVES = 12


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
            random, replies = np.random.default_rng(0), [self.copy(), self.copy()]
            for reply, first in zip(replies, self.look()[1].nonzero()[0].tolist(), strict=False):
                reply.play(first)
            if np.array_equal(replies[0].look()[0], replies[1].look()[0]):
                return "it hides one player's moves from the other"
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
