"""From one instance of an env to the many that a run makes."""

import pickle
from contextlib import closing
from typing import Any

import cloudpickle
import gymnasium

from walker_tui.errors import InputError
from walker_tui.host.flat_env import Env


def stock_settings(env: Env) -> dict[str, Any] | None:
    """Its id and arguments, if making those gives just this env. Then it can run as a kernel."""
    spec = env.spec
    if spec is None or spec.additional_wrappers or spec.id not in gymnasium.registry:
        return None
    usual = gymnasium.spec(spec.id)
    arguments = {k: v for k, v in spec.kwargs.items() if repr(v) != repr(usual.kwargs.get(k, spec))}
    if spec.max_episode_steps != usual.max_episode_steps:
        arguments["max_episode_steps"] = spec.max_episode_steps or -1
    with closing(gymnasium.make(spec.id, **arguments)) as fresh:
        if cloudpickle.dumps(fresh.unwrapped) != cloudpickle.dumps(env.unwrapped):
            return None
    arguments.pop("render_mode", None)
    return {"env": spec.id, "env_kwargs": arguments}


class Copies:
    """Makes copies of the env as it is now."""

    def __init__(self, env: Env) -> None:
        self.__name__, self._pickled = type(env.unwrapped).__name__, cloudpickle.dumps(env)

    def __call__(self) -> Env:
        env: Env = pickle.loads(self._pickled)
        if getattr(env, "render_mode", None) == "human":  # each copy would open a window
            env.unwrapped.render_mode = None
        return env


class Loan:
    """Hands out the env itself, to one user at a time. It is never closed."""

    def __init__(self, env: Env) -> None:
        self.__name__, self.env, self.is_out = type(env.unwrapped).__name__, env, False

    def __call__(self) -> Env:
        if self.is_out:
            raise InputError(f"{self.__name__} cannot be copied, and its one instance is in use")
        return _Borrowed(self)


class _Borrowed(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, loan: Loan) -> None:
        super().__init__(loan.env)
        self._loan, loan.is_out = loan, True

    def close(self) -> None:
        self._loan.is_out = False
