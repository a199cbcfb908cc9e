"""Refuses a config that cannot fit, and watches memory while a run trains."""

import math
from itertools import pairwise

import numpy as np
import psutil

from walker_tui.cl.device import Device
from walker_tui.cl.layout import Layout
from walker_tui.cl.samples import sample_dtype
from walker_tui.cl.shape import BATCH
from walker_tui.config.schema import Config
from walker_tui.engine.history import Series
from walker_tui.engine.policy import architecture_for, q_network_for
from walker_tui.errors import InputError
from walker_tui.model.facts import EnvFacts
from walker_tui.report import size

# Rough counts of the copies that validation, saves and torch hold on the host at once.
ROLLOUT_COPIES, WEIGHT_COPIES, ACTIVATION_COPIES, BUFFER_COPIES = 6, 40, 4, 8
HOST_ENV_BYTES, DEVICE_WALKER_BYTES = 200_000, 6000

LOW_MEMORY_BYTES = 200_000_000
GROWTH_SECONDS = 120
GROWTH_PARTS = 5
GROWTH_A_PART = 1.03


def check_fit(config: Config, facts: EnvFacts, device: Device | None) -> None:
    """Sizes are by the key that would lower them."""
    architecture = architecture_for(facts, config)
    lanes = device.shape.lanes if device else 1
    blocks = config.rollout_steps * -(-config.num_envs // lanes)
    rollout = blocks * sample_dtype(architecture, lanes).itemsize
    weights = 4 * sum(map(math.prod, architecture.shapes().values()))
    minibatch = min(config.mini_batch_size, blocks * lanes) * 4 * sum(config.hidden)
    env_bytes = DEVICE_WALKER_BYTES if config.env_backend == "opencl" else HOST_ENV_BYTES
    on_host = {
        "update_interval" if config.rollout_steps > 1 else "num_envs": ROLLOUT_COPIES * rollout,
        "hidden": WEIGHT_COPIES * weights,
        "mini_batch_size": ACTIVATION_COPIES * minibatch,
        "epochs_per_update": 20 * blocks * config.epochs_per_update,
    }
    on_host["num_envs"] = on_host.get("num_envs", 0) + env_bytes * config.num_envs
    if config.algorithm == "rainbow":
        on_host |= _rainbow_needs(config, facts)
    _check(on_host, psutil.virtual_memory().available, "memory is free on this machine")
    if device and config.algorithm == "ppo":
        layout = Layout(architecture, device.shape)
        slices = min(device.shape.crews, -(-blocks * lanes // BATCH))
        a_slice = layout.size + layout.activation_floats(BATCH) + layout.backward_floats(BATCH)
        on_device = {"update_interval": rollout, "hidden": 4 * slices * a_slice}
        _check(on_device, device.memory_bytes, f"memory is on {device.name}")
        for key, needed in on_device.items():
            _check({key: needed}, device.largest_buffer, f"memory fits one buffer of {device.name}")


def _rainbow_needs(config: Config, facts: EnvFacts) -> dict[str, int]:
    network = q_network_for(facts, config)
    sample = 2 * network.observations * (1 if facts.observes_bytes else 4) + network.actions + 20
    widths = network.observations + sum(config.hidden) + network.actions * network.atoms
    return {
        "rainbow.buffer_size": BUFFER_COPIES * config.rainbow.buffer_size * sample,
        "hidden": WEIGHT_COPIES * 4 * sum(map(math.prod, network.shapes().values())),
        "mini_batch_size": 4 * ACTIVATION_COPIES * 4 * config.mini_batch_size * widths,
    }


def _check(needs: dict[str, int], available: int, where: str) -> None:
    if (total := sum(needs.values())) > available:
        raise InputError(
            f"this config needs about {size(total)}, but only {size(available)} of {where}: "
            f"lower {max(needs, key=needs.__getitem__)}"
        )


class MemoryWatch:
    def __init__(self) -> None:
        self._was_low = self._has_grown = False

    def new_warning(self, history: Series) -> str | None:
        free = psutil.virtual_memory().available
        if free < LOW_MEMORY_BYTES and not self._was_low:
            self._was_low = True
            return f"Only {size(free)} of memory is free. The run is saved, and caches are dropped."
        self._was_low &= free < 2 * LOW_MEMORY_BYTES

        seconds, used = history.get("seconds", ()), history.get("process_mb", ())
        if self._has_grown or len(used) <= GROWTH_PARTS or seconds[-1] < GROWTH_SECONDS:
            return None
        # The first part is warm-up.
        levels = [np.median(part) for part in np.array_split(used, GROWTH_PARTS + 1)[1:]]
        self._has_grown = all(after > GROWTH_A_PART * before for before, after in pairwise(levels))
        grown = f"Memory is growing steadily, from {levels[0]:.0f} MB to {levels[-1]:.0f} MB."
        return grown if self._has_grown else None
