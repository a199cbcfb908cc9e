"""Tries out devices. It runs as a child process, because a faulty driver can abort.

It prints a JSON line that lists the devices, and then answers each device number on its
input with a line that gives that device's speed or its fault.
"""

import json
import sys
import time
from dataclasses import asdict

import numpy as np
import pyopencl as cl

from walker_tui.cl.device import Device
from walker_tui.cl.layout import TILE_ROWS
from walker_tui.cl.learner import work_split
from walker_tui.cl.runtime import all_devices, list_devices

SIDE = 64
ROUNDS = 32
REPEATS = 4


def trial_gflops(handle: cl.Device) -> float:
    """The speed of our matrix product, split as the learner would split it on this device."""
    device = Device(handle)
    batch, slices = work_split(device)
    defines: dict[str, object] = {"BATCH": batch, "SIDE": SIDE, "RELU": 0, "TILE_ROWS": TILE_ROWS}
    defines["TILE_VECTORS"] = device.shape.tile_vectors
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
        raise ArithmeticError("its matrix product is wrong")
    return 2 * slices * batch * SIDE * SIDE * ROUNDS / min(seconds) / 1e9


def main() -> None:
    print(json.dumps([asdict(info) for info in list_devices()]), flush=True)
    for line in sys.stdin:
        try:
            answer: dict[str, object] = {"gflops": trial_gflops(all_devices()[int(line)])}
        except (cl.Error, ArithmeticError) as error:
            answer = {"fault": " ".join(str(error).split())[:300]}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
