import platform
from contextlib import closing
from dataclasses import asdict
from importlib import metadata

from walker_tui.cl.choice import DeviceTrial, Prober, advice, best_of, forget_choices
from walker_tui.cl.disk_cache import cache_directory, cache_problem
from walker_tui.cl.probe import trial_gflops
from walker_tui.cl.runtime import embedded_runtime
from walker_tui.engine.training.device_trial import updates_per_second
from walker_tui.errors import DeviceError
from walker_tui.machine import free_memory, usable_cores
from walker_tui.report import size
from walker_tui.runs.files import to_json

PACKAGES = ("walker-tui", "pyopencl", "torch", "gymnasium", "textual")


def run(*, json: bool = False) -> int:
    """List OpenCL devices, try each, and give advice. It fails if none works.

    Parameters
    ----------
    json
        Print one JSON document.
    """
    trials: list[DeviceTrial] = []
    gflops: list[float] = []
    chosen = problem = None
    forget_choices()
    try:
        with closing(Prober()) as prober:
            found = prober.devices()
            products = [prober.trial(trial_gflops, device) for device in found]
            trials = [
                p if p.fault else prober.trial(updates_per_second, p.device) for p in products
            ]
        gflops = [each.rate for each in products]
        chosen = best_of(trials)
    except DeviceError as error:
        problem = str(error)
    versions = {"python": platform.python_version()} | {p: metadata.version(p) for p in PACKAGES}

    if json:
        devices = [
            asdict(each.device)
            | {"gflops": speed, "updates_per_second": each.rate, "fault": each.fault}
            for each, speed in zip(trials, gflops, strict=True)
        ]
        document = {
            "system": platform.platform(),
            "cores": usable_cores(),
            "free_memory_bytes": free_memory(),
            "versions": versions,
            "embedded_runtime": embedded_runtime(),
            "cache": str(cache_directory()),
            "cache_problem": cache_problem(),
            "devices": devices,
            "chosen": chosen and chosen.index,
            "problem": problem,
            "advice": problem and advice(),
        }
        print(to_json(document))
        return 0 if chosen else 1

    print(f"{platform.platform()}, {usable_cores()} cores, {size(free_memory())} of memory free")
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    print(f"Embedded runtime: {embedded_runtime() or 'not installed'}")
    print(cache_problem() or f"Kernel cache: {cache_directory()}", end="\n\n")
    for trial, speed in zip(trials, gflops, strict=True):
        device = trial.device
        verdict = trial.fault or f"works: {1000 / trial.rate:.1f} ms an update, {speed:.0f} GFLOP/s"
        print(f"{'*' if device == chosen else ' '} {device.index}: {device}")
        print(f"     driver {device.driver}, {device.compute_units} compute units, ", end="")
        print(f"{size(device.memory_bytes)}\n     {verdict}")
    if problem:
        print(f"Training will fall back to torch, which is far slower, because {problem}")
        return 1
    print("\nTraining uses the device marked *. To choose another: walker-tui train --device N")
    return 0
