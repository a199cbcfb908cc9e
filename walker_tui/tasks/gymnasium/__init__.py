"""Every env that no other task owns."""

from walker_tui.config.schema import Config
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task

DEVICE_PRESETS = (
    "pendulum-device",
    "acrobot",
    "mountaincar",
    "mountaincar-continuous",
    "taxi",
    "frozenlake",
)


class AnyGymnasiumEnv(Task[Config]):
    tuned_presets = (
        TunedPreset("pendulum", "gymnasium"),
        *(TunedPreset(name, "opencl") for name in DEVICE_PRESETS),
    )

    def owns(self, env_id: str) -> bool:
        return True
