"""The cores and the memory that this process may use."""

import math
import os
import sys

import psutil

from walker_tui import cgroups

CORES_VARIABLE = "WALKER_TUI_CORES"
# Of Intel's runtime, PoCL and torch, each of which reads its own when it is loaded.
THREAD_VARIABLES = ("DPCPP_CPU_NUM_CUS", "POCL_MAX_PTHREAD_COUNT", "OMP_NUM_THREADS")


def core_limits(cores: int) -> dict[str, str]:
    """Variables that hold a process to so many cores."""
    return dict.fromkeys((CORES_VARIABLE, *THREAD_VARIABLES), str(cores))


def limit_threads() -> None:
    """Libraries start a thread for each of the machine's cores, whatever our share of them."""
    if (cores := usable_cores()) < (os.cpu_count() or 1):
        for name in THREAD_VARIABLES:
            os.environ.setdefault(name, str(cores))


def usable_cores() -> int:
    if CORES_VARIABLE in os.environ:
        return int(os.environ[CORES_VARIABLE])
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return math.ceil(min([cores, *cgroups.core_quotas()]))


def free_memory() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().available, *cgroups.memory_left()])
