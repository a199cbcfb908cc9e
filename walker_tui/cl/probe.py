"""A device's trial for work that is only matrix products."""

import time

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.shape import BATCH, TILE_ROWS
from walker_tui.errors import DeviceError

WIDTH = 64
ROUNDS = 32
REPEATS = 4


def trial_gflops(device: Device) -> float:
    """The speed of our matrix product, split as the learner would split it on this device."""
    slices = device.shape.groups
    defines: dict[str, object] = {"BATCH": BATCH, "WIDTH": WIDTH, "TILE_ROWS": TILE_ROWS}
    defines |= {"TILE_VECTORS": device.shape.tile_vectors, "ACTIVATION": "IDENTITY"}
    defines |= {"DERIVATIVES_AFTER": 0, "IS_RESIDUAL": 0, "BLOCK_INPUT_BEFORE": 0}
    kernel = device.build(["nn/product.cl", "trial.cl"], defines)["trial"]
    left, right = (device.buffer("trial", "f4", rows, WIDTH) for rows in (BATCH, WIDTH))
    for factor in (left, right):
        factor.write(np.ones(factor.shape, np.float32))
    sums = device.buffer("trial", "f4", slices, BATCH, WIDTH)
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        kernel(slices, left, right, sums, ROUNDS)
        device.queue.finish()
        seconds.append(time.perf_counter() - started)
    if not (sums.read() == REPEATS * ROUNDS * WIDTH).all():
        raise DeviceError("its matrix product is wrong")
    return 2 * slices * BATCH * WIDTH * WIDTH * ROUNDS / min(seconds) / 1e9
