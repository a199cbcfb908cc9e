"""One Gymnasium env as a policy sees it: flat observations, and the actions that are legal."""

from collections.abc import Iterable
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from walker_tui.arrays import Array
from walker_tui.envs.actions import CompositeActions, has_no_option
from walker_tui.envs.observations import MASK_KEY
from walker_tui.host.contract import (
    RESET_RESULTS,
    STEP_RESULTS,
    ContractError,
    checked_observation,
    checked_results,
    one_number,
)
from walker_tui.host.global_random import seed_global_random
from walker_tui.host.spaces import actions_of, usable

Env = gymnasium.Env[Any, Any]

MASK_METHOD = "action_masks"


class FlatSpaces:
    """Converts one agent's observations, masks and actions."""

    def __init__(self, seen: spaces.Space[Any], action_space: spaces.Space[Any]) -> None:
        self._space, self._actions = usable(seen), actions_of(action_space)
        is_box = isinstance(self._space, spaces.Box)
        self._box_format = (self._space.shape, self._space.dtype) if is_box else None
        self.choices = sum(self._actions.choice_counts)
        self.action_space, self._action_type = action_space, action_space.dtype
        self._observes_mask = (
            isinstance(self._space, spaces.Dict) and MASK_KEY in self._space.spaces
        )

    def as_the_env_takes(self, action: Any) -> Any:
        if isinstance(self._actions, CompositeActions):
            return self._actions.unflatten(action)
        action = np.asarray(action, self._action_type)
        return action[()] if self.choices else action  # a number, which an env can use as a key

    def each_as_the_env_takes(self, rows: Array) -> Iterable[Any]:
        """The same for many agents' actions, each at the start of a row."""
        rows, shape = rows[:, : self._actions.width], self.action_space.shape
        if isinstance(self._actions, CompositeActions):
            return map(self._actions.unflatten, rows)
        return rows.astype(self._action_type).reshape(len(rows), *shape or ())

    def is_plain(self, seen: Any) -> bool:
        """Whether it is just the array that was declared, and so needs no checking."""
        return isinstance(seen, np.ndarray) and (seen.shape, seen.dtype) == self._box_format

    def checked(self, seen: Any) -> Any:
        return seen if self.is_plain(seen) else checked_observation(self._space, seen)

    def flat(self, checked: Any) -> Array:
        """It may be a view of the env's own array."""
        flat = checked.ravel() if self._box_format else spaces.flatten(self._space, checked)
        return cast(Array, flat)

    def legal(self, mask: Any, checked: Any, has_ended: bool) -> Array | None:
        """From the mask that the env gave, or else the observation's. None if every move is."""
        if mask is None and self._observes_mask:
            mask = np.asarray(checked[MASK_KEY])  # flat, or `predict` could not heed it
        if mask is None or not self.choices:
            return None
        actions = self._actions
        if isinstance(actions, CompositeActions):
            mask = actions.flatten_mask(mask)
        legal = np.array(mask, bool).ravel()
        if len(legal) != self.choices:
            raise ContractError(f"it has {self.choices} actions, but a mask of {len(legal)}")
        if not legal.any() or (
            actions.width > 1 and has_no_option(legal, actions.choice_counts).any()
        ):
            if has_ended:
                return None
            raise ContractError("its mask leaves no legal action, but its episode goes on")
        return legal

    def random_action(self, legal: Array | None) -> Any:
        space, actions = self.action_space, self._actions
        if not isinstance(actions, CompositeActions):
            return space.sample() if legal is None else space.sample(legal.astype(np.int8))
        random, counts = space.np_random, actions.choice_counts
        draws = random.uniform(1, 2, self.choices) * (1 if legal is None else legal)
        choices = [each.argmax() for each in np.split(draws, np.cumsum(counts, dtype=int))[:-1]]
        return actions.to_env(
            np.append(choices, random.uniform(-1, 1, actions.width - len(counts)))
        )


class FlatEnv:
    def __init__(self, env: Env) -> None:
        self.env, self._spaces = env, FlatSpaces(env.observation_space, env.action_space)
        has_method = self._spaces.choices and env.has_wrapper_attr(MASK_METHOD)
        self._ask_mask = env.get_wrapper_attr(MASK_METHOD) if has_method else None
        self.observation: Any = None  # before it was flattened
        self.info: dict[str, Any] = {}

    def reset(self, seed: int, seeds_globals: bool = True) -> Array:
        if seeds_globals:
            seed_global_random(seed)
        observation, self.info = checked_results("reset", self.env.reset(seed=seed), RESET_RESULTS)
        return self._flat(observation)

    def step(self, action: Any) -> tuple[Array, float, bool, bool]:
        results = self.env.step(self._spaces.as_the_env_takes(action))
        observation, reward, terminated, truncated, self.info = checked_results(
            "step", results, STEP_RESULTS
        )
        return (
            self._flat(observation),
            one_number("reward", reward),
            bool(one_number("terminated", terminated)),
            bool(one_number("truncated", truncated)),
        )

    def _flat(self, seen: Any) -> Array:
        self.observation = self._spaces.checked(seen)
        # A copy, because some envs go on changing the array that they returned.
        return np.array(self._spaces.flat(self.observation), np.float32)

    def legal(self, has_ended: bool = False) -> Array | None:
        """None if every move is."""
        if not self._spaces.choices:
            return None
        mask = self._ask_mask() if self._ask_mask else self.info.get(MASK_KEY)
        return self._spaces.legal(mask, self.observation, has_ended)

    def random_action(self) -> Any:
        return self._spaces.random_action(self.legal())

    def close(self) -> None:
        self.env.close()
