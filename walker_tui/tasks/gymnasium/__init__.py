"""Every env that no other task owns."""

from walker_tui.config.schema import Config
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task


class AnyGymnasiumEnv(Task[Config]):
    tuned_presets = (TunedPreset("pendulum", "gymnasium"),)

    def owns(self, env_id: str) -> bool:
        return True
