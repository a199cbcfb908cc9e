"""Finds what an env's name stands for: an id, a family's id, a class, a factory or a file."""

import pickle
import re
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.user_code import load_module
from walker_tui.errors import UNIMPORTABLE, InputError, as_typed, unnamed_module
from walker_tui.host.global_random import seed_global_random
from walker_tui.host.joint_env import is_pettingzoo
from walker_tui.plugins import all_tasks, task_for

Source = str | EnvSpec | Callable[..., Any]  # for `gymnasium.make`, or what makes the env itself

IMPORT_SEED = 0  # so that a table which a module draws is the same in every process

# Packages that register their ids when they are imported, each with how those ids begin.
FAMILIES = {
    "ale_py": r"ALE/|\w+NoFrameskip-",
    "minigrid": r"MiniGrid-|BabyAI-",
    "highway_env": r"(exit|highway|intersection|lane-keeping|merge|parking|racetrack|roundabout"
    r"|two-way|u-turn)-",
    "gymnasium_robotics": r"Fetch[A-Z]|Hand[A-Z]|AdroitHand|(Ant|Point)Maze_|FrankaKitchen",
    "panda_gym": r"Panda[A-Z]",
    "pybullet_envs_gymnasium": r"\w+BulletEnv-",
    "flappy_bird_gymnasium": r"FlappyBird-",
    "mpe2": r"mpe/",
    "pettingzoo": r"atari/|butterfly/|sisl/",
}


def source_of(recipe: EnvRecipe) -> Source:
    if spec := task_for(recipe.id).env_spec(recipe):
        return spec
    source: Source | None = recipe.code.objects.get(recipe.id)
    if source is None and recipe.registration:
        source = pickle.loads(recipe.registration)
    if source is not None:
        return source
    module, colon, name = recipe.id.rpartition(":")
    if not colon:
        _import_family(name)
        return _in_either_registry(name)
    if not recipe.may_import or module == UNIMPORTABLE:
        raise InputError(unnamed_module(recipe.id))
    source = getattr(_imported(module), name, None)
    return (
        source
        if callable(source) and not _is_registered_by_a_user(name)
        else _in_either_registry(name)
    )


def _in_either_registry(name: str) -> Source:
    """Gymnasium's comes first, and it says what is wrong with an id that neither knows."""
    pettingzoo = sys.modules.get("pettingzoo")
    registry = (
        getattr(pettingzoo, "parallel_registry", {}) if name not in gymnasium.registry else {}
    )
    namespaces = {spec.namespace for spec in registry.values()} - {None}
    namespaces -= {spec.namespace for spec in gymnasium.registry.values()}
    if pettingzoo and (
        name.replace("_v", "-v") in registry or name.partition("/")[0] in namespaces
    ):
        return ParallelMaker(pettingzoo.spec("parallel", name))
    return name


class ParallelMaker:
    """Makes an env of PettingZoo's registry, also in a process that has not registered it."""

    def __init__(self, spec: Any) -> None:
        self.__name__, self._spec = spec.name, spec

    def __call__(self, render_mode: str | None = None, **kwargs: Any) -> Any:
        return self._spec.make(**kwargs, **({"render_mode": render_mode} if render_mode else {}))


def _imported(module: str) -> ModuleType:
    seed_global_random(IMPORT_SEED)
    return load_module(module)


def _is_registered_by_a_user(name: str) -> bool:
    """Then the id wins over a class of that name, since it may add arguments and a time limit."""
    specs = [spec for spec in gymnasium.registry.values() if spec.name == name]
    return any(not str(spec.entry_point).startswith("gymnasium.") for spec in specs)


def _import_family(name: str) -> None:
    if name.endswith(".py"):
        raise InputError(f"env {name!r} is a file: name it with --env, or as {name}:Class")
    ours = [each for task in all_tasks() for each in task.parallel_envs]
    for other in (
        each for each in ours if each != name and each.startswith(f"{name.partition('-v')[0]}-v")
    ):
        raise InputError(f"env {name!r} does not exist: did you mean {other}?")
    own = {"pettingzoo": ""} if name in ours else {}
    for module, beginning in (FAMILIES | own).items() if name not in gymnasium.registry else ():
        if re.match(beginning, name):
            if not find_spec(module):
                raise InputError(
                    f"env {name!r} needs a package: pip install {module.replace('_', '-')}"
                )
            import_module(module)


def env_in_file(file: str) -> str:
    """`FILE:Name` for the one env that a file registers, or else the one class that it defines."""
    module = _imported(file)

    def is_own(thing: Any) -> bool:
        origin = (
            thing.partition(":")[0] if isinstance(thing, str) else getattr(thing, "__module__", "")
        )
        return origin == module.__name__

    parallel = getattr(sys.modules.get("pettingzoo"), "parallel_registry", {})
    specs = [*gymnasium.registry.values(), *parallel.values()]
    registered = [spec.id for spec in specs if is_own(spec.entry_point)]
    classes = [
        name
        for name, each in vars(module).items()
        if isinstance(each, type) and is_own(each)
        if issubclass(each, gymnasium.Env) or is_pettingzoo(each)
        if not issubclass(each, gymnasium.Wrapper)
    ]
    found = [f"{file}:{name}" for name in registered or classes]
    if not found:
        advice = f"to name a function or an id there, write {file}:Name"
        raise InputError(f"{file} defines no subclass of gymnasium.Env or ParallelEnv; {advice}")
    if found[1:]:
        raise InputError(f"{file} has several envs: choose {' or '.join(map(as_typed, found))}")
    return found[0]
