"""Lists OpenCL devices, those of the runtime that is installed with the package included."""

import os
from dataclasses import dataclass
from functools import cache
from importlib import metadata

import pyopencl as cl

from walker_tui.cl import pocl_cache
from walker_tui.machine import limit_threads

EMBEDDED_LIBRARIES = {"libintelocl.so", "intelocl64.dll"}


@dataclass(frozen=True)
class DeviceInfo:
    index: int
    name: str
    platform: str
    driver: str
    is_cpu: bool
    compute_units: int
    memory_bytes: int

    def __str__(self) -> str:
        return f"{self.name} ({self.platform})"


@cache
def embedded_runtime() -> str | None:
    """The path of Intel's CPU runtime, on the platforms that have its wheel."""
    for distribution in metadata.distributions(name="intel-opencl-rt"):
        for file in distribution.files or []:
            if file.name in EMBEDDED_LIBRARIES:
                return os.path.normpath(file.locate())
    return None


def prepare_runtimes() -> None:
    """Sets the variables that they read as they load, here and in our children."""
    # The wheel's own .icd file holds a placeholder path. System drivers stay visible.
    if library := embedded_runtime():
        os.environ.setdefault("OCL_ICD_FILENAMES", library)
    limit_threads()
    pocl_cache.prepare()


@cache
def all_devices() -> list[cl.Device]:
    prepare_runtimes()
    try:
        platforms = cl.get_platforms()
    except cl.LogicError as error:
        if error.code != cl.status_code.PLATFORM_NOT_FOUND_KHR:
            raise
        return []
    return [device for platform in platforms for device in platform.get_devices()]


def list_devices() -> list[DeviceInfo]:
    return [
        DeviceInfo(
            index=index,
            name=" ".join(device.name.split()),
            platform=device.platform.name.strip(),
            driver=device.driver_version,
            is_cpu=bool(device.type & cl.device_type.CPU),
            compute_units=device.max_compute_units,
            memory_bytes=device.global_mem_size,
        )
        for index, device in enumerate(all_devices())
    ]
