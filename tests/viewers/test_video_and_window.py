"""Replay outside the terminal."""

import os
import subprocess
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from helpers import COMMAND, ENDLESS, as_flags, read_json, run_cli, wait_until
from PIL import ImageGrab

from walker_tui.errors import WalkerError
from walker_tui.viewers import video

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


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_replay_window(tiny_run, display):
    command = [*COMMAND, "replay", tiny_run, "--window", "--episodes=1"]
    with subprocess.Popen(
        command, env=os.environ | {"DISPLAY": display}, stdout=subprocess.PIPE
    ) as replay:
        wait_until(lambda: shows_the_course(ImageGrab.grab(xdisplay=display)))
        assert len(replay.stdout.readlines()) == 1
    assert replay.returncode == 0


@pytest.mark.slow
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
