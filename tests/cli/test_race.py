import shutil

import numpy as np
import pytest
from helpers import ROOT, play_episode
from PIL import Image

import walker_tui
from walker_tui.cli import main
from walker_tui.report import score_text
from walker_tui.runs.history import history_files


def test_each_racer_scores_what_it_would_alone_and_a_damaged_one_is_left_out(run_copy, capsys):
    *whole, damaged = history_files(run_copy)
    damaged.write_text("")
    assert main(["replay", "--history", "--seed=5"]) == 0
    printed = capsys.readouterr().out.splitlines()
    for line, file in zip(printed, whole, strict=True):
        alone = play_episode(walker_tui.load_policy(file), 5)
        assert line.endswith(f"{score_text(alone.score, '')} in {alone.length} steps")


@pytest.mark.slow
@pytest.mark.parametrize("run", ["tiny_run", "cartpole_run"])
def test_the_clip_has_a_moving_scene_above_a_still_curve(run, request):
    assert main(["replay", str(request.getfixturevalue(run)), "--history", "--video=a.gif"]) == 0
    with Image.open("a.gif") as clip:
        first = np.asarray(clip.convert("RGB"))
        clip.seek(clip.n_frames - 1)
        final = np.asarray(clip.convert("RGB"))
    assert (first[:250] != final[:250]).any() and (first[250:] == final[250:]).all()
    assert (first[275:355, 300:700].min(axis=-1) > 200).sum() > 100  # the white curve


def test_a_run_of_the_first_release_has_no_history(capsys):
    shutil.copytree(ROOT / "tests/fixtures/released/runs/laser", "runs/old")
    assert main(["replay", "--history"]) == 2
    assert "runs/old/history holds no policy" in capsys.readouterr().err
