"""Damaged files, full disks and failing devices."""

import pyopencl
import pytest
from helpers import (
    TINY,
    last,
    read_rows,
    wait_until,
)

import walker_tui
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.errors import WalkerError
from walker_tui.runs import directory
from walker_tui.runs.commands import Command

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def test_a_damaged_last_gives_way_to_the_one_before(run_copy):
    file = run_copy / "last.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    (warning,) = walker_tui.train(resume=run_copy)["warnings"]
    assert "last.safetensors: cut short" in warning and "before it" in warning
    assert last(run_copy).progress["counts"]["steps"] == 10_240


def test_a_full_disk_warns_and_loses_nothing(endless, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(directory, "append_whole", full)
        patch.setattr(directory, "write_atomically", full)
        endless.send(Command("save"))
        wait_until(lambda: any("No space" in n.text for n in endless.snapshot.notices))
        steps = endless.snapshot.steps
        wait_until(lambda: endless.snapshot.steps > steps + 20_000)
    summary = endless.stop()
    assert len(summary["warnings"]) == 1
    logged = [int(row["steps"]) for row in read_rows("run/progress.csv")]
    assert logged == list(range(2048, summary["steps"] + 1, 2048))


def test_an_opencl_error_moves_on_or_names_the_checkpoint(monkeypatch):
    def failing(learner, *_):
        pyopencl.Buffer(learner.model.device.context, pyopencl.mem_flags.READ_WRITE, 0)

    monkeypatch.setattr(DeviceLearner, "update", failing)
    summary = walker_tui.train(TINY)
    assert summary["backend"] == "torch" and "INVALID_BUFFER_SIZE" in summary["warnings"][0]
    with pytest.raises(WalkerError, match=r"INVALID_BUFFER_SIZE.*resume from run/last"):
        walker_tui.train(TINY, backend="opencl", run_dir="run")
