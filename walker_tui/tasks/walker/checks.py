"""Our walker against Gymnasium's: terrains, resets, and single steps from Box2D's own states."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED, Controller, TwinSteps, envs_at, record_twin
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.host.making import describe, make_env
from walker_tui.tasks.walker.device_env import TERRAIN_POINTS, Walker
from walker_tui.tasks.walker.ids import FALL_REWARD
from walker_tui.tasks.walker.laser import Laser

STATES = 8000
RESETS = 400
LONGEST_EPISODE = 400
NOISE_LEVELS = (0.0, 0.2, 0.5, 2.0)  # from a steady walk to flailing
LASER_STATES = 2000
QUICK_LASER = Laser(activate_after=10, range=0.5, speed=0.02, acceleration=1e-3)

ANGLES, SPEEDS, FLAGS = [4, 6, 9, 11], [5, 7, 10, 12], [8, 13]
LIDAR = slice(14, 24)
# Each channel's place in the observation, and the limit on its mean error after one step.
CHANNELS = {
    "hull angle": (0, 1e-3),
    "hull spin": (1, 1e-3),
    "forward speed": (2, 2e-3),
    "upward speed": (3, 2e-3),
    "left hip angle": (4, 5e-3),
    "left hip speed": (5, 2e-2),
    "left knee angle": (6, 5e-3),
    "left knee speed": (7, 2e-2),
    "right hip angle": (9, 5e-3),
    "right hip speed": (10, 2e-2),
    "right knee angle": (11, 5e-3),
    "right knee speed": (12, 2e-2),
}


def noisy_walk(_: Any, random: np.random.Generator) -> Controller:
    """Gymnasium's own hand-written controller, plus noise."""
    from gymnasium.envs.box2d.bipedal_walker import BipedalWalkerHeuristics

    controller: Any = BipedalWalkerHeuristics()
    noise = random.choice(NOISE_LEVELS)
    return lambda seen: (controller.step_heuristic(seen) + noise * random.normal(size=4)).clip(
        -1, 1
    )


def record_walks(kind: DeviceEnv, count: int) -> TwinSteps:
    return record_twin(kind, count, LONGEST_EPISODE, noisy_walk)


def check_walker(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    recipe = kind.facts.recipe
    plain = Walker(describe(replace(recipe, variant=None)))
    yield from check_resets(device, plain)
    yield from check_steps(device, plain, record_walks(plain, STATES))
    chased = Walker(describe(replace(recipe, variant=QUICK_LASER)))
    yield from check_laser(device, chased, record_walks(chased, LASER_STATES))


def check_resets(device: Device, kind: DeviceEnv, limit: float = 0.05) -> Iterator[Finding]:
    walkers = SteppedEnvs(device, kind, RESETS, SOME_SEED)
    our_starts, our_terrains = walkers.observe(), walkers.state()["terrain"][:, :TERRAIN_POINTS]
    starts, terrains = [], []
    with make_env(kind.facts.recipe) as env:
        for seed in range(RESETS):
            starts.append(env.reset(seed=seed)[0])
            terrains.append(np.array(kind.read_twin(env)["terrain"])[:TERRAIN_POINTS])

    section = f"Terrain and reset against Gymnasium, over {RESETS} of each"
    ours, theirs = _terrain_statistics(our_terrains), _terrain_statistics(np.array(terrains))
    for name, value in theirs.items():
        label = f"{name}: {ours[name]:.4f} against {value:.4f}"
        yield Finding(section, label, abs(ours[name] / value - 1), limit)
    gap = np.abs(our_starts.mean(axis=0) - np.mean(starts, axis=0)).max()
    yield Finding(section, "the mean first observation, in its worst channel", float(gap), 2e-2)


def _terrain_statistics(heights: Array) -> dict[str, float]:
    rises = np.diff(heights[:, 25:])  # past the level start
    return {
        "mean height": float(heights.mean()),
        "spread of heights": float(heights.std()),
        "spread of rises": float(rises.std()),
        "share of flat edges": float((rises == 0).mean()),
        "likeness of next rises": float((rises[:, 1:] * rises[:, :-1]).mean() / rises.var()),
    }


def check_steps(device: Device, kind: DeviceEnv, stock: TwinSteps) -> Iterator[Finding]:
    walkers = envs_at(device, kind, stock)
    section = f"One step against Box2D, from {len(stock.action):,} of its states"
    sensed = np.abs(walkers.observe() - stock.observation)
    yield Finding(section, "lidar, largest error", float(sensed[:, LIDAR].max()), 1e-3)
    yield Finding(
        section, "other senses, largest error", float(sensed[:, : LIDAR.start].max()), 1e-3
    )

    after = walkers.step(stock.action)
    # In a fall's last step Box2D stops the hull, and we do not: nothing follows that step.
    errors = np.abs(after.final_observation - stock.next_observation)[~stock.terminated]
    for name, (channel, limit) in CHANNELS.items():
        label = f"{name}, mean error (median {np.median(errors[:, channel]):.0e})"
        yield Finding(section, label, float(errors[:, channel].mean()), limit)
    yield Finding(section, "foot flags, share that differ", float(errors[:, FLAGS].mean()), 0.02)
    same_end = after.terminated == stock.terminated
    reward_error = np.abs(after.reward - stock.reward)[same_end].mean()
    yield Finding(section, "reward, mean error", float(reward_error), 5e-3)
    falls = int(stock.terminated.sum())
    yield Finding(
        section, f"falls, share of {falls} that differ", int((~same_end).sum()) / falls, 0.1
    )


def check_laser(device: Device, kind: DeviceEnv, stock: TwinSteps) -> Iterator[Finding]:
    section = f"The laser against its Box2D wrapper, from {len(stock.action):,} of its states"
    start = SteppedEnvs(device, kind, 1, SOME_SEED).observe()[0, -1]
    yield Finding(section, "distance at reset", float(abs(start - stock.observation[0, -1])), 1e-4)

    walkers = envs_at(device, kind, stock)
    after, distance = walkers.step(stock.action), stock.next_observation[:, -1]
    errors = np.abs(after.final_observation[:, -1] - distance)
    yield Finding(section, "distance, mean error", float(errors.mean()), 5e-4)
    is_caught = (after.final_observation[:, -1] <= 0) & after.terminated
    is_caught &= after.reward == FALL_REWARD
    catches = int((distance <= 0).sum())
    differing = int((is_caught != (distance <= 0)).sum()) / catches if catches else np.inf
    yield Finding(section, f"catches, share of {catches} that differ", differing, 0.1)
