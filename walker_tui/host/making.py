"""Makes a Gymnasium env from a recipe, and finds out what it is."""

import inspect
import json
import os
import traceback
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from walker_tui.config.stored_values import arguments_for_env
from walker_tui.envs.actions import ActionBounds, Actions
from walker_tui.envs.agents import Agents, kind_of
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.user_code import split_name
from walker_tui.errors import EnvError, InputError, WalkerError
from walker_tui.host.contract import ContractError, described
from walker_tui.host.flat_env import Env as Env
from walker_tui.host.global_random import global_random_restored, seed_global_random
from walker_tui.host.joint_env import JointEnv, is_pettingzoo
from walker_tui.host.sources import ParallelMaker, Source, env_in_file, source_of
from walker_tui.host.spaces import actions_of, layout_of, left_out, usable
from walker_tui.host.trial import try_out
from walker_tui.host.wrappers import (
    may_change_rewards,
    needs_frames,
    refuse_unsaved,
    wrapped,
    wrappers_of,
)
from walker_tui.plugins import task_for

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
        problem = f"env {recipe.id!r}: {' '.join(str(error).split())}"
        is_unknown = isinstance(
            error, gymnasium.error.NameNotFound | gymnasium.error.NamespaceNotFound
        )
        if is_unknown and ":" not in recipe.id:
            problem += f" If a module registers it, write MODULE:{recipe.id}"
        raise kind(problem) from error
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = " ".join(traceback.format_exception_only(error)[-1].split())
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise kind(f"env {recipe.id!r} raised {what} ({where})") from error


def make_env(
    recipe: EnvRecipe,
    step_limit: int | None = None,
    drawn: bool = False,
    seed: int = 0,
    render_mode: str | None = None,
) -> Env:
    """With `drawn`, it renders frames if it can. `seed` is for what its constructor draws."""
    task, drawn = task_for(recipe.id), drawn or needs_frames(recipe)
    options = task.env_arguments(arguments_for_env(recipe.kwargs))
    if step_limit:
        options["max_episode_steps"] = step_limit
    if render_mode:
        options["render_mode"] = render_mode
    if drawn:
        quieten_pygame()
    # Box2D's binding warns as it loads, and crashes if that warning is made an error.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with env_errors(recipe, InputError), quiet:
        source = source_of(recipe)
        seed_global_random(seed)
        env = _made(source, options)
        if drawn and "rgb_array" in env.metadata.get("render_modes", ()):
            env.close()
            seed_global_random(seed)
            env = _made(source, options | {"render_mode": "rgb_array"})
        if recipe.wrappers and isinstance(env.unwrapped, JointEnv):
            raise ContractError("`wrappers` are for one agent: wrap it in a function of your own")
        env = wrapped(task.wrap(env, recipe), recipe)
        for space in (env.observation_space, env.action_space):
            space.seed(seed)
    return env


def _made(source: Source, options: dict[str, Any]) -> Env:
    if not callable(source):
        return gymnasium.make(source, **{"disable_env_checker": True, **options})
    options = dict(options)
    limit, drawing = options.pop("max_episode_steps", None), options.pop("render_mode", None)
    if drawing and "render_mode" in inspect.signature(source).parameters:
        options["render_mode"] = drawing
    env = source(**options)
    if is_pettingzoo(env):
        if drawing:
            env.unwrapped.render_mode = drawing
        env = JointEnv(env)
    elif is_pettingzoo(env, "AECEnv"):
        raise ContractError("its agents take turns. Give its parallel_env, or see docs/games.md")
    if not isinstance(env, gymnasium.Env):
        raise ContractError(f"it gave {described(env)}, which is no single gymnasium.Env")
    if drawing:  # most envs read it only when they draw
        env.unwrapped.render_mode = drawing
    return gymnasium.wrappers.TimeLimit(env, limit) if limit else env


def load_code(recipe: EnvRecipe) -> None:
    """Imports what `make_env` will need, and makes no env."""
    source = source_of(recipe)
    source = gymnasium.spec(source) if isinstance(source, str) else source
    if isinstance(source, EnvSpec) and isinstance(source.entry_point, str):
        load_env_creator(source.entry_point)


def name_in_file(file: str) -> str:
    """The name of the env in a .py file. This runs the file."""
    with env_errors(EnvRecipe(file), InputError), global_random_restored():
        return env_in_file(file)


def step_limit_of(env: Env) -> int | None:
    """The tightest, since an entry point may bring a time limit of its own."""
    limits = (each for each in wrappers_of(env) if isinstance(each, gymnasium.wrappers.TimeLimit))
    own = env.unwrapped.step_limit if isinstance(env.unwrapped, JointEnv) else None
    return min(filter(None, [own, *(each._max_episode_steps for each in limits)]), default=None)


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
        spec, source = task.env_spec(recipe), source_of(recipe)
        if callable(source):
            inner = env.unwrapped.spec
            spec = EnvSpec("own", source, inner.reward_threshold if inner else None)
            if isinstance(source, ParallelMaker) and ":" not in recipe.id:
                recipe = replace(recipe, registration=cloudpickle.dumps(source))
        elif spec is None:
            spec = gymnasium.spec(cast(EnvSpec, env.unwrapped.spec).id)
            if ":" not in recipe.id:
                recipe = replace(recipe, registration=cloudpickle.dumps(spec))
        threshold = spec.reward_threshold
        if callable(source) or recipe.wrappers:  # a registered env's threshold suits it as it is
            refuse_unsaved(env)
            threshold = None if may_change_rewards(env) else threshold
    is_bytes = seen.dtype in (np.uint8, bool) or all(part.categories for part in layout.parts)
    features, agents = task.features(recipe), None
    if isinstance(env.unwrapped, JointEnv):
        agents = env.unwrapped.agents
        if any(kind_of(name) in task.rival_kinds for name in agents.names):
            agents = replace(agents, are_rivals=True)
    return EnvFacts(
        recipe,
        layout,
        moves,
        step_limit=step_limit,
        solved_score=threshold,
        observes_bytes=is_bytes or task.observes_bytes(recipe),
        observes_table=_is_table(seen),
        extra_inputs=features.size if features else 0,
        info_fields=task.info_fields,
        source=_source_text(spec),
        repeats=(task.repeats or task.needs_fresh_env or _is_known_to_repeat(spec))
        and all(call.gymnasium_name for call in recipe.wrappers),
        step_seconds=step_seconds,
        notes=_notes(recipe, seen, moves, agents),
        agents=agents,
    )


def _is_table(seen: gymnasium.Space[Any]) -> bool:
    """Such as a stack of vectors, whose columns have bounds of their own, or none."""
    if not (isinstance(seen, gymnasium.spaces.Box) and len(seen.shape) == 2):
        return False
    return not seen.is_bounded() or any(each.min() != each.max() for each in (seen.low, seen.high))


def _notes(
    recipe: EnvRecipe, seen: gymnasium.Space[Any], moves: Actions, agents: Agents | None
) -> list[str]:
    notes = [
        f"The {name} is left out, because a {kind} cannot be turned into numbers"
        for name, kind in left_out(usable(seen)).items()
    ]
    if isinstance(moves, ActionBounds) and (fixed := np.flatnonzero(moves.low == moves.high)).size:
        notes.append(
            f"The actions {fixed.tolist()} cannot vary, because their two bounds are equal"
        )
    if names := [split_name(call.name)[1] for call in recipe.wrappers]:
        notes.append(f"Training and every score use the env inside {', '.join(names)}")
    if agents and not agents.are_rivals and len(set(map(kind_of, agents.names))) > 1:
        notes.append("The kinds of agent are scored as partners, unless agents.are_rivals is true")
    return notes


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
