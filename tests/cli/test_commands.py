import json
from pathlib import Path

import pytest
from helpers import TINY, as_flags, read_json, run_cli

from walker_tui.cl.runtime import list_devices
from walker_tui.cli import main


@pytest.fixture
def no_opencl(tmp_path_factory):
    empty = tmp_path_factory.mktemp("vendors")
    return {"OCL_ICD_VENDORS": str(empty), "OCL_ICD_FILENAMES": str(empty / "none.so")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --set gama=1", "nearest is gamma"),
        ("train --set lr", "KEY=VALUE"),
        ("train --steps lots", "--steps"),
        ("train --backend cuda", "'opencl'"),
        ("train --config gone.yaml", "gone.yaml"),
        ("train --env NoSuch-v0", "NoSuch"),
        ("train --env CarRacing-v3 --set env_backend=opencl", "the compiler cannot take"),
        ("train --env no_such_module:Env-v0", "no_such_module"),
        ("train --env CartPole-v1 --set env_kwargs.wheels=4", "wheels"),
        ("train --device nothing-like-it", "no OpenCL device matches"),
        ("train --fast", "--fast"),
        ("trian", "trian"),
        ("eval gone", "no such file or run"),
        ("eval gone --episodes 0", "--episodes"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, cause, capsys):
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_piped_output_is_plain_and_a_missed_goal_is_status_3():
    Path("config.yaml").write_text("seed: 5")
    done = run_cli("train", *as_flags(TINY), "--until", "300")
    assert (done.returncode, done.stderr) == (3, "")
    assert "./config.yaml" in done.stdout and "Stock score" in done.stdout
    assert "\x1b" not in done.stdout
    (run,) = Path("runs").iterdir()
    assert read_json(run / "summary.json")["seed"] == 5


@pytest.mark.slow
def test_without_opencl_the_default_chain_falls_back_and_says_so(no_opencl):
    done = run_cli(
        "train", "--steps", "1", "--set=update_interval=64", "--run-dir=run", **no_opencl
    )
    assert done.returncode == 0
    assert "Falling back to torch" in done.stderr and "install" in done.stderr
    assert read_json("run/summary.json")["env_backend"] == "gymnasium"


def test_without_opencl_an_explicit_choice_fails(no_opencl):
    done = run_cli("train", "--backend", "opencl", **no_opencl)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no OpenCL device" in done.stderr
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_doctor_tries_each_device_or_says_what_to_install(no_opencl):
    report = json.loads(run_cli("doctor", "--json").stdout)
    assert len(report["devices"]) == len(list_devices())
    assert report["devices"][report["chosen"]]["gflops"] > 0
    done = run_cli("doctor", **no_opencl)
    assert done.returncode == 1 and "install" in done.stdout


@pytest.mark.slow
def test_check_compares_the_learners_and_the_physics():
    done = run_cli("check", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"]) == (0, True)
    assert len({check["section"] for check in report["checks"]}) == 6


def test_eval_repeats_for_a_seed(tiny_run, capsys):
    def scores(seed):
        assert main(["eval", str(tiny_run), "--episodes=3", f"--seed={seed}", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["scores"]

    first, second = scores(7), scores(8)
    assert first[1:] == second[:2] and len(set(first)) == 3
