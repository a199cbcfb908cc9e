"""LunarLander."""

from walker_tui.config.schema import Config
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task


class LanderTask(Task[Config]):
    env_ids = ("LunarLander-v3",)
    tuned_presets = (
        TunedPreset("lunarlander-continuous", "gymnasium"),
        TunedPreset("lunarlander", "gymnasium"),
    )
