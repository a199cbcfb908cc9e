"""Refuses a config that cannot fit in memory."""

from collections.abc import Mapping
from typing import Any

from walker_tui.cl.envs import envs_struct
from walker_tui.engine.training.resources import Resources
from walker_tui.errors import InputError
from walker_tui.machine import free_memory
from walker_tui.plugins.algorithm import Algorithm
from walker_tui.report import size

HOST_ENV_BYTES = 200_000
STATE_COPIES = 6  # of a device env's, on the device and in checkpoints


def check_fit(algorithm: Algorithm[Any], resources: Resources) -> None:
    config, device, kind = resources.config, resources.learner_device, resources.device_env
    needs = algorithm.memory_needs(resources.facts, config, device)
    env_bytes = STATE_COPIES * envs_struct(kind).nbytes() if kind else HOST_ENV_BYTES
    on_host = dict(needs.host)
    on_host["num_envs"] = on_host.get("num_envs", 0) + env_bytes * config.num_envs
    if device and device.is_cpu:  # its memory is the host's, and it knows of no container's limit
        on_host |= {key: max(on_host.get(key, 0), need) for key, need in needs.device.items()}
    _check(on_host, free_memory(), "memory is free")
    if device:
        _check(needs.device, device.memory_bytes, f"memory is on {device.name}")
        for key, needed in needs.device.items():
            _check({key: needed}, device.largest_buffer, f"memory fits one buffer of {device.name}")


def _check(needs: Mapping[str, int], available: int, where: str) -> None:
    if (total := sum(needs.values())) > available:
        raise InputError(
            f"this config needs about {size(total)}, but only {size(available)} of {where}: "
            f"lower {max(needs, key=needs.__getitem__)}"
        )
