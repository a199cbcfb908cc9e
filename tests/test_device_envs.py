"""Device envs: a user's own, the built-in ones as vector envs, and the laser."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, TINY, on_device, read_json, read_rows, run_cli

import walker_tui
from walker_tui.cl import device as device_module
from walker_tui.config.schema import Config
from walker_tui.engine.evaluation import play_episode
from walker_tui.model.recipe import LASER_WALKER
from walker_tui.study.twin_check import check_twin
from walker_tui.study.walker_check import QUICK_LASER, check_laser, record_walks

OWN_CLASS = """
from pathlib import Path
from walker_tui.device_envs import DeviceEnv

class Pendulum(DeviceEnv):
    twin = "Pendulum-v1"
    kernel_files = [Path(__file__).with_name("pendulum.cl")]
    state = ["angle", "spin"]

    def read_twin(self, env):
        return dict(zip(self.state, env.unwrapped.state))
"""
OWN_KERNEL = """
typedef struct { real angle, spin; } State;

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    state->angle = where(chosen, M_PI_F * (2.0f * uniform(stream) - 1.0f), state->angle);
    state->spin = where(chosen, 2.0f * uniform(stream) - 1.0f, state->spin);
}

INLINE Outcome step_env(__global State *state, const real *action) {
    real tilt = state->angle - 2.0f * M_PI_F * rint(state->angle / (2.0f * M_PI_F));
    real cost = tilt * tilt + 0.1f * state->spin * state->spin + 0.001f * action[0] * action[0];
    state->spin += 0.05f * (15.0f * sin(state->angle) + 3.0f * action[0]);
    state->spin = bounded(state->spin, -8.0f, 8.0f);
    state->angle += 0.05f * state->spin;
    return outcome_of(-cost, 0);
}

INLINE void observe_env(__global const State *state, real *observation) {
    observation[0] = cos(state->angle);
    observation[1] = sin(state->angle);
    observation[2] = state->spin;
}
"""


def failures(findings):
    return [finding.name for finding in findings if not finding.passed]


def spoil(monkeypatch, right, wrong):
    source = device_module.kernel_source
    monkeypatch.setattr(device_module, "kernel_source", lambda f: source(f).replace(right, wrong))


def test_cartpole_agrees_with_its_twin(any_device):
    assert failures(check_twin(any_device, on_device("CartPole-v1"))) == []


@pytest.mark.parametrize(
    ("right", "wrong", "stage"),
    [
        ("GRAVITY 9.8f", "GRAVITY 9.0f", "observation after"),
        ("12.0f * M_PI_F", "13.0f * M_PI_F", "endings"),
        ("0.1f * uniform(stream) - 0.05f", "0.2f * uniform(stream) - 0.1f", "spread"),
        ("outcome_of(1.0f", "outcome_of(0.9f", "reward"),
    ],
)
def test_the_comparison_names_a_wrong_rule(device, monkeypatch, right, wrong, stage):
    spoil(monkeypatch, right, wrong)
    (failure,) = failures(check_twin(device, on_device("CartPole-v1")))
    assert stage in failure


def test_the_docs_show_cartpoles_own_class():
    source = (ROOT / "walker_tui/device_envs/cartpole.py").read_text()
    assert source[source.index("class CartPole") :] in (ROOT / "docs/envs.md").read_text()


def test_a_users_device_env_is_checked_and_trains():
    Path("mine.py").write_text(OWN_CLASS)
    Path("pendulum.cl").write_text(OWN_KERNEL)
    report = json.loads(run_cli("check", "--env=mine:Pendulum-v1", "--json").stdout)
    assert report["passed"] and "Pendulum-v1" in report["checks"][-1]["section"]
    flags = ["--env=mine:Pendulum-v1", "--set=env_backend=opencl", "--set=gamma=0.95"]
    assert run_cli("train", *flags, "--steps=1.5M", "--run-dir=run").returncode == 0
    summary = read_json("run/summary.json")
    assert summary["best_score"] > -300 and summary["device_score"] > -300

    Path("pendulum.cl").write_text(OWN_KERNEL.replace("angle, spin;", "angle, spin, extra;"))
    done = run_cli("train", *flags)
    assert done.returncode == 1 and "state_differs_from_its_class" in done.stderr


@pytest.mark.parametrize("imports", ["walker_tui, gymnasium", "gymnasium, walker_tui"])
def test_our_ids_are_registered_in_either_order_of_imports(imports):
    script = f"import {imports}; print(gymnasium.spec({LASER_WALKER!r}).max_episode_steps)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1600\n"


def test_the_vector_env_resets_a_step_late_as_gymnasium_expects():
    envs = gymnasium.make_vec("walker_tui/DeviceCartPole-v0", 17, max_episode_steps=12)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    first, _ = envs.reset(seed=1)
    envs.action_space.seed(0)
    ended, lengths = np.zeros(17, bool), []
    for _ in range(60):
        seen, reward, terminated, truncated, info = envs.step(envs.action_space.sample())
        assert seen in envs.observation_space and (reward == ~ended).all()
        assert (np.abs(seen[ended]) <= 0.05).all() and (np.abs(seen[terminated, 2]) > 0.2).all()
        ended = terminated | truncated
        lengths += info["episode"]["l"][ended].tolist() if ended.any() else []
    assert min(lengths) < max(lengths) == 12
    assert (envs.reset(seed=1)[0] == first).all() and (envs.reset()[0] != first).all()


def test_the_vector_walker_can_reset_in_the_same_step():
    settings = {"autoreset_mode": "SameStep", "max_episode_steps": 30, "laser_activate_after": 5}
    envs = gymnasium.make_vec("walker_tui/DeviceWalker-v0", 3, **settings)
    envs.reset(seed=0)
    for _ in range(30):
        seen, _, _, truncated, info = envs.step(np.zeros((3, 4)))
    assert seen.shape == (3, 25) and truncated.all() and info["_final_obs"].all()
    assert seen[:, -1] == pytest.approx(2) and all(final[-1] < 1.8 for final in info["final_obs"])


def test_the_beam_follows_its_rule_and_is_drawn():
    keys = {"laser_activate_after": 3, "laser_range": 1, "laser_speed": 0.1}
    env = gymnasium.make(LASER_WALKER, render_mode="rgb_array", laser_acceleration=0.01, **keys)
    seen, _ = env.reset(seed=0)
    beams, terminated = [], False
    while not terminated:
        seen, reward, terminated, _, info = env.step(np.zeros(4, np.float32))
        beams.append(env.unwrapped.hull.position.x - seen[-1])
        red = np.flatnonzero((env.render() == (255, 0, 0)).all(axis=(0, 2)))
        if len(beams) <= 3:
            assert (seen[-1], len(red)) == (pytest.approx(1), 0)
        else:
            assert red[-1] == pytest.approx(30 * (beams[-1] - env.unwrapped.scroll), abs=2)
    assert np.diff(beams[2:]) == pytest.approx(0.1 + 0.01 * np.arange(len(beams) - 3), abs=1e-5)
    assert (reward, info["laser_hit"], seen[-1] <= 0) == (-100, True, True)


def test_the_device_laser_is_compared_with_the_wrapper(device, monkeypatch):
    kind = on_device(laser=QUICK_LASER)
    stock = record_walks(kind, 1000)
    assert failures(check_laser(device, kind, stock)) == []
    spoil(monkeypatch, "(moves - 1.0f)", "moves")
    assert "distance, mean error" in failures(check_laser(device, kind, stock))


def test_a_laser_that_can_never_activate_is_off():
    assert Config(laser_activate_after=1599).laser
    assert not Config(laser_activate_after=1600).laser
    assert not Config(laser_activate_after=50, max_steps=50).laser


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize("env_backend", ["opencl", "gymnasium"])
def test_a_laser_run_logs_the_beam_and_scores_without_the_bonuses(env_backend):
    laser = {"laser_activate_after": 5, "laser_range": 0.3, "laser_speed": 0.02, "steps": 2048}
    bonuses = {"reward": {"step_coef": 50, "max_progress_bonus": 50}, "env_backend": env_backend}
    summary = walker_tui.train(TINY | laser | bonuses, env=LASER_WALKER, run_dir="run")
    for row in read_rows("run/training_log.csv"):
        speed = 0.02 + Config().laser_acceleration * (int(row["length"]) - 6)
        assert float(row["laser_speed"]) == pytest.approx(speed)
        assert float(row["training_return"]) < 10
    assert -110 < summary["best_score"] < -90
    assert play_episode(walker_tui.load_policy("run"), 0).ending == "caught"
