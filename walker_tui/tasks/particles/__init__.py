"""mpe2's multi-particle envs. simple_spread has a kernel."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from walker_tui.config.schema import Config
from walker_tui.envs.recipe import registered_name
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task
from walker_tui.tasks.particles.device_env import Spread

if TYPE_CHECKING:
    from walker_tui.screens.view import View


class Particles(Task[Config]):
    device_envs = (Spread,)
    tuned_presets = (TunedPreset("spread", "opencl"),)
    repeats = True
    rival_kinds = ("adversary", "eve")
    score_decimals = 2

    def owns(self, env_id: str) -> bool:
        return registered_name(env_id).startswith("mpe/")

    def usual_id(self, env_id: str) -> str:
        """These ids import mpe2 by themselves, so a checkpoint need not ask to."""
        return re.sub(r"_v(?=\d+$)", "-v", env_id.removeprefix("mpe2:"))

    def library(self, env_id: str) -> str:
        return "mpe2"

    def view(self) -> type[View]:
        from walker_tui.tasks.particles.view import ParticleView

        return ParticleView
