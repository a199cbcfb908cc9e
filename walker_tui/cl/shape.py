"""How kernels divide their work on a device: see lanes.cl, crew.cl and product.cl."""

from dataclasses import dataclass

import pyopencl as cl

BATCH = 64  # the samples that a crew of the learner takes at once
CREW_SIZES = (256, 64, 16)
LARGEST_ENV_CREW = 64  # small, because an env's step needs many registers
GPU_CREWS_A_CORE = 2
# A GPU that drives a display is reset if one launch takes about 2 s. This much takes 0.2 s on
# a small integrated one, where a launch with fewer rows than FILLING_ROWS is no quicker.
GPU_FLOPS_A_LAUNCH = 1e10
FILLING_ROWS = 1024


@dataclass(frozen=True)
class KernelShape:
    lanes: int
    tile_vectors: int
    crew: int  # the work-items that share a task
    crews: int  # enough to fill the device

    @classmethod
    def for_device(cls, device: cl.Device, lanes: int | None) -> "KernelShape":
        """One lane means a GPU's shape, on any device."""
        if lanes is None:
            lanes = 16 if device.type & cl.device_type.CPU else 1
        crews = [size for size in CREW_SIZES if size <= device.max_work_group_size]
        if lanes == 1 and crews:
            return cls(1, 4, crews[0], GPU_CREWS_A_CORE * device.max_compute_units)
        # A tile of four rows should fill about half of the vector registers.
        tile_columns = 64 if device.native_vector_width_float >= 16 else 16
        return cls(lanes, min(4, tile_columns // lanes), 1, device.max_compute_units)

    @property
    def is_gpu(self) -> bool:
        return self.crew > 1

    @property
    def env_crew(self) -> int:
        return min(self.crew, LARGEST_ENV_CREW)

    def blocks(self, envs: int) -> int:
        return -(-envs // self.lanes)

    def rows_a_launch(self, flops_a_row: float) -> int:
        """How many samples, or steps of one env, a launch may take on."""
        return max(1, int(GPU_FLOPS_A_LAUNCH / flops_a_row)) if self.is_gpu else 2**30
