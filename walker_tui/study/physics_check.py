"""Our walker against Gymnasium's: terrains, resets, and single steps from Box2D's own states."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.walker import STEP_LIMIT, TERRAIN_POINTS, SteppedWalkers
from walker_tui.config.schema import WALKER
from walker_tui.envs.box2d_walker import read_state
from walker_tui.envs.gymnasium_envs import make_env
from walker_tui.model.network import Array, Tensors
from walker_tui.study.finding import Finding

STATES = 8000
RESETS = 400
LONGEST_EPISODE = 400
NOISE_LEVELS = (0.0, 0.2, 0.5, 2.0)  # from a steady walk to flailing
SOME_SEED = 1

FLAGS = [8, 13]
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


@dataclass(frozen=True)
class StockSteps:
    """Arrays of [step, ...] from Box2D."""

    states: Tensors
    observation: Array
    action: Array
    next_observation: Array
    reward: Array
    terminated: Array


def record_stock_steps(count: int) -> StockSteps:
    """Walks with Gymnasium's own hand-written controller, plus noise."""
    random = np.random.default_rng(SOME_SEED)
    rows: list[tuple[Any, ...]] = []
    with make_env(WALKER, LONGEST_EPISODE) as env:
        from gymnasium.envs.box2d.bipedal_walker import BipedalWalkerHeuristics

        while len(rows) < count:
            seen, _ = env.reset(seed=int(random.integers(2**32)))
            controller: Any = BipedalWalkerHeuristics()
            noise, ended = random.choice(NOISE_LEVELS), False
            while not ended and len(rows) < count:
                state, before = read_state(env.unwrapped), seen
                action = (controller.step_heuristic(seen) + noise * random.normal(size=4)).clip(
                    -1, 1
                )
                seen, reward, terminated, truncated, _ = env.step(action)
                rows.append((state, before, action, seen, reward, terminated))
                ended = terminated or truncated
    states, *columns = zip(*rows, strict=True)
    stacked = {name: np.array([state[name] for state in states]) for name in states[0]}
    return StockSteps(stacked, *map(np.array, columns))


def check_physics(device: Device) -> Iterator[Finding]:
    yield from check_resets(device)
    yield from check_steps(device, record_stock_steps(STATES))


def check_resets(device: Device) -> Iterator[Finding]:
    walkers = SteppedWalkers(device, RESETS, SOME_SEED, STEP_LIMIT)
    our_starts, our_terrains = walkers.observe(), walkers.state()["terrain"][:, :TERRAIN_POINTS]
    starts, terrains = [], []
    with make_env(WALKER) as env:
        for seed in range(RESETS):
            starts.append(env.reset(seed=seed)[0])
            terrains.append(read_state(env.unwrapped)["terrain"])

    section = f"Terrain and reset against Gymnasium, over {RESETS} of each"
    ours, theirs = _terrain_statistics(our_terrains), _terrain_statistics(np.array(terrains))
    for name, value in theirs.items():
        label = f"{name}: {ours[name]:.4f} against {value:.4f}"
        yield Finding(section, label, abs(ours[name] / value - 1), 0.05)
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


def check_steps(device: Device, stock: StockSteps) -> Iterator[Finding]:
    walkers = SteppedWalkers(device, len(stock.action), SOME_SEED, STEP_LIMIT)
    walkers.observe()
    state = walkers.state()
    state["terrain"][:, :TERRAIN_POINTS] = stock.states["terrain"]
    walkers.load(state | stock.states | {"terrain": state["terrain"]})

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
