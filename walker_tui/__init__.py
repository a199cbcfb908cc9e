"""Train PPO on BipedalWalker in seconds. docs/architecture.md lists the public names."""

from __future__ import annotations

import os
import signal
import sys


def _exit_at_once(number: int, _: object) -> None:
    os._exit(128 + number)


# The command loads this module before any of its own, and has nothing to save until `main` runs.
_PROGRAM = "".join(sys.orig_argv[-len(sys.argv) :][:1])  # a script's path, or what follows -m
if (
    os.path.basename(_PROGRAM).removesuffix(".exe") in ("walker-tui", "walker_tui")  # noqa: PTH119
    and signal.getsignal(signal.SIGINT) is signal.default_int_handler
):
    signal.signal(signal.SIGINT, _exit_at_once)

from collections.abc import Callable, Mapping, Sequence  # noqa: E402
from typing import TYPE_CHECKING, Any  # noqa: E402

from wrapt import register_post_import_hook  # noqa: E402

if TYPE_CHECKING:
    from walker_tui.engine.policy import Policy
    from walker_tui.runs.snapshot import Snapshot

__all__ = ["load_policy", "train"]


# Imports wait for the call, because every command and child process loads this module.
def _register_envs(gymnasium: Any) -> None:
    from walker_tui.plugins import register_envs

    register_envs(gymnasium)


def _register_parallel_envs(pettingzoo: Any) -> None:
    from walker_tui.plugins import register_parallel_envs

    if hasattr(pettingzoo, "register"):  # an older release, which has no registry, must still load
        register_parallel_envs(pettingzoo)


# Our ids appear whenever these are imported, before this or after.
register_post_import_hook(_register_envs, "gymnasium")
register_post_import_hook(_register_parallel_envs, "pettingzoo")


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    callback: Callable[[Snapshot], Any] | None = None,
    progress: bool | None = None,
    **overrides: Any,
) -> dict[str, Any]:
    """Trains, and returns the summary. docs/python.md has examples.

    `config` is a file, a preset's name or a mapping. Each override is a config key, or else
    `backend`, `run_dir`, `resume` or `trust`. `env` may also be a class, a factory or an instance.
    `callback(snapshot)` runs after updates, and stops the run by returning False.
    `progress` shows a bar in a terminal and a plot in a notebook, as both do by default.
    """
    from walker_tui.machine import limit_threads

    limit_threads()  # before torch is loaded
    from walker_tui.api import training

    return training.train(config, overrides, callback, progress)


def load_policy(
    path: str | os.PathLike[str],
    *,
    env: Any = None,
    wrappers: Any = None,
    torso: Any = None,
    trust: str | Sequence[str] = (),
) -> Policy:
    """Opens a checkpoint, or a run directory's best one. It needs neither torch nor OpenCL.

    A checkpoint holds no code. So in another process, give again any `env`, `wrappers` or `torso`
    of your own, or name what may be imported in `trust`.
    """
    from walker_tui.api import loading

    return loading.load_policy(path, {"env": env, "wrappers": wrappers, "torso": torso}, trust)
