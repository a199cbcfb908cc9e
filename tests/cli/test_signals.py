"""Kills, signals and closed terminals."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import (
    COMMAND,
    ENDLESS,
    PATIENCE_SECONDS,
    as_flags,
    last,
    read_json,
    wait_until,
)
from pseudo_terminal import Terminal
from torture import survive_kills

from walker_tui.cli import main
from walker_tui.errors import WalkerError
from walker_tui.runs.checkpoint import read_checkpoint


@pytest.mark.exhaustive
def test_kills_change_nothing():
    counts = survive_kills(Path(), kills=4, seed=1, flags=["--steps=1M", "--set=lr=1e-6"])
    assert counts == sorted(counts) and counts[-1] > 0


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-ui"]])
def test_a_closed_terminal_saves_and_exits(flags):
    terminal = Terminal([*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run", *flags])
    terminal.seconds_until(rb"\d[kM] (of|steps)")
    children = psutil.Process(terminal.process.pid).children()
    os.close(terminal.descriptor)
    assert terminal.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGHUP
    assert last("run").progress["counts"]["steps"] == read_json("run/summary.json")["steps"] > 0
    assert not any(child.is_running() for child in children)


@pytest.mark.slow
def test_a_signal_in_the_app_saves_and_restores_the_terminal():
    with Terminal([*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run"]) as terminal:
        terminal.seconds_until(rb"\d[kM] of")
        terminal.process.terminate()
        terminal.seconds_until(rb"Saved in +run\r\n")
        assert terminal.wait() == 128 + signal.SIGTERM


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.first_runtime_in_ci
def test_a_signal_saves_and_leaves_no_child(number, device_index):
    command = [*COMMAND, "train", *as_flags(ENDLESS), "--run-dir=run", f"--device={device_index}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as trainer:
        assert any("steps/s" in line for line in trainer.stdout)
        children = psutil.Process(trainer.pid).children()
        os.killpg(trainer.pid, number)
        _, errors = trainer.communicate(timeout=PATIENCE_SECONDS)
    assert (trainer.returncode, errors) == (128 + number, "")
    assert children and not any(child.is_running() for child in children)
    saved = read_checkpoint(Path("run/last.safetensors")).progress["counts"]["steps"]
    assert saved == read_json("run/summary.json")["steps"] > 0
