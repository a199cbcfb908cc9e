"""`compare`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import POLE, last, read_json, read_rows
from PIL import Image

from walker_tui.cli import main
from walker_tui.engine.run import side_files
from walker_tui.errors import InputError
from walker_tui.experiments.comparison import grouped
from walker_tui.experiments.stored_run import find_runs
from walker_tui.experiments.sweep import Standing
from walker_tui.runs.ended import snapshot_from_summary


def rewrite(run, config=(), **progress):
    """As if the trainer had saved this and was then killed."""
    saved = last(run)
    saved = replace(saved, config=saved.config | dict(config), progress=saved.progress | progress)
    Path(run, "last.safetensors").write_bytes(saved.to_bytes())


def compared(capsys, *arguments):
    assert main(["compare", *arguments, "--json"]) == 0
    printed = capsys.readouterr()
    return json.loads(printed.out), printed.err


@pytest.fixture
def two_groups(seeds_run):
    """The second is the first with another clip, and with made-up results."""
    shutil.copytree(seeds_run[0], "a")
    for seed, score in zip((1, 2, 3), (100, 480, 500), strict=True):
        run = shutil.copytree(Path(f"a/seed-{seed}"), Path(f"b/{seed}"))
        made_up = last(run).progress["stock_scores"][0] | {"mean": score, "seconds": seed}
        rewrite(run, {"clip": 0.3}, stock_scores=[made_up])


@pytest.mark.usefixtures("two_groups")
@pytest.mark.slow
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
    assert all(text in printed for text in ("clip=0.3", "67%", "360", "secs └", "steps └", "◆"))
    assert all(text in picture for text in ("clip=0.3 (3 runs)", "solved (475", "Wall time"))
    assert Image.open("plot.png").width > 1500


def test_a_run_that_ended_early_holds_its_last_value(seeds_run):
    shutil.copytree(seeds_run[0], "a")
    for seed, rows in {1: "10,\n20,0\n30,3\n", 2: "20,6\n40,9\n", 3: "20,0\n40,0\n"}.items():
        Path(f"a/seed-{seed}/progress.csv").write_text(f"steps,training_return\n{rows}")
    curve = grouped(find_runs([Path("a")], print), print)[0].curve("steps", print)
    assert (curve.when[[0, -1]].tolist(), curve.middle[[0, -1]].tolist()) == ([20, 40], [2, 4])


def test_a_changed_run_stands_apart_and_says_what_changed_and_when(seeds_run, capsys):
    shutil.copytree(seeds_run[0], "a")
    lr, end = last("a/seed-1").config["lr"], POLE["steps"]
    change = {"steps": end // 2, "key": "lr", "before": lr, "now": 0.5}
    rewrite("a/seed-2", {"lr": 0.5}, changes=[change])
    rewrite("a/seed-3", {"lr": 0.5}, changes=[change | {"steps": end}])  # nothing trained since
    plain, changed = compared(capsys, "a")[0]["groups"]
    assert [run["seed"] for run in plain["runs"]] == [1, 3] and plain["changes"] == []
    assert (changed["settings"], changed["changes"]) == ({"lr": lr}, [change])
    assert main(["compare", "a", "--plot=plot.svg"]) == 0
    for text in (capsys.readouterr().out, Path("plot.svg").read_text()):
        assert f"lr changed from {lr} to 0.5 at step 8,192" in text


def seeds_of(report):
    return [[run["seed"] for run in group["runs"]] for group in report["groups"]]


def test_one_id_for_two_envs_gives_two_groups(seeds_run, capsys):
    shutil.copytree(seeds_run[0], "a")
    rewrite("a/seed-1", env_identity="")  # as in the first release
    assert seeds_of(compared(capsys, "a")[0]) == [[1, 2, 3]]
    identities = ["", "Pole with a time limit of 5", "Pole with a time limit of 20"]
    for seed, identity in enumerate(identities, 1):
        rewrite(f"a/seed-{seed}", env_identity=identity)
    report = compared(capsys, "a")[0]
    assert seeds_of(report) == [[1], [2], [3]]
    assert [group["env_identity"] for group in report["groups"]] == identities
    assert main(["compare", "a"]) == 0
    printed = capsys.readouterr().out
    assert all(f"the env was {each or 'not recorded'}\n" in printed for each in identities)


@pytest.mark.parametrize("ids", [{}, {"run_id": ""}])
def test_a_run_and_its_copy_count_once_as_the_one_that_trained_further(seeds_run, ids, capsys):
    for name in "ab":
        rewrite(shutil.copytree(seeds_run[0] / "seed-1", name), **ids)
    report, warnings = compared(capsys, "a", "b")
    assert seeds_of(report) == [[1]] and report["groups"][0]["interval"] is None
    assert "copies of one run; only a counts" in warnings
    progress = last("b").progress
    scores = [*progress["stock_scores"], progress["stock_scores"][0] | {"steps": 20_000}]
    rewrite("b", counts=progress["counts"] | {"steps": 20_000}, stock_scores=scores)
    assert [run["run_dir"] for run in compared(capsys, "a", "b")[0]["groups"][0]["runs"]] == ["b"]


@pytest.mark.parametrize("ids", [("one", "two"), ("", "")])
def test_two_runs_of_one_seed_both_count_with_a_warning(seeds_run, ids, capsys):
    for seconds, name in enumerate("ab"):
        run = shutil.copytree(seeds_run[0] / "seed-1", name)
        score = last(run).progress["stock_scores"][0] | {"seconds": seconds}
        rewrite(run, run_id=ids[seconds], stock_scores=[score])
    report, warnings = compared(capsys, "a", "b")
    assert seeds_of(report) == [[1, 1]] and "group A has 2 runs of seed 1" in warnings


@pytest.mark.parametrize(
    ("gammas", "texts"),
    [
        ((0.99995, 0.99999, 1.0), ["0.99995", "0.99999", "1"]),
        ((0.9123412345, 0.9123498765, 0.9999612345), ["0.91234", "0.91235", "0.99996"]),
    ],
)
def test_close_settings_read_differently_in_labels_and_standings(seeds_run, gammas, texts):
    shutil.copytree(seeds_run[0], "a")
    for seed, gamma in enumerate(gammas, 1):
        rewrite(f"a/seed-{seed}", {"gamma": gamma})
    labels = [group.label for group in grouped(find_runs([Path("a")], print), print)]
    assert labels == [f"gamma={text}" for text in texts]
    trials = [Standing(0, "complete", "", {"gamma": gamma}) for gamma in gammas]
    assert [each.texts(trials)["gamma"] for each in trials] == texts
    assert trials[0].line(trials).endswith(f"({labels[0]})")


def test_a_stale_summary_is_not_believed(seeds_run, capsys):
    run = shutil.copytree(seeds_run[0] / "seed-1", "run")
    progress = last(run).progress
    later = progress["stock_scores"][0] | {"mean": 480, "steps": 20_000}
    rewrite(run, counts=progress["counts"] | {"steps": 20_000}, stock_scores=[later])
    report, warnings = compared(capsys, run)
    (result,) = report["groups"][0]["runs"]
    assert (result["steps"], result["best_score"], result["solved"]) == (20_000, 480, True)
    assert result["state"] != "finished" and "summary.json is of step 16,384" in warnings


@pytest.mark.parametrize("name", ["summary.json", "live_stats.json"])
def test_no_reader_believes_a_file_of_another_run(seeds_run, name, capsys):
    run = shutil.copytree(seeds_run[0] / "seed-1", Path("run"))
    whole = compared(capsys, "run")[0]
    assert snapshot_from_summary(run)
    (run / name).write_text(json.dumps(read_json(run / name) | {"run_id": "another"}))
    report, warnings = compared(capsys, "run")
    assert report == whole and f"{name} is of another run" in warnings
    assert (snapshot_from_summary(run) is None) == (name == "summary.json")
    with pytest.raises(InputError, match=f"{name} is of another run"):
        side_files.finished_summary(run, last(run))
        side_files.earlier_snapshot(run, last(run))


def test_a_resumed_run_takes_no_scores_from_the_best_of_another(seeds_run):
    run, warnings = shutil.copytree(seeds_run[0] / "seed-1", Path("run")), []
    assert side_files.stock_scores(run, last(run), pytest.fail)
    shutil.copy(seeds_run[0] / "seed-2/best.safetensors", run)
    assert side_files.stock_scores(run, last(run), warnings.append) == ()
    assert "best.safetensors is of another run" in warnings[0]


@pytest.mark.parametrize("content", [None, b"", b"\0\xff[", b"[1]", b'{"steps": "many"}'])
@pytest.mark.parametrize(
    "name", ["progress.csv", "summary.json", "config.yaml", "live_stats.json", "last.safetensors"]
)
@pytest.mark.slow
def test_a_damaged_file_gives_a_warning_and_the_same_figures(seeds_run, name, content, capsys):
    run = shutil.copytree(seeds_run[0] / "seed-1", Path("run"))
    whole, warnings = compared(capsys, "run")
    assert not warnings
    (run / name).unlink() if content is None else (run / name).write_bytes(content)
    report, warnings = compared(capsys, "run")
    assert report == whole and warnings.startswith(f"warning: {run / name}")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: "\r".join([(lines := text.splitlines())[0], "", *lines[:0:-1]]).encode(),
    ],
)
def test_a_log_that_a_spreadsheet_saved_gives_the_same_curve(seeds_run, resave):
    log = shutil.copytree(seeds_run[0] / "seed-1", Path("run")) / "progress.csv"
    (run,) = find_runs([Path("run")], pytest.fail)
    whole = run.curve("seconds", "training_return", pytest.fail).tolist()
    log.write_bytes(resave(log.read_text()))
    assert run.curve("seconds", "training_return", pytest.fail).tolist() == whole and whole[0]


def test_by_default_it_is_the_newest_run_with_its_fellow_seeds(seeds_run, capsys):
    shutil.copytree(seeds_run[0], "runs/batch")
    assert len(compared(capsys)[0]["groups"][0]["runs"]) == 3
    shutil.copytree("runs/batch/seed-2", "runs/seed-2", copy_function=shutil.copy)
    assert [run["run_dir"] for run in compared(capsys)[0]["groups"][0]["runs"]] == ["runs/seed-2"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare", "there is no run"),
        ("compare nowhere", "no such directory"),
        ("compare a --plot plot.bmp", ".png, .svg"),
        ("compare a/seed-2", "cut short"),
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
        for file in filter(Path.is_file, Path("a/seed-2").iterdir()):
            file.write_text("[")
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not Path("runs").exists()


def test_any_logged_metric_can_be_plotted_and_another_is_refused(tiny_run, capsys):
    assert main(["compare", str(tiny_run), "--metric=approx_kl", "--plot=kl.svg"]) == 0
    picture = Path("kl.svg").read_text()
    assert "approx_kl" in picture and "solved" not in picture
    (group,) = grouped(find_runs([tiny_run], print), print)
    last_kl = float(read_rows(tiny_run / "progress.csv")[-1]["approx_kl"])
    assert group.curve("steps", print, "approx_kl").middle[-1] == pytest.approx(last_kl)
    assert main(["compare", str(tiny_run), "--metric=kl"]) == 2
    assert "the runs logged training_return, " in capsys.readouterr().err
