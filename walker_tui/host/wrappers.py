"""Puts a run's wrappers around an env."""

import difflib
from collections.abc import Iterator
from typing import Any

import gymnasium

from walker_tui.config.stored_values import arguments_for_env
from walker_tui.envs.recipe import EnvRecipe, WrapperCall
from walker_tui.errors import InputError
from walker_tui.host.flat_env import Env

UNSAVED = {
    "NormalizeObservation": "its statistics would not be saved. Use normalise_observations",
    "NormalizeReward": "its statistics would not be saved. Use reward.normalise",
}
REFUSED = UNSAVED | {
    "Autoreset": "a run resets its envs itself",
    **dict.fromkeys(
        ["RecordVideo", "HumanRendering", "RenderCollection"],
        "training draws nothing. `walker-tui replay` shows and records a policy",
    ),
}


def wrapped(env: Env, recipe: EnvRecipe) -> Env:
    for call in recipe.wrappers:
        arguments = arguments_for_env(call.kwargs)
        if call.gymnasium_name:  # YAML has lists where Gymnasium insists on tuples
            arguments = {k: tuple(v) if type(v) is list else v for k, v in arguments.items()}
        env = _wrapper(call, recipe)(env, **arguments)
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"wrapper {call.name!r} returned a {type(env).__name__}, not an env")
    return env


def _wrapper(call: WrapperCall, recipe: EnvRecipe) -> Any:
    if (name := call.gymnasium_name) is None:
        wrapper = recipe.code.find("wrapper", call.name)
    elif name in REFUSED:
        raise InputError(f"wrapper {name} cannot be used: {REFUSED[name]}")
    elif name in (known := [each for each in gymnasium.wrappers.__all__ if each[0].isupper()]):
        wrapper = getattr(gymnasium.wrappers, name)
    else:
        nearest = "".join(
            f"; the nearest is {n}" for n in difflib.get_close_matches(name, known, 1)
        )
        raise InputError(
            f"Gymnasium has no wrapper {name!r}{nearest}. Name your own as module:Class"
        )
    return wrapper


def needs_frames(recipe: EnvRecipe) -> bool:
    return any(call.gymnasium_name == "AddRenderObservation" for call in recipe.wrappers)


def wrappers_of(env: Env) -> Iterator[Env]:
    """The outermost first."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def refuse_unsaved(env: Env) -> None:
    """For wrappers that the user's own code has put on."""
    for name, reason in UNSAVED.items():
        if any(isinstance(each, getattr(gymnasium.wrappers, name)) for each in wrappers_of(env)):
            raise InputError(f"wrapper {name} cannot be used: {reason}")


def may_change_rewards(env: Env) -> bool:
    """A wrapper may, unless its `step` is Gymnasium's or ours."""
    return any(
        isinstance(each, gymnasium.RewardWrapper)
        or not type(each).step.__module__.startswith(("gymnasium.", "walker_tui."))
        for each in wrappers_of(env)
    )
