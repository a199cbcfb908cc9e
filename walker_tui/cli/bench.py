from dataclasses import asdict
from importlib import metadata
from typing import Literal

import torch

from walker_tui.bench import arithmetic, cheap_env, mujoco, pixels, profile, solving, throughput
from walker_tui.bench.figures import Figure
from walker_tui.bench.setting import Setting
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import device_errors
from walker_tui.cli.options import Count
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.machine import usable_cores
from walker_tui.report import MISSING, count
from walker_tui.runs.files import to_json

Part = Literal[
    "peak",
    "physics",
    "update",
    "layers",
    "training",
    "profile",
    "cartpole",
    "compiled",
    "host",
    "convolutions",
    "atari",
    "mujoco",
    "sac",
    "scaling",
    "solve",
]
PARTS = {
    "peak": arithmetic.peak,
    "physics": throughput.physics,
    "update": arithmetic.update,
    "layers": arithmetic.layers,
    "training": throughput.training,
    "profile": profile.profile,
    "cartpole": cheap_env.cartpole,
    "compiled": cheap_env.compiled,
    "host": throughput.host,
    "convolutions": pixels.convolutions,
    "atari": pixels.atari,
    "mujoco": mujoco.planar,
    "sac": mujoco.sac,
    "scaling": throughput.scaling,
    "solve": solving.solve,
}
ROW = "{:<44} {:>7} {:<9} {:>15}  {}"


@device_errors()
def run(
    *parts: Part,
    device: str | None = None,
    repeats: Count = 5,
    seeds: Count = 3,
    json: bool = False,
) -> int:
    """Measure speed on this machine. It takes a few minutes, in which nothing else should run.

    Parameters
    ----------
    parts
        What to measure. By default everything.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    repeats
        How many times to measure each thing. By default 5.
    seeds
        How many times to solve the default env. By default 3.
    json
        Print one JSON document.
    """
    setting = Setting(open_training_device(DeviceWish(device)), device, repeats, seeds)
    machine = {"device": setting.device.name, "cores": usable_cores()}
    machine["torch_threads"] = torch.get_num_threads()
    if not json:
        print("{device}; {cores} cores, {torch_threads} threads for torch\n".format(**machine))
        print(ROW.format("", "Median", "", "Range", "").rstrip(), flush=True)
    rows = []
    for part in dict.fromkeys(parts) or PARTS:
        with setting.cleanups:
            for figure in PARTS[part](setting):
                rows.append({"part": part, "median": figure.median, **asdict(figure)})
                if not json:
                    print(_line(figure), flush=True)
    if json:
        print(to_json({"version": metadata.version("walker-tui"), **machine, "figures": rows}))
    return 0


def _number(value: float | None) -> str:
    if value is None or abs(value) >= 10_000:
        return count(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _line(figure: Figure) -> str:
    samples = figure.samples
    spread = f"{_number(min(samples))} {MISSING} {_number(max(samples))}" if samples else ""
    median = _number(figure.median)
    return ROW.format(figure.name, median, figure.unit, spread, figure.remark).rstrip()
