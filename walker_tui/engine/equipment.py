"""Where a trainer runs, whatever its algorithm."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from walker_tui.engine.policy import Policy
from walker_tui.model.ppo import Episode
from walker_tui.model.usage import DeviceUsage
from walker_tui.runs.snapshot import Platform

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.cl.layers import LayerKernels

# So many deterministic episodes in the device's physics, from a seed.
Rehearsal = Callable[[Policy, int, int], list[Episode]]


@dataclass(frozen=True)
class Equipment:
    platform: Platform
    device: "Device | None" = None
    layers: "LayerKernels | None" = None
    rehearsal: Rehearsal | None = None

    @property
    def needs_validation(self) -> bool:
        return self.platform.backend != "torch"

    def usage(self) -> DeviceUsage | None:
        layers = self.layers.usage() if self.layers else None
        return replace(self.device.usage(), layers=layers) if self.device else None

    def drop_caches(self) -> None:
        if self.device:
            self.device.pool.free_held()
        if self.layers:
            self.layers.drop_caches()
