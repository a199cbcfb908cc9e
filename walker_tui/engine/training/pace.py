"""Warns, before it begins, of a run that would take far longer than its user can have meant."""

from typing import Any

from walker_tui.engine.training.trainer import Trainer
from walker_tui.machine import usable_cores
from walker_tui.report import count, duration

LONG_RUN_SECONDS, LONG_UPDATE_SECONDS = 3 * 3600.0, 30.0
CORE_FLOPS = 5e10  # a second; about what a recent core makes of a network
SLOW_STEP_SECONDS = 5e-4  # with quicker steps, a long run is only what its budget asks for
LARGE_DENSE_INPUT = 10_000


def pace_warning(trainer: Trainer[Any], steps_done: int = 0) -> str | None:
    """From the env's trial steps and the networks' size, so its times are lower bounds."""
    config, resources = trainer.config, trainer.resources
    facts, device, architecture = resources.facts, resources.device, trainer.policy().architecture
    if facts.agents:  # their steps are not the env's
        return None
    workers = min(usable_cores(), config.num_envs) if config.vector == "async" else 1
    playing = 0.0 if resources.device_env else facts.step_seconds / workers
    flops = 3 * architecture.flops * config.epochs_per_update
    learning = 0.0 if device and not device.is_cpu else flops / (CORE_FLOPS * usable_cores())
    if playing + learning < SLOW_STEP_SECONDS:
        return None
    torso = architecture.actor.torso
    if playing > learning:
        cause, keys = f"The env makes only {count(round(1 / playing, 1))} steps a second", ""
    else:
        cause = f"The networks are large, with {count(torso.inputs)} inputs"
        keys = " or convolutions" if torso.image else " or hidden"
        if not torso.image and torso.inputs > LARGE_DENSE_INPUT:
            keys = ", or shrink the observation with wrappers"

    update = (playing + learning) * config.rollout_steps * config.num_envs
    run = (playing + learning) * ((config.steps or 0) - steps_done)
    if update > LONG_UPDATE_SECONDS:
        effect = f"each update will take over {duration(update)}"
        return f"{cause}, so {effect}. Lower update_interval{keys}"
    if run > LONG_RUN_SECONDS and not config.minutes:
        effect = f"this run will take over {duration(run)}"
        return f"{cause}, so {effect}. Set minutes, or lower steps{keys}"
    return None
