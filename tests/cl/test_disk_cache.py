"""Whatever has happened to the cache folder, kernels are built and run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pyopencl
import pytest
from helpers import opened

from walker_tui.cl import disk_cache, pocl_cache, programs

SOURCE = "__kernel void count(__global int *out) { out[0] = 7; }"
# In a process of its own, because drivers read their caches once, and crash on a damaged one.
TRIAL = """
import sys
from walker_tui.cl.choice import DeviceWish, open_device
from walker_tui.cl.probe import trial_gflops
trial_gflops(open_device(DeviceWish(sys.argv[1]), trial_gflops))
"""
DAMAGES = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: content[:99] + bytes(len(content))[99:],
}


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    monkeypatch.setenv(pocl_cache.VARIABLE, "")  # so that it is put back
    monkeypatch.delenv(pocl_cache.VARIABLE)
    return disk_cache.cache_directory()


def start_trial(device_index):
    command = [sys.executable, "-c", TRIAL, str(device_index)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def ends_quietly(trial):
    assert (trial.communicate()[0], trial.returncode) == ("", 0)


def compiled_files(cache):
    files = (file for file in cache.rglob("*") if file.suffix in (".bin", ".so", ".bc"))
    return {file: file.stat().st_mtime_ns for file in files}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_missing(cache, damage):
    entry, content = disk_cache.entry("kernels", "key"), bytes(range(256))
    disk_cache.store(entry, content)
    assert disk_cache.load(entry) == content
    entry.write_bytes(DAMAGES[damage](entry.read_bytes()))
    assert disk_cache.load(entry) is None


def test_a_full_disk_is_named_and_pocl_goes_elsewhere(cache, monkeypatch):
    assert disk_cache.cache_problem() is None
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert disk_cache.cache_problem().endswith("its disk is full")
    pocl_cache.prepare()
    elsewhere = Path(os.environ[pocl_cache.VARIABLE])
    assert elsewhere.is_dir() and not elsewhere.is_relative_to(cache)


def test_pocl_keeps_a_file_without_a_checksum_only_while_it_is_fresh(cache):
    old, fresh = (cache / "pocl/AB" / name / "program.bc" for name in ("old", "fresh"))
    for file in (old, fresh):
        file.parent.mkdir(parents=True)
        file.write_text("half")
    os.utime(old, (0, 0))
    pocl_cache.prepare()
    assert fresh.exists() and not old.exists()


def test_a_binary_that_the_driver_refuses_is_built_again(monkeypatch):
    context = opened().context
    monkeypatch.setattr(disk_cache, "load", lambda _: b"of another processor")
    assert programs.built_program(context, SOURCE).kernel_names == "count"


def test_an_included_file_is_read_again():
    context, header = opened().context, Path("name.h").resolve()
    for name in ("first", "second"):
        header.write_text(f"#define count {name}\n")
        program = programs.built_program(context, f'#include "{header}"\n{SOURCE}')
        assert program.get_info(pyopencl.program_info.KERNEL_NAMES) == name


@pytest.mark.slow
def test_the_cache_is_shared_reused_and_mended(device_index, cache):
    for trial in [start_trial(device_index), start_trial(device_index)]:
        ends_quietly(trial)
    ends_quietly(start_trial(device_index))
    compiled = compiled_files(cache)
    ends_quietly(start_trial(device_index))
    assert len(compiled) > 1 and compiled_files(cache) == compiled

    for damage in DAMAGES.values():
        for file in compiled:
            file.write_bytes(damage(file.read_bytes()))
        ends_quietly(start_trial(device_index))
        assert all(file.stat().st_size for file in compiled)


@pytest.mark.slow
def test_kernels_run_without_a_cache(device_index, cache):
    cache.parent.write_text("Even root cannot make a folder in a file.")
    ends_quietly(start_trial(device_index))
    assert "not a directory" in disk_cache.cache_problem()
