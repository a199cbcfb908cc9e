"""How kernels divide their work on a device: see lanes.cl, work_group.cl and product.cl."""

from dataclasses import dataclass

import pyopencl as cl

from walker_tui.machine import usable_cores

BATCH = 64  # the samples that a work-group usually takes through a network at once
TILE_ROWS = 4  # of a register tile in product.cl
GROUP_SIZES = (256, 64, 16)
LARGEST_ENV_GROUP = 64  # small, because an env's step needs many registers
GPU_GROUPS_PER_CORE = 2
# A GPU that drives a display is reset if one launch takes about 2 s. This much takes 0.2 s on
# a small integrated one, where a launch with fewer rows than FILLING_ROWS is no quicker.
GPU_FLOPS_PER_LAUNCH = 1e10
FILLING_ROWS = 1024


def usable_units(device: cl.Device) -> int:
    """Intel's runtime reports all the machine's cores, however few threads it is allowed."""
    units = device.max_compute_units
    return min(units, usable_cores()) if device.type & cl.device_type.CPU else units


@dataclass(frozen=True)
class KernelShape:
    lanes: int
    tile_vectors: int
    group_size: int  # the work-items that share a task
    groups: int  # enough to fill the device

    @classmethod
    def for_device(cls, device: cl.Device, lanes: int | None) -> "KernelShape":
        """One lane means a GPU's shape, on any device."""
        if lanes is None:
            lanes = 16 if device.type & cl.device_type.CPU else 1
        sizes = [size for size in GROUP_SIZES if size <= device.max_work_group_size]
        if lanes == 1 and sizes:
            return cls(1, 4, sizes[0], GPU_GROUPS_PER_CORE * usable_units(device))
        # A tile of four rows should fill about half of the vector registers.
        tile_columns = 64 if device.native_vector_width_float >= 16 else 16
        return cls(lanes, min(4, tile_columns // lanes), 1, usable_units(device))

    @property
    def is_gpu(self) -> bool:
        return self.group_size > 1

    @property
    def env_group_size(self) -> int:
        return min(self.group_size, LARGEST_ENV_GROUP)

    def blocks(self, envs: int) -> int:
        return -(-envs // self.lanes)

    def rows_per_launch(self, flops_per_row: float) -> int:
        """How many samples, or steps of one env, a launch may take on."""
        return max(1, int(GPU_FLOPS_PER_LAUNCH / flops_per_row)) if self.is_gpu else 2**30
