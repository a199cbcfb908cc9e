"""The registry of tasks and algorithms. General code finds them here, and imports none of them."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.user_code import split_name
from walker_tui.plugins.algorithm import Algorithm
from walker_tui.plugins.base import Plugin
from walker_tui.plugins.task import Task

TASKS = [
    "walker_tui.tasks.walker:WalkerTask",
    "walker_tui.tasks.cartpole:CartPoleTask",
    "walker_tui.tasks.lander:LanderTask",
    "walker_tui.tasks.games:BoardGames",
    "walker_tui.tasks.tag:Tag",
    "walker_tui.tasks.particles:Particles",
    "walker_tui.tasks.atari:Atari",
    "walker_tui.tasks.minatar:MinAtar",
    "walker_tui.tasks.mujoco:PlanarMuJoCo",
    "walker_tui.tasks.mujoco:MuJoCo",
]
ALGORITHMS = [
    "walker_tui.algorithms.ppo:PPO",
    "walker_tui.algorithms.rainbow:Rainbow",
    "walker_tui.algorithms.zero:AlphaZero",
    "walker_tui.algorithms.zero:MuZero",
    "walker_tui.algorithms.nfsp:NFSP",
    "walker_tui.algorithms.ppo.a3c:A3C",
    "walker_tui.algorithms.sac:SAC",
]

TASK_FOR_OTHER_ENVS = "walker_tui.tasks.gymnasium:AnyGymnasiumEnv"
DEFAULT_ENV, DEFAULT_ALGORITHM = "BipedalWalker-v3", "ppo"


@cache
def all_tasks() -> list[Task[Any]]:
    return [resolve_name(entry)() for entry in (*TASKS, TASK_FOR_OTHER_ENVS)]


@cache
def all_algorithms() -> dict[str, Algorithm[Any]]:
    algorithms = (resolve_name(entry)() for entry in ALGORITHMS)
    return {algorithm.name: algorithm for algorithm in algorithms}


def all_plugins() -> list[Plugin[Any]]:
    return [*all_tasks(), *all_algorithms().values()]


@cache
def task_for(env_id: str) -> Task[Any]:
    return next(task for task in all_tasks() if task.owns(env_id))


def task_flags(recipe: EnvRecipe) -> dict[str, bool]:
    """Every task's, so that live_stats.json has the same keys for every env."""
    return {name: flag for task in all_tasks() for name, flag in task.flags(recipe).items()}


def env_title(recipe: EnvRecipe) -> str:
    title = task_for(recipe.id).title(recipe.id, task_flags(recipe))
    wrappers = ", ".join(split_name(call.name)[1] for call in recipe.wrappers)
    return f"{title} inside {wrappers}" if wrappers else title


def register_envs(gymnasium: Any) -> None:
    for task in all_tasks():
        task.register_envs(gymnasium)


def register_parallel_envs(pettingzoo: Any) -> None:
    for task in all_tasks():
        for env_id, entry_point in task.parallel_envs.items():
            pettingzoo.register("parallel", env_id, entry_point)
