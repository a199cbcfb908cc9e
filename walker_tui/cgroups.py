"""The limits that a container, systemd or Slurm puts on this process, in cgroup v1 or v2.

A group is held by its own limits and by those of every group above it.
"""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNTS = Path("/sys/fs/cgroup")


def core_quotas() -> Iterator[float]:
    """Each is the CPU time that a group may use in a second."""
    for group in _groups("cpu"):
        quota = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2:
            yield quota[0] / quota[1]


def memory_left() -> Iterator[int]:
    """Each is the bytes that a group may still take. Cached files give way, so they are free."""
    for group in _groups("memory"):
        words = _read(group / "memory.stat").split()
        stat = dict(zip(words[::2], map(int, words[1::2]), strict=True))
        limits = _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
        if "hierarchical_memory_limit" in stat:  # which v1 takes from groups out of our sight too
            limits.append(stat["hierarchical_memory_limit"])
        if limits:
            used = sum(_numbers(group, "memory.current", "memory.usage_in_bytes"))
            # In v1, only the totals count the groups below.
            kinds = ("active_file", "inactive_file")
            cached = sum(stat.get(f"total_{kind}", stat.get(kind, 0)) for kind in kinds)
            yield max(0, min(limits) - max(0, used - cached))


def _groups(controller: str) -> Iterator[Path]:
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount = MOUNTS / controller if controllers else MOUNTS  # v2 names no controllers
        names = PurePosixPath(path).parts[1:]
        # A container may be told its path on the host, though it mounts only its own group.
        while names and not mount.joinpath(*names).is_dir():
            names = names[1:]
        for depth in range(len(names) + 1):
            yield mount.joinpath(*names[:depth])


def _numbers(group: Path, *files: str) -> list[int]:
    """This leaves out `max` and -1, which mean that there is no limit."""
    return [int(word) for file in files for word in _read(group / file).split() if word.isdecimal()]


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:  # the other version's file, a controller that is off, or not Linux
        return ""
