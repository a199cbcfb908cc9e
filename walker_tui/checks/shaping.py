"""A task's reward shaping on the device against the same on the host."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.envs import outcome_struct
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.config.request import checked, from_values
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.transition import Transition
from walker_tui.plugins import task_for
from walker_tui.structs import Field, Source, Struct

OUTCOMES = 1024
BUDGET_USED = 0.5


def check_shaping(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    """On random outcomes, and with every number of the shaping random, so that all terms count."""
    env = kind.facts.recipe.id
    usual = task_for(env).shaping(checked(from_values({"env": env}, "check")), BUDGET_USED)
    if not usual.kernel_file:
        return
    random, lanes = np.random.default_rng(0), device.shape.lanes
    numbers = (name for name, value in vars(usual).items() if isinstance(value, float))
    shaping = replace(usual, **{name: random.uniform(0.1, 1) for name in numbers})
    outcome = outcome_struct(kind)
    results = [Field("steps", dtype="i4"), Field("shaped"), Field("terminal", dtype="i4")]
    trial = Struct("ShapingTrial", [outcome, *results])
    sources: list[Source] = [outcome, shaping.struct(), usual.kernel_file, trial]
    kernel = device.build([*sources, Path(__file__).with_name("shaping.cl")], {})["try_shaping"]

    given = {
        field.name: random.random(OUTCOMES) < 0.5
        if field.dtype == "i4"
        else random.normal(size=OUTCOMES).astype(np.float32)
        for field in outcome.fields
    }
    steps = random.integers(1, 1000, OUTCOMES)
    blocks = np.zeros(device.shape.blocks(OUTCOMES), trial.dtype(lanes))
    for name, values in (given | {"steps": steps}).items():
        as_stored = np.where(values, -1, 0) if values.dtype == bool else values  # a true mask is -1
        blocks[name] = to_lanes(as_stored, lanes)
    buffer = device.buffer("scratch", blocks.dtype, len(blocks))
    buffer.write(blocks)
    kernel(len(blocks), buffer, shaping.struct().value(**vars(shaping)))
    tried = buffer.read()
    shaped, terminal = (from_lanes(tried[name], OUTCOMES) for name in ("shaped", "terminal"))

    reward, terminated = given.pop("reward"), given.pop("terminated")
    seen, truncated = np.zeros((OUTCOMES, kind.facts.inputs)), np.zeros(OUTCOMES, bool)
    after = Transition(seen, seen, reward, reward, steps, terminated, truncated, given)
    section = f"Reward shaping against the host's, on {OUTCOMES:,} random steps"
    error = float(np.abs(shaped - shaping.rewards(after)).max())
    yield Finding(section, "reward, largest error", error, 1e-4)
    differing = int(((terminal != 0) != shaping.is_terminal(after)).sum())
    yield Finding(section, "terminal steps: how many differ", differing, 0)
