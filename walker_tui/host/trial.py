"""A few steps of an env, taken before anything is written, to find out how it behaves."""

import inspect
import time
from statistics import median

import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from walker_tui.host.contract import OLD_API, ContractError
from walker_tui.host.flat_env import Env, FlatEnv

TRIAL_STEPS, TRIAL_SEED = 32, 0


def try_out(env: Env, step_limit: int | None) -> float:
    """The seconds that a step takes. Raises `ContractError` if the env returns what it may not."""
    # These would trip over an old API first, and not say why.
    while isinstance(env, TimeLimit | OrderEnforcing):
        env = env.env
    signature = inspect.signature(env.reset)
    try:
        signature.bind(seed=TRIAL_SEED, options=None)
    except TypeError:
        problem = f"reset() should take seed and options, but it takes {signature}"
        raise ContractError(f"{problem}. {OLD_API}") from None
    env.action_space.seed(TRIAL_SEED)
    flat, seconds, length = FlatEnv(env), [], 0
    for step in range(TRIAL_STEPS):
        if length == 0:
            observation = flat.reset(TRIAL_SEED + step)
        action, started = flat.random_action(), time.perf_counter()
        following, reward, terminated, truncated = flat.step(action)
        seconds.append(time.perf_counter() - started)
        for name, values in (("an observation", observation), ("a reward", reward)):
            if not np.isfinite(values).all():
                raise ContractError(f"it returned {name} that is NaN or infinite")
        observation, length = following, length + 1
        if terminated or truncated or length == step_limit:
            length = 0
    return median(seconds)
