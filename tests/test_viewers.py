"""Replay outside the terminal, and export."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import onnxruntime
import pytest
from helpers import COMMAND, ENDLESS, as_flags, read_json, run_cli, wait_until
from PIL import ImageGrab

import walker_tui
from walker_tui.cli import main
from walker_tui.errors import WalkerError
from walker_tui.model.actions import ActionBounds
from walker_tui.viewers import video
from walker_tui.viewers.onnx_file import largest_error, to_onnx

SKY, GRASS = (215, 215, 255), (102, 153, 76)


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    command.append("-noreset")  # else it restarts after each screenshot, and drops new clients
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def shows_the_course(picture, tolerance=0):
    pixels = np.asarray(picture, int).reshape(-1, 3)
    return all((np.abs(pixels - c).max(axis=1) <= tolerance).sum() > 10_000 for c in (SKY, GRASS))


def decoded(path):
    frames = imageio_ffmpeg.read_frames(str(path))
    facts = next(frames)
    return facts, [np.frombuffer(frame, np.uint8) for frame in frames]


def test_printed_episodes_are_evals_and_need_neither_torch_nor_opencl(run_copy):
    done = run_cli("replay", "--episodes", 2, "--seed", 3, PYTHONPROFILEIMPORTTIME="1")
    scores = json.loads(run_cli("eval", run_copy, "--episodes=2", "--seed=3", "--json").stdout)[
        "scores"
    ]
    assert [line.split()[3] for line in done.stdout.splitlines()] == [f"{s:.1f}" for s in scores]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"torch", "pyopencl", "gymnasium"} == {"gymnasium"}


@pytest.mark.parametrize("command", ["replay {}", "eval {}", "export {} -o out.onnx"])
@pytest.mark.parametrize("content", [None, b"\x10" + bytes(20), b"PK\x03\x04 from another trainer"])
def test_a_bad_checkpoint_gets_one_line_with_the_newest_run(run_copy, command, content, capsys):
    if content:
        Path("model").write_bytes(content)
    assert main(command.format("model").split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("walker-tui: model: ") and line.endswith("the newest run is runs/copy")


@pytest.mark.parametrize("suffix", ["mp4", "webm", "gif"])
def test_a_video_decodes_to_the_episode(tiny_run, suffix):
    done = run_cli("replay", tiny_run, "--video", f"my:wälk.{suffix}", DISPLAY="")
    assert (done.returncode, done.stderr) == (0, "")
    steps = int(done.stdout.split()[5])
    facts, frames = decoded(Path(f"my:wälk.{suffix}").resolve())
    assert facts["size"] == (600, 400)
    assert len(frames) / facts["fps"] == pytest.approx(steps / 50, abs=0.1)
    assert shows_the_course(frames[0], tolerance=10) and (frames[0] != frames[-1]).any()


@pytest.mark.parametrize("suffix", ["mp4", "webm", "gif"])
def test_odd_sides_give_a_playable_file(suffix):
    video.write_video(Path(f"odd.{suffix}"), iter(np.zeros((10, 401, 601, 3), np.uint8)), 25)
    assert len(decoded(f"odd.{suffix}")[1]) == 10


def test_a_dead_encoder_gives_its_error_and_spoils_nothing(monkeypatch):
    Path("old.mp4").write_text("kept")
    monkeypatch.setitem(video.ENCODINGS, ".mp4", "-f mp4 -c:v nonesuch")
    with pytest.raises(WalkerError, match="nonesuch"):
        video.write_video(Path("old.mp4"), iter(np.zeros((99, 400, 600, 3), np.uint8)), 25)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.mp4", "kept")]


def test_the_replay_window(tiny_run, display):
    command = [*COMMAND, "replay", tiny_run, "--window", "--episodes=1"]
    with subprocess.Popen(
        command, env=os.environ | {"DISPLAY": display}, stdout=subprocess.PIPE
    ) as replay:
        wait_until(lambda: shows_the_course(ImageGrab.grab(xdisplay=display)))
        assert len(replay.stdout.readlines()) == 1
    assert replay.returncode == 0


@pytest.mark.parametrize("has_display", [True, False])
def test_training_outlives_its_window(display, has_display):
    environment = os.environ | {"DISPLAY": display if has_display else "", "WAYLAND_DISPLAY": ""}
    command = [*COMMAND, "train", *as_flags(ENDLESS), "--render", "--run-dir=run"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as trainer:
        try:
            if has_display:
                assert any("The window is open" in line for line in trainer.stdout)
                assert shows_the_course(ImageGrab.grab(xdisplay=display))
                subprocess.run(
                    ["xdotool", "mousemove", "400", "300", "key", "q"], env=environment, check=True
                )
            news = "was closed" if has_display else "no window can open"
            assert any(news in line for line in trainer.stdout)
            steps = read_json("run/live_stats.json")["steps"]
            wait_until(lambda: read_json("run/live_stats.json")["steps"] > steps)
        finally:
            trainer.terminate()


def test_an_exported_policy_acts_as_the_original(solved_run):
    assert main(["export", str(solved_run), "-o", "walker.onnx"]) == 0
    policy = walker_tui.load_policy(solved_run)
    observations = np.random.default_rng(1).normal(size=(7, 24)).astype(np.float32)
    (actions,) = onnxruntime.InferenceSession("walker.onnx").run(["action"], {"obs": observations})
    assert actions == pytest.approx(policy.predict(observations)[0], abs=1e-4)
    assert np.abs(actions).max() == 1


def test_export_keeps_tanh_and_bounds_and_notices_a_wrong_graph(solved_run):
    policy = walker_tui.load_policy(solved_run)
    other = replace(
        policy,
        architecture=replace(policy.architecture, activation="tanh"),
        actions=ActionBounds(np.float32([0, -2, 1, -5]), np.float32([1, 2, 9, -4])),
    )
    assert largest_error(to_onnx(other), other) < 1e-4
    with pytest.raises(WalkerError, match="differ"):
        largest_error(to_onnx(other), policy)


def test_export_names_what_to_install(tiny_run, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "walker_tui.viewers.onnx_file")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["export", str(tiny_run), "-o", "walker.onnx"]) == 1
    assert "pip install onnx" in capsys.readouterr().err
