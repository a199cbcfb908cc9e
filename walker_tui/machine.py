"""The cores and the memory that this process may use."""

import os
import sys

import psutil

CORES_VARIABLE = "WALKER_TUI_CORES"


def core_limits(cores: int) -> dict[str, str]:
    """Variables that hold a process to so many cores: ours, Intel's runtime, PoCL and torch."""
    names = (CORES_VARIABLE, "DPCPP_CPU_NUM_CUS", "POCL_MAX_PTHREAD_COUNT", "OMP_NUM_THREADS")
    return dict.fromkeys(names, str(cores))


def usable_cores() -> int:
    if CORES_VARIABLE in os.environ:
        return int(os.environ[CORES_VARIABLE])
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory() -> int:
    """In bytes."""
    return psutil.virtual_memory().available
