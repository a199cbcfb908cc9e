"""Envs, wrappers and torsos that come as Python objects. The config gets their names."""

import os
import pickle
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cloudpickle

from walker_tui.config.stored_values import unstorable_arguments
from walker_tui.config.wrappers import as_entries
from walker_tui.config.yaml_text import WRAPPER_KEYS
from walker_tui.envs.user_code import UserCode
from walker_tui.errors import UNIMPORTABLE, InputError


class Objects:
    def __init__(self) -> None:
        self._by_name: dict[str, Any] = {}
        self.notes: list[str] = []

    def code(self) -> UserCode:
        problem = pickling_problem(self._by_name)
        if problem:
            self.notes.append(f"Everything runs in this process, on one core, because {problem}")
        return UserCode(self._by_name, stays_in_process=bool(problem))

    def named(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The same settings, with a name in place of each object."""
        values = _with_extractor_as_torso(given)
        for key in values.keys() & WRAPPER_KEYS:
            entries = [values[key]] if _is_pair(values[key]) else as_entries(values[key])
            values[key] = [*map(self._wrapper, entries)]
        if callable(torso := values.get("torso")):
            values["torso"] = self._add(torso)
        if "env" in values:
            implied = self._env(values.pop("env"))
            if "n_envs" in values:
                implied.pop("num_envs", None)
            if arguments := implied.get("env_kwargs"):
                values["env_kwargs"] = arguments | values.get("env_kwargs", {})
            values = implied | values
        return values

    def _add(self, thing: Any) -> str:
        name = name_of(thing)
        while self._by_name.setdefault(name, thing) is not thing:
            name = f"{UNIMPORTABLE}:{name.rpartition(':')[2]}_"
        return name

    def _wrapper(self, entry: Any) -> Any:
        if _is_pair(entry):
            entry = partial(entry[0], **entry[1])
        if isinstance(entry, partial) and not (entry.args or unstorable_arguments(entry.keywords)):
            return {self._add(entry.func): entry.keywords}
        return self._add(entry) if callable(entry) else entry

    def _env(self, env: Any) -> dict[str, Any]:
        """The config keys that stand for it."""
        env = os.fspath(env) if isinstance(env, os.PathLike) else env
        if isinstance(env, str) and not env.endswith(".py"):
            return {"env": env}
        import gymnasium

        from walker_tui.api.instances import Copies, Loan, stock_settings
        from walker_tui.host.joint_env import is_pettingzoo
        from walker_tui.host.making import name_in_file

        if isinstance(env, str):
            return {"env": name_in_file(env)}
        if is_pettingzoo(env) and not isinstance(env, type):
            if problem := pickling_problem(env):
                raise InputError(f"pass a function that makes the env, because {problem}")
            return {"env": self._add(Copies(env))}
        if not isinstance(env, gymnasium.Env):
            if not callable(env):
                kinds = "an id, a class, a function or one gymnasium.Env; num_envs makes several"
                raise InputError(f"env is a {type(env).__name__}, but should be {kinds}")
            return {"env": self._add(env)}
        if pickling_problem(env):
            self.notes.append("The env cannot be copied, so this one instance plays every episode")
            return {"env": self._add(Loan(env)), "num_envs": 1}
        if isinstance(env.unwrapped, gymnasium.utils.EzPickle):
            self.notes.append(
                "The env is copied by making it again, which loses any change to its attributes"
            )
        return stock_settings(env) or {"env": self._add(Copies(env))}


def _is_pair(entry: Any) -> bool:
    """Of a wrapper and its arguments."""
    is_two = isinstance(entry, tuple) and len(entry) == 2
    return is_two and callable(entry[0]) and isinstance(entry[1], Mapping)


def pickling_problem(thing: Any) -> str | None:
    try:
        pickle.loads(cloudpickle.dumps(thing))
    except Exception as error:  # an object's own code may raise anything
        return (
            f"Python {error}"
            if str(error).startswith("cannot")
            else f"pickling fails with {error!r}"
        )
    return None


def name_of(thing: Callable[..., Any]) -> str:
    """`module:Name` if importing that gives the same thing."""
    inner = thing.func if isinstance(thing, partial) else thing
    module, name = (
        getattr(inner, "__module__", ""),
        getattr(inner, "__name__", type(inner).__name__),
    )
    if getattr(sys.modules.get(module), name, None) is thing:
        return f"{module}:{name}"
    return f"{UNIMPORTABLE}:{name.strip('<>')}"


def _with_extractor_as_torso(given: Mapping[str, Any]) -> dict[str, Any]:
    """Stable-Baselines3's features extractor is made as a torso is, from the observation space."""
    policy = given.get("policy_kwargs")
    if not (isinstance(policy, Mapping) and callable(policy.get("features_extractor_class"))):
        return dict(given)
    others = dict(policy)
    torso = others.pop("features_extractor_class")
    if arguments := others.pop("features_extractor_kwargs", None):
        torso = partial(torso, **arguments)
    return {"torso": torso, **given, "policy_kwargs": others}
