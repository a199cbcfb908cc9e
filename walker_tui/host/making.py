"""Makes a Gymnasium env from a recipe, and finds out what it is."""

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
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import EnvError, InputError, WalkerError, unnamed_module
from walker_tui.host.spaces import actions_of, layout_of
from walker_tui.plugins import task_for

Env = gymnasium.Env[Any, Any]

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
    except gymnasium.error.Error as error:
        raise kind(f"env {recipe.id!r}: {' '.join(str(error).split())}") from error
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = " ".join(traceback.format_exception_only(error)[-1].split())
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise kind(f"env {recipe.id!r} raised {what} ({where})") from error


def make_env(recipe: EnvRecipe, step_limit: int | None = None, drawn: bool = False) -> Env:
    """With `drawn`, it renders frames if it can."""
    options = {"disable_env_checker": True, **recipe.kwargs}
    if step_limit:
        options["max_episode_steps"] = step_limit
    if drawn:
        quieten_pygame()
    # Box2D's binding warns as it loads, and crashes if that warning is made an error.
    with env_errors(recipe, InputError), warnings.catch_warnings(action="ignore"):
        source = _source(recipe)
        env = gymnasium.make(source, **options)
        if drawn and "rgb_array" in env.metadata.get("render_modes", ()):
            env.close()
            env = gymnasium.make(source, render_mode="rgb_array", **options)
    return task_for(recipe.id).wrap(env, recipe)


def _source(recipe: EnvRecipe) -> Any:
    if spec := task_for(recipe.id).env_spec(recipe):
        return spec
    module, colon, _ = recipe.id.partition(":")
    if colon:
        if not recipe.may_import:
            raise InputError(unnamed_module(recipe.id))
        # Last, so that a user's env.py is found, and their random.py hides nothing.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        import_module(module)
    elif recipe.registration and recipe.id not in gymnasium.registry:
        return pickle.loads(recipe.registration)
    return recipe.name


def describe(recipe: EnvRecipe) -> EnvFacts:
    with closing(make_env(recipe)) as env:
        seen, actions, spec = env.observation_space, env.action_space, env.spec
    assert spec
    task = task_for(recipe.id)
    with env_errors(recipe, InputError):
        if ":" not in recipe.id and not task.env_spec(recipe):
            recipe = replace(recipe, registration=cloudpickle.dumps(gymnasium.spec(spec.id)))
    try:
        layout, moves = layout_of(seen), actions_of(actions)
    except InputError as error:
        raise InputError(f"env {recipe.id!r}: {error}") from error
    is_one_hot = all(part.categories for part in layout.parts)
    features = task.features(recipe)
    return EnvFacts(
        recipe,
        layout,
        moves,
        step_limit=spec.max_episode_steps,
        solved_score=spec.reward_threshold,
        observes_bytes=seen.dtype == np.uint8 or is_one_hot or task.observes_bytes,
        extra_inputs=features.size if features else 0,
        info_fields=task.info_fields,
    )
