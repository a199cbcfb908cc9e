"""`compare`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import read_json
from PIL import Image

from walker_tui.cli import main
from walker_tui.experiments.comparison import find_runs, grouped


@pytest.fixture
def two_groups(seeds_run):
    """The second is the first with another rate, and with made-up results."""
    shutil.copytree(seeds_run[0], "a")
    for seed, score in zip((1, 2, 3), (100, 480, 500), strict=True):
        run = shutil.copytree(Path(f"a/seed-{seed}"), Path(f"b/{seed}"))
        config = run / "config.yaml"
        config.write_text(config.read_text().replace("clip: 0.2", "clip: 0.3"))
        solved = {"solved": True, "solved_seconds": seed, "solved_steps": 10} if seed > 1 else {}
        summary = read_json(run / "summary.json") | {"best_score": score} | solved
        (run / "summary.json").write_text(json.dumps(summary))


@pytest.mark.usefixtures("two_groups")
def test_runs_are_grouped_by_all_but_their_seed(capsys):
    assert main(["compare", "a", "b", "a/seed-1", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    first, second = report["groups"]
    assert report["differing_keys"] == ["clip"] and second["settings"] == {"clip": 0.3}
    assert [run["seed"] for run in first["runs"]] == [1, 2, 3] and first["share_solved"] == 0
    assert (second["iqm"], second["interval"][0]) == (360, 100)
    assert (second["share_solved"], second["median_solved_seconds"]) == (2 / 3, 2.5)


@pytest.mark.usefixtures("two_groups")
def test_curves_reach_the_terminal_and_pictures(capsys):
    assert main(["compare", "a", "b", "--plot=plot.svg", "--over=time"]) == 0
    assert main(["compare", "a/seed-1", "--plot=plot.png"]) == 0
    printed, picture = capsys.readouterr().out, Path("plot.svg").read_text()
    assert all(text in printed for text in ("clip=0.3", "67%", "360.0", "secs └", "steps └", "◆"))
    assert all(text in picture for text in ("clip=0.3 (3 runs)", "solved (475)", "Wall time"))
    assert Image.open("plot.png").width > 1500


def test_a_run_that_ended_early_holds_its_last_value(seeds_run):
    shutil.copytree(seeds_run[0], "a")
    for seed, rows in {1: "10,\n20,0\n30,3\n", 2: "20,6\n40,9\n", 3: "20,0\n40,0\n"}.items():
        Path(f"a/seed-{seed}/progress.csv").write_text(f"steps,training_return\n{rows}")
    curve = grouped(find_runs([Path("a")]))[0].curve("steps")
    assert (curve.when[[0, -1]].tolist(), curve.middle[[0, -1]].tolist()) == ([20, 40], [2, 4])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare", "name the runs"),
        ("compare nowhere", "no such directory"),
        ("compare a --plot plot.bmp", ".png, .svg"),
        ("compare a/seed-2", "damaged"),
        ("train --seeds 3-1", "1,2,3 or 1-10"),
        ("train --seeds 1,9999999999", "seed is 9999999999"),
        ("train --seeds 1,2 --seed 3", "one seed"),
        ("train --seeds 1,2 --env Nothing-v0", "Nothing"),
        ("train --seeds 1,2 --cores 9999", "this machine has"),
        ("train --seeds 1,2 --ray nowhere", "HOST:PORT"),
        ("train --cores 1", "add --seeds"),
    ],
)
def test_bad_input_gets_one_line(seeds_run, arguments, cause, capsys):
    shutil.copytree(seeds_run[0], "a")
    if "seed-2" in arguments:
        Path("a/seed-2/summary.json").write_text("[")
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not Path("runs").exists()
