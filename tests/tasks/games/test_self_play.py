"""Training by self-play, and the screens that show a game."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import last, read_rows, run_cli, same_tensors, screen_text, shown
from perfect_play import losing_probabilities

import walker_tui
from walker_tui.app import WatchApp
from walker_tui.cli import main
from walker_tui.runs.live import read_snapshot
from walker_tui.tasks.games.line_games import CONNECT_FOUR, TICTACTOE

BRIEF = {"env": CONNECT_FOUR, "num_envs": 16, "update_interval": 256, "steps": 1024, "hidden": 16}
BRIEF |= {"mini_batch_size": 128, "self_play.pool_interval": 256, "self_play.pool_size": 3}


@pytest.mark.slow
def test_self_play_learns_and_reports_fixed_opponents():
    learned = Path("run")
    walker_tui.train(env=TICTACTOE, steps="500k", run_dir=learned)
    first, *_, final = read_rows(learned / "progress.csv")
    # The comments give ranges over ten seeds. Here the first is 0.61 to 0.86, the last 0 to 0.02.
    assert float(final["losses_search"]) < 0.3 < float(first["losses_search"])
    assert sum(float(final[f"{r}_random"]) for r in ("wins", "draws", "losses")) == pytest.approx(1)
    losing = losing_probabilities(walker_tui.load_policy(learned))["random"]
    assert max(losing) < 0.2  # untrained 0.49 to 0.70, trained under 0.01
    report = json.loads(run_cli("eval", learned, "--json", "--opponent=0").stdout)
    assert report["endings"]["won against random"] > 75  # untrained 33 to 57, trained 92 to 98
    assert report["mean"] > 0.55  # untrained -0.30 to 0.19, trained 0.92 to 0.98
    assert main(["eval", str(learned), "--opponent=10"]) == 2


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize("algorithm", [pytest.param("ppo", marks=pytest.mark.slow), "rainbow"])
@pytest.mark.slow
def test_either_algorithm_resumes_with_its_pool_and_exports(algorithm):
    settings = BRIEF | {"algorithm": algorithm, "env_backend": "opencl", "anneal_lr": False}
    settings |= {"rainbow": {"learning_starts": 256, "first_correction": 1, "epsilon_share": 1e-6}}
    assert walker_tui.train(settings, run_dir="whole")["validation"] == "passed"
    walker_tui.train(settings, steps=512, run_dir="part")
    walker_tui.train(resume="part", steps=1024)
    tensors = last("part").tensors
    assert same_tensors(last("whole").tensors, tensors)
    assert last("part").progress["counts"] == last("whole").progress["counts"], "an extra match"
    assert "pool.2.action_choices" in tensors and "pool.3.action_choices" not in tensors
    assert main(["export", "part", "--masked", "-o", "part.onnx"]) == 0  # it tests the graph


@pytest.mark.usefixtures("short_stock_tests")
async def test_the_training_screen_shows_the_board_and_the_record():
    walker_tui.train(BRIEF, env=TICTACTOE, run_dir="run")
    feed = SimpleNamespace(
        snapshot=read_snapshot(Path("run")), policy=walker_tui.load_policy("run")
    )
    app = WatchApp(feed)
    async with app.run_test() as pilot:
        for text in ("X against random", "vs search", "Record"):
            await shown(pilot, text)
        await pilot.press("right")
        await shown(pilot, "% wins")
        assert "Explore" not in screen_text(app)
