"""A device's trial. Call it in a child process, because a faulty driver can abort."""

import time

import numpy as np

from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.layout import TILE_ROWS
from walker_tui.cl.learner import work_split
from walker_tui.cl.runtime import all_devices
from walker_tui.errors import DeviceError

SIDE = 64
ROUNDS = 32
REPEATS = 4


@device_errors()
def trial_gflops(index: int) -> float:
    """The speed of our matrix product, split as the learner would split it on this device."""
    device = Device(all_devices()[index])
    batch, slices = work_split(device)
    defines: dict[str, object] = {"BATCH": batch, "SIDE": SIDE, "TILE_ROWS": TILE_ROWS}
    defines |= {"TILE_VECTORS": device.shape.tile_vectors, "ACTIVATION": "IDENTITY"}
    kernel = device.build(["ppo/product.cl", "trial.cl"], defines)["trial"]
    left, right = (device.buffer("trial", "f4", rows, SIDE) for rows in (batch, SIDE))
    for factor in (left, right):
        factor.write(np.ones(factor.shape, np.float32))
    sums = device.buffer("trial", "f4", slices, batch, SIDE)
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        kernel(slices, left, right, sums, ROUNDS)
        device.queue.finish()
        seconds.append(time.perf_counter() - started)
    if not (sums.read() == REPEATS * ROUNDS * SIDE).all():
        raise DeviceError("its matrix product is wrong")
    return 2 * slices * batch * SIDE * SIDE * ROUNDS / min(seconds) / 1e9
