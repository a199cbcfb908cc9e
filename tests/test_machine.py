"""A container's limits, read from made-up cgroup trees."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import opened

import walker_tui
from walker_tui import cgroups, machine
from walker_tui.cl import choice
from walker_tui.cl.shape import KernelShape
from walker_tui.engine.run.memory_watch import MemoryWatch
from walker_tui.errors import InputError

MB = 10**6
CORES, MEMORY = 64, 100_000 * MB
V1 = "5:memory:{0}\n4:cpuset:/other\n3:cpu,cpuacct:{0}\n0::/\n"
V1_UNLIMITED = 2**63 - 4096


@pytest.fixture
def container(monkeypatch):
    """Puts this process on a large machine, in the groups that it is given."""
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for name in machine.core_limits(1):
        os.environ.pop(name, None)
    monkeypatch.setattr(os, "cpu_count", lambda: CORES)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(CORES), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=MEMORY))
    monkeypatch.setattr(cgroups, "MEMBERSHIP", Path("../membership", Path.cwd().name).resolve())
    monkeypatch.setattr(cgroups, "MOUNTS", Path("../cgroup", Path.cwd().name).resolve())

    def enter(membership, files):
        contents = {cgroups.MOUNTS / name: text for name, text in files.items()}
        for file, text in (contents | {cgroups.MEMBERSHIP: membership}).items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n".replace("\n\n", "\n"))

    return enter


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, CORES),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", {"cpu.max": "9000000 100000"}, CORES),
        ("0::/a:b/c", {"a:b/cpu.max": "30000 10000", "a:b/c/cpu.max": "800000 100000"}, 3),
        ("0::/a", {"a/cpu.max": "max 100000", "sibling/cpu.max": "1000 100000"}, CORES),
        (V1.format("/"), {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, CORES),
        (V1.format("/docker/id"), {"cpu/cpu.cfs_quota_us": 400, "cpu/cpu.cfs_period_us": 100}, 4),
        (V1.format("/id/a"), {"cpu/a/cpu.cfs_quota_us": 500, "cpu/a/cpu.cfs_period_us": 100}, 5),
    ],
)
def test_the_tightest_quota_counts(container, membership, files, cores):
    container(membership, files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        ("0::/", {"memory.max": "max", "memory.high": "max", "memory.current": MB}, MEMORY),
        ("0::/", {"memory.max": 2 * MEMORY, "memory.current": MB}, MEMORY),
        ("0::/", {"memory.max": 900, "memory.high": 500, "memory.current": 600}, 0),
        (
            "0::/",
            {
                "memory.max": 1000,
                "memory.current": 990,
                "memory.stat": "file 750\nshmem 50\nactive_file 300\ninactive_file 400",
            },
            710,
        ),
        (
            "0::/job/step",
            {
                "job/memory.max": 1000,
                "job/memory.current": 800,
                "job/step/memory.max": 600,
                "job/step/memory.current": 100,
            },
            200,
        ),
        (
            V1.format("/"),
            {"memory/memory.limit_in_bytes": V1_UNLIMITED, "memory/memory.usage_in_bytes": MB},
            MEMORY,
        ),
        (
            V1.format("/pod/id"),
            {
                "memory/memory.limit_in_bytes": V1_UNLIMITED,
                "memory/memory.usage_in_bytes": 900,
                "memory/memory.stat": "inactive_file 1\nhierarchical_memory_limit 1000\n"
                "total_inactive_file 200",
            },
            300,
        ),
    ],
)
def test_free_memory_is_what_the_tightest_group_has_left(container, membership, files, free):
    container(membership, files)
    assert machine.free_memory() == free


def test_a_machine_without_cgroups_is_used_whole(container):
    machine.limit_threads()
    assert (machine.usable_cores(), machine.free_memory()) == (CORES, MEMORY)
    assert not os.environ.keys() & machine.core_limits(1).keys()


def test_threads_follow_the_quota_unless_the_user_chose(container):
    container("0::/", {"cpu.max": "100000 100000"})
    os.environ["OMP_NUM_THREADS"] = "7"
    machine.limit_threads()
    assert [os.environ[name] for name in machine.THREAD_VARIABLES] == ["1", "1", "7"]


def test_a_cpu_gets_no_more_work_groups_than_the_quota(monkeypatch):
    handle = opened().queue.device
    monkeypatch.setattr(cgroups, "core_quotas", lambda: [0.5])
    assert KernelShape.for_device(handle, 16).groups == 1


def test_the_memory_check_and_the_watch_heed_the_limit(monkeypatch):
    monkeypatch.setattr(cgroups, "memory_left", lambda: [150 * MB])
    with pytest.raises(InputError, match=r"but only 150MB.*lower update_interval"):
        walker_tui.train(update_interval="4M")
    assert "Only 150MB" in MemoryWatch().new_warning({})


@pytest.mark.parametrize("is_elevated", [False, True])
def test_an_administrator_on_windows_is_told_why_the_runtime_is_hidden(is_elevated, monkeypatch):
    shell = SimpleNamespace(IsUserAnAdmin=lambda: is_elevated)
    with monkeypatch.context() as patch:
        patch.setattr("ctypes.windll", SimpleNamespace(shell32=shell), raising=False)
        patch.setattr(choice, "embedded_runtime", lambda: r"C:\my env\intelocl64.dll")
        patch.setattr(sys, "platform", "win32")
        advice = choice.advice()
    assert (r'/v "C:\my env\intelocl64.dll"' in advice) == is_elevated
    assert "pip install" not in advice
