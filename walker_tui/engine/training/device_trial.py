"""Chooses the device to train on: each must give known values, and the quickest update wins.

device_trial.json holds a small config, and what one iteration of it gives on a sound device.
"""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.cl.choice import DeviceWish, open_device
from walker_tui.cl.device import Device
from walker_tui.cl.probe import trial_gflops
from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.validation.comparison import relative_error
from walker_tui.errors import BackendFault, DeviceError, InputError
from walker_tui.host.making import describe

KNOWN_FILE = Path(__file__).with_suffix(".json")
TOLERANCE = 0.05  # contacts that rounding decides differently move the values by up to 0.01
TIMED_UPDATES = 2
ONLY_KERNELS = {"compute_chain": "opencl", "env_backend": "opencl"}


def _chain(device: Device, settings: dict[str, Any]) -> closing[BackendChain]:
    request = Request(from_values(settings | ONLY_KERNELS, "the device trial"))
    return closing(BackendChain(request, describe(request.recipe()), lambda _: device))


def trial_values(device: Device, settings: dict[str, Any]) -> dict[str, list[float]]:
    """After a reset, some steps and an update. None depends on the shape of the kernels."""
    with _chain(device, settings) as chain:
        trainer = chain.first()
        before = trainer.policy().weights
        trainer.iterate(0, 0.0)
        policy, state = trainer.policy(), trainer.state()
    values: dict[str, Any] = {
        "mean observation": policy.normaliser.mean,
        "spread of the observations": np.sqrt(policy.normaliser.variance),
        "gradient": [np.linalg.norm(state[f"adam.means.{name}"]) for name in before],
        "optimiser's step": [np.linalg.norm(policy.weights[n] - before[n]) for n in before],
    }
    return {name: [float(f"{x:.4g}") for x in each] for name, each in values.items()}


def updates_per_second(device: Device) -> float:
    """Of the default run, with this device's sizes, since a solve takes about as many of either."""
    known = json.loads(KNOWN_FILE.read_bytes())
    try:
        for name, values in trial_values(device, known["config"]).items():
            if (error := relative_error(values, known["values"][name], 0.0)) > TOLERANCE:
                raise DeviceError(f"its {name} is wrong by {error:.1e} in a trial of training")
        with _chain(device, {}) as chain:
            trainer, seconds = chain.first(), []
            for number in range(TIMED_UPDATES):
                started = time.perf_counter()
                trainer.iterate(number, 0.0)
                seconds.append(time.perf_counter() - started)
    except (BackendFault, InputError) as fault:
        raise DeviceError(f"in a trial of training, {fault}") from fault
    return 1 / min(seconds)


def open_training_device(wish: DeviceWish) -> Device:
    return open_device(wish, updates_per_second if wish.for_physics else trial_gflops)
