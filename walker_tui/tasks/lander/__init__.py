"""LunarLander, with discrete or continuous actions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from walker_tui.config.schema import Config
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task, register_device_vector_env
from walker_tui.tasks.lander.device_env import ContinuousLander, Lander

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.validation.finding import Finding

VECTOR_ENVS = {
    "walker_tui/DeviceLunarLander-v0": Lander,
    "walker_tui/DeviceLunarLanderContinuous-v0": ContinuousLander,
}


class LanderTask(Task[Config]):
    device_envs = (Lander, ContinuousLander)
    tuned_presets = (
        TunedPreset("lander", "opencl"),
        TunedPreset("lander-continuous", "opencl"),
        TunedPreset("lunarlander-continuous", "gymnasium"),
        TunedPreset("lunarlander", "gymnasium"),
    )
    device_score_interval = 250_000  # early policies hover, so their episodes are long

    def register_envs(self, gymnasium: Any) -> None:
        for env_id, kind in VECTOR_ENVS.items():
            register_device_vector_env(gymnasium, env_id, kind.twin)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding] | None:
        from walker_tui.tasks.lander.checks import check_lander

        return check_lander(device, kind) if isinstance(kind, Lander) else None  # or a user's own

    def ending(self, reward: float, info: Mapping[str, Any]) -> str:
        """Gymnasium treats a lander that leaves the screen as one that crashed."""
        return "landed" if reward > 0 else "crashed"
