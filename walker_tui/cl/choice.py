"""Picks the device to train on by trying the candidates, and remembers the answer."""

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from walker_tui.children import Child
from walker_tui.cl import disk_cache
from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.runtime import (
    DeviceInfo,
    all_devices,
    embedded_runtime,
    list_devices,
    prepare_runtimes,
)
from walker_tui.errors import ChildError, DeviceError, InputError

# Runs in a child process. It raises `DeviceError`, or says how much work it did in a second.
Trial = Callable[[Device], float]

ADVICE = {
    "linux": "install your GPU's OpenCL driver, or PoCL (apt install pocl-opencl-icd)",
    "win32": "install your GPU's driver, and unset any OCL_ICD_* variables",
    "darwin": "macOS has its own OpenCL driver, so unset any OCL_ICD_* variables",
}


def _is_elevated() -> bool:
    return sys.platform == "win32" and bool(ctypes.windll.shell32.IsUserAnAdmin())


def advice() -> str:
    # Khronos's loader ignores OCL_ICD_FILENAMES in such a process, and reads only the registry.
    if _is_elevated() and (library := embedded_runtime()):
        return (
            "Intel's runtime is hidden from an administrator's terminal: use an ordinary one, or "
            rf'run reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v "{library}" /t REG_DWORD /d 0'
        )
    return ADVICE.get(sys.platform, "install an OpenCL 1.2 driver")


@dataclass(frozen=True)
class DeviceTrial:
    device: DeviceInfo
    rate: float = 0.0
    fault: str | None = None


class DeviceWish(NamedTuple):
    name: str | None = None  # a number from `doctor`, or part of a device's or its platform's name
    lanes: int | None = None
    passed_over: tuple[int, ...] = ()  # the numbers of devices that have failed
    for_physics: bool = True  # else it will only learn


@device_errors()
def _run_trial(trial: Trial, index: int, lanes: int | None) -> float:
    return trial(Device(all_devices()[index], lanes))


class Prober:
    """Loads the drivers in a child process, and starts another if one of them kills it."""

    def __init__(self) -> None:
        prepare_runtimes()
        self._child = Child()

    def devices(self) -> list[DeviceInfo]:
        try:
            return self._child.call(list_devices)
        except ChildError as crash:
            raise DeviceError(f"OpenCL could not list its devices ({crash}): {advice()}") from crash

    def trial(self, trial: Trial, device: DeviceInfo, lanes: int | None = None) -> DeviceTrial:
        try:
            return DeviceTrial(device, self._child.call(_run_trial, trial, device.index, lanes))
        except (DeviceError, ChildError) as fault:
            self._child.close()
            self._child = Child()
            return DeviceTrial(device, fault=str(fault))

    def close(self) -> None:
        self._child.close()


def _cpu_preference(device: DeviceInfo) -> bool:
    # CPU runtimes are too close for one noisy trial to rank. Intel's compiles and trains faster.
    return "Intel" not in device.platform


def _faults(trials: list[DeviceTrial]) -> str:
    return "; ".join(f"{trial.device}: {trial.fault}" for trial in trials if trial.fault)


def best_of(trials: list[DeviceTrial]) -> DeviceInfo:
    """The preferred CPU runtime, unless another kind of device is faster."""
    working = [trial for trial in trials if trial.fault is None]
    if not working:
        faults = _faults(trials)
        raise DeviceError(f"no OpenCL device works ({faults or 'none was found'}): {advice()}")
    cpus = sorted((a for a in working if a.device.is_cpu), key=lambda a: _cpu_preference(a.device))
    others = [trial for trial in working if not trial.device.is_cpu]
    return max(cpus[:1] + others, key=lambda trial: trial.rate).device


def _matching(devices: list[DeviceInfo], wanted: str | None) -> list[DeviceInfo]:
    if wanted is None:
        return devices
    if wanted.isdecimal():
        matches = [device for device in devices if device.index == int(wanted)]
    else:
        matches = [device for device in devices if wanted.lower() in str(device).lower()]
    if not matches:
        listed = "; ".join(f"{device.index}: {device}" for device in devices)
        raise InputError(f"no OpenCL device matches {wanted!r} ({listed or advice()})")
    return matches


def choose_device(wish: DeviceWish, trial: Trial) -> DeviceInfo:
    return best_of(_trials(wish, trial))


def _trials(wish: DeviceWish, trial: Trial) -> list[DeviceTrial]:
    with closing(Prober()) as prober:
        trials: list[DeviceTrial] = []
        for device in sorted(_matching(prober.devices(), wish.name), key=_cpu_preference):
            have_cpu = any(a.device.is_cpu and a.fault is None for a in trials)
            if not ((device.is_cpu and have_cpu) or device.index in wish.passed_over):
                trials.append(prober.trial(trial, device, wish.lanes))
    return trials


def _memo(wish: DeviceWish, trial: Trial) -> Path:
    """A file whose name changes with the set of installed drivers."""
    settings = {name: value for name, value in os.environ.items() if name.startswith("OCL_ICD")}
    settings.setdefault("OCL_ICD_FILENAMES", str(embedded_runtime()))
    vendors = sorted(Path("/etc/OpenCL/vendors").glob("*.icd"))
    return disk_cache.entry("devices", (wish, trial.__name__, sorted(settings.items()), vendors))


@device_errors()
def open_device(wish: DeviceWish, trial: Trial) -> Device:
    """The best device at `trial`, of those that pass it."""
    memo, lanes = _memo(wish, trial), wish.lanes
    signature, _, faults = (disk_cache.load(memo) or b"").decode().partition("\n")
    devices = list_devices() if signature else []
    chosen = next((info for info in devices if _signature(devices, info) == signature), None)
    if chosen is None:
        trials = _trials(wish, trial)
        chosen, devices = best_of(trials), list_devices()
        if str(chosen) not in map(str, devices[chosen.index :][:1]):
            raise DeviceError(f"{chosen} is hidden, because this process loaded OpenCL before us")
        faults = _faults(trials)
        disk_cache.store(memo, f"{_signature(devices, chosen)}\n{faults}".encode())
    device = Device(all_devices()[chosen.index], lanes)
    device.rivals_faults = faults
    return device


def forget_choices() -> None:
    disk_cache.clear("devices")


def _signature(devices: list[DeviceInfo], chosen: DeviceInfo) -> str:
    """Changes when a device or a driver does, which calls for a new trial."""
    return repr((chosen.index, [(str(device), device.driver) for device in devices]))
