"""Makes a Gymnasium env from a recipe, and finds out what it is."""

import json
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from walker_tui.config.stored_values import arguments_for_env
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import EnvError, InputError, WalkerError, unnamed_module
from walker_tui.host.contract import ContractError
from walker_tui.host.flat_env import Env as Env
from walker_tui.host.global_random import global_random_restored, seed_global_random
from walker_tui.host.spaces import actions_of, layout_of
from walker_tui.host.trial import try_out
from walker_tui.plugins import task_for

IMPORT_SEED = 0  # so that a table which a module draws is the same in every process

# Envs draw with pygame, which would greet, open a sound card, and take over the signals.
QUIET_PYGAME = {
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
}


def quieten_pygame() -> None:
    for name, value in QUIET_PYGAME.items():
        os.environ.setdefault(name, value)


@contextmanager
def env_errors(recipe: EnvRecipe, kind: type[WalkerError] = EnvError) -> Iterator[None]:
    """Turns whatever an env's own code raises into one line."""
    try:
        yield
    except WalkerError:
        raise
    except (gymnasium.error.Error, ContractError) as error:
        raise kind(f"env {recipe.id!r}: {' '.join(str(error).split())}") from error
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = " ".join(traceback.format_exception_only(error)[-1].split())
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise kind(f"env {recipe.id!r} raised {what} ({where})") from error


def make_env(
    recipe: EnvRecipe, step_limit: int | None = None, drawn: bool = False, seed: int = 0
) -> Env:
    """With `drawn`, it renders frames if it can. `seed` is for what its constructor draws."""
    options = {"disable_env_checker": True, **arguments_for_env(recipe.kwargs)}
    if step_limit:
        options["max_episode_steps"] = step_limit
    if drawn:
        quieten_pygame()
    # Box2D's binding warns as it loads, and crashes if that warning is made an error.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with env_errors(recipe, InputError), quiet:
        source = _source(recipe)
        seed_global_random(seed)
        env = gymnasium.make(source, **options)
        if drawn and "rgb_array" in env.metadata.get("render_modes", ()):
            env.close()
            seed_global_random(seed)
            env = gymnasium.make(source, render_mode="rgb_array", **options)
        for space in (env.observation_space, env.action_space):
            space.seed(seed)
    return task_for(recipe.id).wrap(env, recipe)


def load_code(recipe: EnvRecipe) -> None:
    """Imports what `make_env` will need, and makes no env."""
    source = _source(recipe)
    entry_point = (gymnasium.spec(source) if isinstance(source, str) else source).entry_point
    if isinstance(entry_point, str):
        load_env_creator(entry_point)


def _source(recipe: EnvRecipe) -> Any:
    if spec := task_for(recipe.id).env_spec(recipe):
        return spec
    if recipe.registration:
        return pickle.loads(recipe.registration)
    module, colon, _ = recipe.id.partition(":")
    if colon:
        if not recipe.may_import:
            raise InputError(unnamed_module(recipe.id))
        # Last, so that a user's env.py is found, and their random.py hides nothing.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        seed_global_random(IMPORT_SEED)
        import_module(module)
    return recipe.name


def step_limit_of(env: Env) -> int | None:
    """The tightest, since an entry point may bring a time limit of its own."""
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=None)


def describe(recipe: EnvRecipe) -> EnvFacts:
    """Makes the env and tries it. One that cannot be trained on is refused."""
    task = task_for(recipe.id)
    with env_errors(recipe, InputError), global_random_restored(), closing(make_env(recipe)) as env:
        seen, step_limit = env.observation_space, step_limit_of(env)
        try:
            layout, moves = layout_of(seen), actions_of(env.action_space)
        except InputError as error:
            raise InputError(f"env {recipe.id!r}: {error}") from error
        step_seconds = try_out(env, step_limit)
        spec = task.env_spec(recipe)
        if spec is None:
            spec = gymnasium.spec(cast(EnvSpec, env.unwrapped.spec).id)
            if ":" not in recipe.id:
                recipe = replace(recipe, registration=cloudpickle.dumps(spec))
    is_one_hot = all(part.categories for part in layout.parts)
    features = task.features(recipe)
    return EnvFacts(
        recipe,
        layout,
        moves,
        step_limit=step_limit,
        solved_score=spec.reward_threshold,
        observes_bytes=seen.dtype == np.uint8 or is_one_hot or task.observes_bytes,
        extra_inputs=features.size if features else 0,
        info_fields=task.info_fields,
        source=_source_text(spec),
        repeats=task.needs_fresh_env or _is_known_to_repeat(spec),
        step_seconds=step_seconds,
    )


def _is_known_to_repeat(spec: EnvSpec) -> bool:
    """No trial could show it, because what an env keeps may take many episodes to matter."""
    entry = spec.entry_point
    is_known = isinstance(entry, str) and entry.startswith(("gymnasium.envs.", "walker_tui."))
    return is_known and not spec.additional_wrappers


def _source_text(spec: EnvSpec) -> str:
    """Such as `BipedalWalker(hardcore=true)`. An object goes by its type, which outlasts it."""
    entry = spec.entry_point
    name = entry if isinstance(entry, str) else getattr(entry, "__name__", type(entry).__name__)
    arguments = [
        f"{key}={json.dumps(value, default=lambda each: type(each).__name__, skipkeys=True)}"
        for key, value in sorted(spec.kwargs.items())
    ]
    wrappers = [f" in {wrapper.name}" for wrapper in spec.additional_wrappers]
    return f"{name}({', '.join(arguments)}){''.join(wrappers)}"
