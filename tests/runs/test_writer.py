"""A large checkpoint is written while the run goes on."""

from contextlib import closing
from pathlib import Path
from threading import Event

import pytest
from helpers import PATIENCE_SECONDS, last, wait_until

import walker_tui
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.directory import BEST, LAST, PREVIOUS
from walker_tui.runs.writer import RunDirectory


@pytest.fixture
def directory():
    with closing(RunDirectory(Path("run"))) as opened:
        opened.put(LAST, b"first")
        opened.flush()
        yield opened


def saved():
    return [Path("run", name).read_bytes() for name in (PREVIOUS, LAST)]


def test_other_files_do_not_wait_for_it_but_a_later_checkpoint_does(directory):
    may_end = Event()
    directory.write_meanwhile({LAST: lambda: may_end.wait(PATIENCE_SECONDS) and b"second"})
    directory.append("log", b"a line")
    directory.flush()
    assert Path("run/log").read_bytes() == b"a line"
    assert Path("run", LAST).read_bytes() == b"first"

    may_end.set()
    directory.put(LAST, b"third")
    assert saved() == [b"first", b"second"]
    directory.flush()
    assert saved() == [b"second", b"third"]


def test_a_full_disk_is_reported_and_the_checkpoint_is_written_later(directory, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    def flush_error():
        try:
            return directory.flush()
        except OSError as error:
            return error

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        directory.write_meanwhile({BEST: lambda: b"best", LAST: lambda: b"second"})
        assert wait_until(flush_error).errno == 28
    directory.flush()
    assert (Path("run", BEST).read_bytes(), Path("run", LAST).read_bytes()) == (b"best", b"second")


@pytest.mark.slow
def test_a_runs_checkpoints_from_the_background_are_whole(monkeypatch, short_stock_tests):
    monkeypatch.setattr("walker_tui.engine.run.saver.LARGE_BYTES", 0)
    monkeypatch.setattr("walker_tui.engine.run.saver.Saver.is_due", True)
    held = []

    def note_buffer(snapshot):
        held.append(len(last("run").tensors["replay.action"]))

    settings = {"env": "CartPole-v1", "algorithm": "rainbow", "steps": 3072}
    summary = walker_tui.train(settings, run_dir="run", callback=note_buffer)
    assert held == sorted(held) and 2560 <= held[-1] <= 3072
    assert read_checkpoint(Path("run", BEST)).progress["counts"]["steps"] == summary["best_steps"]
