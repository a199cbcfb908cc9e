"""The planar kernels against MuJoCo: single steps from its own states."""

from collections.abc import Iterator

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import (
    TwinSteps,
    channel_errors,
    envs_at,
    random_play,
    record_twin,
)
from walker_tui.envs.device_env import DeviceEnv

STATES, TRIAL_STATES = 10_000, 1000
LONGEST_EPISODE = 200
# A soft contact begins with a jump in force. Where rounding moves that to the next of MuJoCo's
# steps, the two differ by far more than rounding. So the limits are on shares of the states.
LIMITS = {"median": (0.5, 1e-4), "99th percentile": (0.99, 3e-3)}


def record_states(kind: DeviceEnv, count: int) -> TwinSteps:
    return record_twin(kind, count, LONGEST_EPISODE, random_play)


def check_steps(device: Device, kind: DeviceEnv, stock: TwinSteps) -> Iterator[Finding]:
    envs = envs_at(device, kind, stock)
    section = f"One step against MuJoCo, from {len(stock.action):,} of its states"
    error = float(channel_errors(envs.observe(), stock.observation).max())
    yield Finding(section, "the observation before, largest relative error", error, 1e-4)

    after = envs.step(stock.action)
    errors = {
        "the observation after": channel_errors(
            after.final_observation, stock.next_observation
        ).max(1),
        "reward": channel_errors(after.reward, stock.reward),
    }
    for name, each in errors.items():
        for label, (share, limit) in LIMITS.items():
            error = float(np.quantile(each, share))
            yield Finding(section, f"{name}, {label} of the relative errors", error, limit)
    endings, differing = int(stock.terminated.sum()), (after.terminated != stock.terminated).sum()
    name = f"endings, share of {endings:,} that differ"
    yield Finding(section, name, float(differing / max(endings, 1)), 0.05)
