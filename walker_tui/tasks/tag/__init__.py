"""Tag, on a grid and in the plane: PettingZoo parallel envs of our own, each with a kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

from walker_tui.config.schema import Config
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task
from walker_tui.tasks.tag.device_env import ContinuousTagKernel, GridTagKernel

if TYPE_CHECKING:
    from walker_tui.screens.view import View


class Tag(Task[Config]):
    device_envs = (GridTagKernel, ContinuousTagKernel)
    parallel_envs = {  # noqa: RUF012
        GridTagKernel.twin: "walker_tui.tasks.tag.grid:GridTag",
        ContinuousTagKernel.twin: "walker_tui.tasks.tag.continuous:ContinuousTag",
    }
    tuned_presets = (TunedPreset("tag", "opencl"), TunedPreset("tag-continuous", "opencl"))
    repeats = may_level_off = True
    device_score_interval = 10_000_000

    def library(self, env_id: str) -> str:
        return "PettingZoo"

    def view(self) -> type[View]:
        from walker_tui.tasks.tag.view import TagView

        return TagView
