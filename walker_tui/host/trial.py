"""A few steps of an env, taken before anything is written, to find out how it behaves."""

import inspect
import time
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from walker_tui.arrays import Array
from walker_tui.host.contract import OLD_API, ContractError
from walker_tui.host.flat_env import Env, FlatEnv

TRIAL_STEPS, TRIAL_SEED = 16, 0


class Trial(NamedTuple):
    repeats: bool  # the same seed and actions gave the same steps
    step_seconds: float


def try_out(env: Env, step_limit: int | None) -> Trial:
    """Raises `ContractError` if the env returns what it may not."""
    # These would trip over an old API first, and not say why.
    while isinstance(env, TimeLimit | OrderEnforcing):
        env = env.env
    signature = inspect.signature(env.reset)
    try:
        signature.bind(seed=TRIAL_SEED, options=None)
    except TypeError:
        problem = f"reset() should take seed and options, but it takes {signature}"
        raise ContractError(f"{problem}. {OLD_API}") from None
    flat, seconds = FlatEnv(env), list[float]()
    first, second = (_play(flat, step_limit, seconds) for _ in range(2))
    # Not to the last bit, because a physics engine may round differently the second time.
    repeats = first.shape == second.shape and np.allclose(first, second, 1e-3, 1e-6, equal_nan=True)
    return Trial(repeats, median(seconds))


def _play(flat: FlatEnv, step_limit: int | None, seconds: list[float]) -> Array:
    """Returns all that came, and adds each step's time to `seconds`."""
    flat.env.action_space.seed(TRIAL_SEED)
    rows, length = [], 0
    for step in range(TRIAL_STEPS):
        if length == 0:
            observation = flat.reset(TRIAL_SEED + step)
        action, started = flat.random_action(), time.perf_counter()
        following, reward, terminated, truncated = flat.step(action)
        seconds.append(time.perf_counter() - started)
        for name, values in (("an observation", observation), ("a reward", reward)):
            if not np.isfinite(values).all():
                raise ContractError(f"it returned {name} that is NaN or infinite")
        rows.append(np.append(observation, [reward, terminated, truncated]))
        observation, length = following, length + 1
        if terminated or truncated or length == step_limit:
            length = 0
    return np.concatenate([*rows, _counters(flat.env)])


def _counters(env: Env) -> list[int]:
    """What an env keeps between episodes may not show in so few steps, but it is often a count."""
    values = vars(env.unwrapped).values()
    sizes = [len(each) for each in values if isinstance(each, list | dict | set | deque)]
    return sizes + [each % 251 for each in values if isinstance(each, int)]  # small, to compare
