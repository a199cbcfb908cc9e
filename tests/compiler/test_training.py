"""Whole runs on compiled envs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from compiling import PREAMBLE, compiled, env_with, saved
from helpers import last, opened, read_rows, run_cli, same_tensors

import walker_tui
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.engine.evaluation.device_scores import are_apart
from walker_tui.errors import InputError

pytestmark = pytest.mark.usefixtures("short_stock_tests")
BRIEF = {"steps": 4096}

# Each dial has one right place, and the mask forbids the place before it. It counts its own steps.
DIALS = f"""{PREAMBLE}
class Env(gymnasium.Env):
    observation_space = spaces.MultiDiscrete([3, 4])
    action_space = spaces.Tuple([spaces.MultiDiscrete([3, 4]), spaces.Box(-1, 1, (1,))])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = self.illegal = 0
        self.wanted = self.np_random.integers([3, 4])
        return self.wanted, {{}}

    def action_masks(self):
        return np.append(np.arange(3) != self.wanted[0] - 1, np.arange(4) != self.wanted[1] - 1)

    def step(self, action):
        dials, push = action
        self.steps += 1
        self.illegal += int((dials == self.wanted - 1).any())
        reward = (dials == self.wanted).sum() - abs(push[0] - 0.5)
        self.wanted = self.np_random.integers([3, 4])
        return self.wanted, reward, False, self.steps == 5, {{"illegal": self.illegal}}
"""


def log_of(run="run"):
    return Path(run, "train.log").read_text()


@pytest.mark.slow
def test_masks_composite_actions_infos_and_truncation_all_work_on_the_device():
    summary = walker_tui.train(env=saved(DIALS), steps=60_000, run_dir="run")
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    rows = read_rows("run/training_log.csv")
    assert {(row["length"], row["info/illegal"]) for row in rows} == {("5", "0")}
    assert summary["best_score"] > 9  # of 10. Random play gets about 0.
    assert set(last("run").tensors["envs.time_limit"]) == {5}


def test_an_env_that_is_stepped_from_the_host_gives_its_masks():
    envs = SteppedEnvs(opened(), compiled(saved(DIALS)), 20, seed=3)
    first = envs.observe()[:, :3].argmax(1)
    assert (envs.legal()[:, :3] == (np.arange(3) != first[:, None] - 1)).all()
    for _ in range(5):
        after = envs.step(np.zeros((20, 3)))
    assert after.truncated.all()
    for is_final, seen in ((True, after.final_observation), (False, after.observation)):
        wanted = seen[:, :3].argmax(1)
        assert (envs.legal(is_final)[:, :3] == (np.arange(3) != wanted[:, None] - 1)).all()


@pytest.mark.slow
def test_a_refused_env_trains_on_the_host_with_one_line():
    env = env_with("time.sleep(0)")
    assert walker_tui.train(BRIEF, env=env, run_dir="run")["env_backend"] == "gymnasium"
    (line,) = (each for each in log_of().splitlines() if "compiler" in each)
    assert f"a call of `time.sleep` ({Path(env).name.partition(':')[0]}, line " in line
    with pytest.raises(InputError, match=r"env_backend is opencl, but .*`time\.sleep`"):
        walker_tui.train(BRIEF, env=env, env_backend="opencl")


@pytest.mark.slow
def test_a_kernel_that_differs_is_not_trained_on():
    summary = walker_tui.train(BRIEF, env=env_with("out = [2**62 * int(a) % 7]"))
    assert summary["env_backend"] == "gymnasium"
    assert "the compiled env differs from the Python one" in " ".join(summary["warnings"])


@pytest.mark.exhaustive
def test_a_state_that_the_kernel_cannot_follow_moves_the_run_to_the_host():
    step = "out = [np.arange(6)[a + 2 : a + 5].sum()] if rng.random() < 2e-5 else []"
    summary = walker_tui.train(env=env_with(step), steps=400_000, run_dir="run")
    assert (summary["state"], summary["env_backend"]) == ("finished", "gymnasium")
    assert "takes a slice that passes an end" in " ".join(summary["warnings"])
    assert last("run").config["env_backend"] == "gymnasium"


def test_a_gap_between_the_two_scores_gives_a_warning(monkeypatch):
    env = env_with("out = [a]")
    monkeypatch.setattr("walker_tui.engine.training.backends.doubt_about", lambda *_: None)
    made = CompiledEnv.__init__

    def generous(self, facts, program, *rest):
        text = program.text.replace("out->reward = F(0.0)", "out->reward = F(1.0)")
        made(self, facts, replace(program, text=text), *rest)

    monkeypatch.setattr(CompiledEnv, "__init__", generous)
    (warning,) = walker_tui.train(BRIEF, env=env)["warnings"]
    assert "scores 20 in the compiled env, but 0 in Python" in warning


def test_chance_alone_is_no_gap():
    draws = np.random.default_rng(0).exponential(size=(300, 2, 100))
    assert not any(are_apart(*pair) for pair in draws)
    assert all(are_apart(first, second + 2) for first, second in draws)


@pytest.mark.exhaustive
def test_a_resumed_run_is_the_unbroken_one_and_survives_an_edit_of_the_env():
    env, steady = saved(DIALS), {"anneal_lr": False, "max_log_std": None, "min_log_std": 0}
    walker_tui.train(steady, env=env, steps=8192, run_dir="whole")
    walker_tui.train(steady, env=env, steps=4096, run_dir="run")
    walker_tui.train(env=env, steps=8192, resume="run")
    assert same_tensors(last("whole").tensors, last("run").tensors)

    file = Path(env.rpartition(":")[0])
    file.write_text(
        DIALS.replace("self.steps = self.illegal = 0", "self.steps = self.illegal = 0.0")
    )
    assert run_cli("train", "--resume=run", f"--env={env}", "--steps=12288").returncode == 0
    assert last("run").config["env_backend"] == "opencl"

    file.write_text(DIALS.replace("self.steps += 1", "self.steps += 1; time.sleep(0)"))
    assert run_cli("train", "--resume=run", f"--env={env}", "--steps=16384").returncode == 0
    assert last("run").config["env_backend"] == "gymnasium"


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("env", "score"),
    [
        ("Pendulum-v1", -200),
        ("MountainCarContinuous-v0", 90),
        ("Taxi-v4", 7),
        ("FrozenLake-v1", 0.6),
    ],
)
def test_a_preset_learns_its_env(env, score):
    summary = walker_tui.train(env=env, seed=21)
    assert (summary["env_backend"], summary["device_score"] > score) == ("opencl", True)


@pytest.mark.exhaustive
def test_rainbow_trains_on_a_compiled_env_with_masks():
    summary = walker_tui.train(
        env="Taxi-v4", algorithm="rainbow", env_backend="opencl", steps=3000, run_dir="run"
    )
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    # Only a forbidden action costs more than 1.
    rows = read_rows("run/training_log.csv")
    assert rows
    assert all(float(row["training_return"]) >= -int(row["length"]) for row in rows)


@pytest.mark.slow
def test_check_reports_the_comparison_the_kernel_and_a_refusal():
    report = json.loads(run_cli("check", "--env=Pendulum-v1", "--json").stdout)
    assert report["passed"] and report["compiled"]
    assert any("The compiled env against Python" in row["section"] for row in report["checks"])
    kernel = run_cli("check", "--env=Pendulum-v1", "--set=env_kwargs.g=3.25", "--kernel").stdout
    assert "void compiled_step(" in kernel
    assert "F(4.875)" in kernel  # 3 g / 2
    refused = run_cli("check", f"--env={env_with('time.sleep(0)')}", "--kernel")
    assert refused.returncode
    assert "`time.sleep`" in refused.stderr
