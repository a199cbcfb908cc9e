"""`train --seeds` and `compare`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from helpers import POLE, as_flags, last, read_json, run_cli, same_tensors
from PIL import Image

import walker_tui
from walker_tui.cli import main
from walker_tui.cli.seeds import parse_seeds
from walker_tui.study.experiments.comparison import find_runs, grouped
from walker_tui.study.experiments.statistics import bootstrap_interval, interquartile_mean


def test_the_interquartile_mean_has_its_known_values():
    assert interquartile_mean([100, 1, 3, 2, 5, 4, 6, -50]) == 3.5
    assert interquartile_mean([1, 2, 9]) == 4 and interquartile_mean([7]) == 7
    for size in range(1, 14):
        rows = np.random.default_rng(size).normal(size=(3, size))
        assert interquartile_mean(rows) == pytest.approx(scipy.stats.trim_mean(rows, 0.25, axis=1))


def test_the_interval_has_its_known_values():
    # Two runs resample to 0 and to 1 a quarter of the time each.
    assert bootstrap_interval([0, 1]) == (0, 1) and bootstrap_interval([5] * 6) == (5, 5)
    scores = np.random.default_rng(0).normal(300, 10, 30)
    theirs = scipy.stats.bootstrap(
        (scores,), lambda x, axis: scipy.stats.trim_mean(x, 0.25, axis), method="percentile", rng=1
    )
    assert bootstrap_interval(scores) == pytest.approx(theirs.confidence_interval, abs=0.4)


def test_seeds_may_be_listed_or_ranges():
    assert parse_seeds("3, 1-4,7..8") == [3, 1, 2, 4, 7, 8]


@pytest.fixture(scope="module")
def seeds_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("seeds") / "[b]rün"
    flags = ["--seeds=1-3", "--cores=1", "--until=1000", f"--run-dir={directory}"]
    return directory, run_cli("train", *as_flags(POLE), *flags)


def test_each_seed_is_an_ordinary_run(seeds_run):
    directory, done = seeds_run
    assert (done.returncode, done.stderr) == (3, "") and "\x1b" not in done.stdout
    summaries = [read_json(directory / f"seed-{seed}/summary.json") for seed in (1, 2, 3)]
    assert [(each["seed"], each["validation"]) for each in summaries] == [
        (seed, "passed") for seed in (1, 2, 3)
    ]
    assert f"{np.mean([each['best_score'] for each in summaries]):.1f}" in done.stdout
    assert walker_tui.load_policy(directory / "seed-3").predict(np.zeros(4))[0] in (0, 1)


def test_a_warm_worker_learns_what_a_fresh_process_does(seeds_run):
    one_core = {"DPCPP_CPU_NUM_CUS": "1", "POCL_MAX_PTHREAD_COUNT": "1"}
    run_cli("train", *as_flags(POLE), "--seed=3", "--run-dir=alone", **one_core)
    assert same_tensors(last("alone").tensors, last(seeds_run[0] / "seed-3").tensors)


def test_seeds_go_on_and_missing_ones_begin(seeds_run):
    shutil.copytree(seeds_run[0], "runs")
    more = 2 * POLE["steps"]
    assert main(["train", "--seeds=3,4", "--run-dir=runs"]) == 2
    main(["train", "--seeds=3,4", "--resume=runs", f"--steps={more}"])
    steps = [read_json(f"runs/seed-{seed}/summary.json")["steps"] for seed in (2, 3, 4)]
    assert steps == [POLE["steps"], more, more]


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
