"""Kills, closed terminals, full disks, failing devices and scarce memory."""

import json
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pyopencl
import pytest
from helpers import (
    COMMAND,
    ENDLESS,
    PATIENCE_SECONDS,
    TINY,
    as_flags,
    last,
    read_json,
    read_rows,
    same_tensors,
    wait_until,
)
from pseudo_terminal import Terminal
from torture import survive_kills

import walker_tui
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cli import main
from walker_tui.engine.memory import MemoryWatch
from walker_tui.errors import InputError, WalkerError
from walker_tui.runs import directory
from walker_tui.runs.checkpoint import read_checkpoint
from walker_tui.runs.commands import Command

pytestmark = pytest.mark.usefixtures("short_stock_tests")
FIXTURES = Path(__file__).parent / "fixtures"


def test_kills_change_nothing():
    counts = survive_kills(Path(), kills=4, seed=1, flags=["--steps=1M", "--set=lr=1e-6"])
    assert counts == sorted(counts) and counts[-1] > 0


@pytest.mark.parametrize("flags", [[], ["--no-ui"]])
def test_a_closed_terminal_saves_and_exits(flags):
    terminal = Terminal([*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run", *flags])
    terminal.seconds_until(rb"\d[kM] (of|steps)")
    children = psutil.Process(terminal.process.pid).children()
    os.close(terminal.descriptor)
    assert terminal.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGHUP
    assert last("run").progress["counts"]["steps"] == read_json("run/summary.json")["steps"] > 0
    assert not any(child.is_running() for child in children)


def test_a_signal_in_the_app_saves_and_restores_the_terminal():
    with Terminal([*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run"]) as terminal:
        terminal.seconds_until(rb"\d[kM] of")
        terminal.process.terminate()
        terminal.seconds_until(rb"Saved in +run\r\n")
        assert terminal.wait() == 128 + signal.SIGTERM


def test_a_signal_during_start_up_writes_nothing(tmp_path_factory):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cold"))}
    with subprocess.Popen([*COMMAND, "train"], env=environment, stderr=subprocess.PIPE) as trainer:
        wait_until(psutil.Process(trainer.pid).children)
        trainer.send_signal(signal.SIGINT)
        assert (trainer.stderr.read(), trainer.wait()) == (b"", 130)
    assert list(Path().iterdir()) == []


def test_a_screen_that_fails_before_training_is_reported(monkeypatch, capsys):
    def failing(_):
        raise WalkerError("the screen has failed")

    monkeypatch.setattr("walker_tui.cli.train.has_terminal", lambda: True)
    monkeypatch.setattr("walker_tui.cli.train.run_app", failing)
    monkeypatch.setattr("walker_tui.cli.train.leave_at_once", pytest.fail)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    assert main(["train"]) == 1
    assert "the screen has failed" in capsys.readouterr().err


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
        pyopencl.Buffer(learner.device.context, pyopencl.mem_flags.READ_WRITE, 0)

    monkeypatch.setattr(DeviceLearner, "update", failing)
    summary = walker_tui.train(TINY)
    assert summary["backend"] == "torch" and "INVALID_BUFFER_SIZE" in summary["warnings"][0]
    with pytest.raises(WalkerError, match=r"INVALID_BUFFER_SIZE.*resume from run/last"):
        walker_tui.train(TINY, backend="opencl", run_dir="run")


@pytest.mark.parametrize(
    ("key", "value"), [("update_interval", "100M"), ("hidden", [4096] * 16), ("num_envs", "1M")]
)
def test_a_config_that_cannot_fit_is_refused(key, value, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=4 * 10**9))
    with pytest.raises(InputError, match=rf"needs about [\d.]+GB, but only 4GB.*lower {key}"):
        walker_tui.train({key: value})
    assert list(Path().iterdir()) == []


def test_scarce_memory_warns_and_training_goes_on(endless, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    wait_until(lambda: any("Only 100MB" in notice.text for notice in endless.snapshot.notices))
    assert endless.stop()["state"] == "stopped"


def test_steady_growth_is_told_once_and_a_step_is_not():
    seconds, watch = tuple(range(200)), MemoryWatch()
    assert not watch.new_warning({"seconds": seconds, "process_mb": (250,) * 90 + (400,) * 110})
    leaking = {"seconds": seconds, "process_mb": tuple(range(250, 450))}
    assert "growing steadily" in watch.new_warning(leaking)
    assert not watch.new_warning(leaking)


@pytest.mark.parametrize("command", ["eval {}", "replay {}", "train --resume {}"])
def test_a_checkpoint_cannot_import_a_module(tiny_run, command, capsys, monkeypatch):
    Path("planted.py").write_text("open('ran', 'w').close()")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    good = last(tiny_run)
    Path("bad").write_bytes(replace(good, config=good.config | {"env": "planted:A-v0"}).to_bytes())
    assert main(command.format("bad").split()) == 2
    assert "import code" in capsys.readouterr().err and not Path("ran").exists()


def test_a_checkpoint_past_the_limits_or_without_a_policy_is_refused(tiny_run):
    for header, length, cause in [(2 * 10**7, 3 * 10**7, "header"), (8, 9 * 10**9, "at most 8,")]:
        Path("big").write_bytes(header.to_bytes(8, "little"))
        os.truncate("big", length)
        with pytest.raises(InputError, match=cause):
            walker_tui.load_policy("big")
    Path("big").write_bytes(replace(last(tiny_run), tensors={"x": np.zeros(1)}).to_bytes())
    with pytest.raises(InputError, match="no whole policy"):
        walker_tui.load_policy("big")


def test_format_1_still_opens_and_resumes():
    """The fixture is a promise to users. Never regenerate it."""
    fixture, known = FIXTURES / "format-1.safetensors", (FIXTURES / "format-1.json").read_text()
    observation, action = json.loads(known).values()
    assert walker_tui.load_policy(fixture).predict(observation)[0] == pytest.approx(
        action, abs=1e-5
    )
    walker_tui.train(resume=fixture, run_dir="same")
    assert same_tensors(last("same").tensors, read_checkpoint(fixture).tensors)
    assert walker_tui.train(resume=fixture, run_dir="longer", steps=192)["steps"] == 192


def test_format_2_opens_with_nested_observations_and_choices():
    fixture, known = FIXTURES / "format-2.safetensors", read_json(FIXTURES / "format-2.json")
    observations = tuple(np.array(known["observations"]).T)
    assert walker_tui.load_policy(fixture).predict(observations)[0].tolist() == known["actions"]
    walker_tui.train(resume=fixture, run_dir="same")
    assert same_tensors(last("same").tensors, read_checkpoint(fixture).tensors)
