"""Train PPO on BipedalWalker in seconds. docs/architecture.md lists the public names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from walker_tui.engine.policy import Policy

__all__ = ["load_policy", "train"]


# Imports wait for the call, because every command and child process loads this module.
def _register_envs(gymnasium: Any) -> None:
    from walker_tui.plugins import register_envs

    register_envs(gymnasium)


# Our ids appear whenever Gymnasium is imported, before this or after.
register_post_import_hook(_register_envs, "gymnasium")


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None, **overrides: Any
) -> dict[str, Any]:
    """Trains without a UI and returns the summary.

    `config` is a file, a preset's name or a mapping. Each override is a config key,
    `backend`, `run_dir` or `resume`.
    """
    from walker_tui.engine.api import train_quietly

    return train_quietly(config, overrides)


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Opens a checkpoint, or a run directory's best one. It needs neither torch nor OpenCL."""
    from walker_tui.engine.policy import read_policy

    return read_policy(path)
