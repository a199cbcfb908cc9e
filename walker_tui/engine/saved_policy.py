"""Reads a policy from a checkpoint, and refuses one that is not whole."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from walker_tui.arrays import Tensors, group, grouped
from walker_tui.config.request import checked, from_values
from walker_tui.config.schema import Config
from walker_tui.engine.lineup import POLICIES_GROUP
from walker_tui.engine.policy import Policy
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint
from walker_tui.runs.directory import find_checkpoint, with_newest_run
from walker_tui.runs.opening import open_checkpoint

# What this process has trained each run with, by the run's id. No checkpoint holds code.
code_of_runs: dict[str, UserCode] = {}


def policy_in(checkpoint: Checkpoint, source: Path, code: UserCode = NO_CODE) -> Policy:
    config = saved_config(checkpoint, source)
    code = code_of_runs.get(str(checkpoint.progress.get("run_id")), NO_CODE) | code
    if config.has_own_torso:  # first, since its absence is no fault of the file
        code.find("torso", config.torso)
    try:
        recipe = replace(config.recipe(), code=code)
        policy = Policy.from_tensors(checkpoint.tensors, config, recipe)
        _check_whole(policy, checkpoint.tensors)
    except KeyError as error:
        raise InputError(f"{source}: holds no whole policy ({error} is missing)") from error
    except (LookupError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{source}: holds no whole policy ({error})") from error
    return policy


def _check_whole(policy: Policy, tensors: Tensors) -> None:
    if policy.lineup:
        for name, member in policy.lineup.policies.items():
            _check_whole(member, group(f"{POLICIES_GROUP}.{name}", tensors))
        return
    inputs = (policy.architecture.inputs,)
    shapes = {f"weights.{name}": shape for name, shape in policy.architecture.shapes().items()}
    if strays := sorted(grouped("weights", policy.weights).keys() - shapes.keys()):
        raise ValueError(f"{strays[0]} has no place in the networks that its config describes")
    shapes |= {"normaliser.mean": inputs, "normaliser.variance": inputs, "normaliser.count": ()}
    for name, shape in shapes.items():
        if (found := tensors[name]).shape != tuple(shape) or found.dtype.kind != "f":
            raise ValueError(f"{name} is {found.dtype} {found.shape}, not float {tuple(shape)}")
    spaces = {name: tensors[name] for name in policy.actions.tensors()}
    for name in (*shapes, *spaces):
        if not np.isfinite(tensors[name]).all():
            raise ValueError(f"{name} is not finite")
    if (policy.normaliser.variance < 0).any():
        raise ValueError("normaliser.variance is negative")


def saved_config(checkpoint: Checkpoint, source: Path) -> Config:
    return checked(from_values(checkpoint.config, str(source)))


def read_policy(
    path: str | os.PathLike[str], env: str | None = None, code: UserCode = NO_CODE
) -> Policy:
    """`env` is one that the user named: it may import a module, and may differ from the saved."""
    file = find_checkpoint(Path(path).expanduser())
    try:
        policy = policy_in(open_checkpoint(file), file, code)
    except InputError as error:
        raise InputError(with_newest_run(str(error))) from error
    if env is None:
        return policy
    recipe = policy.recipe
    if registered_name(env) != recipe.name:  # the wrappers stay, since they shape what it observes
        recipe = EnvRecipe(env, wrappers=recipe.wrappers, code=recipe.code)
    return replace(policy, recipe=replace(recipe, id=env, may_import=True))
