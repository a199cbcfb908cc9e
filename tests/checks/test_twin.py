"""The comparison of any device env with its Gymnasium twin, a user's own included."""

import json
from pathlib import Path

import pytest
from helpers import failures, on_device, opened, read_json, run_cli

from walker_tui.engine.validation.twin import check_twin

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


@pytest.mark.parametrize(
    ("right", "wrong", "stage"),
    [
        ("GRAVITY 9.8f", "GRAVITY 9.0f", "observation after"),
        ("12.0f * M_PI_F", "13.0f * M_PI_F", "endings"),
        ("0.1f * uniform(stream) - 0.05f", "0.2f * uniform(stream) - 0.1f", "spread"),
        ("outcome_of(1.0f", "outcome_of(0.9f", "reward"),
    ],
)
def test_the_comparison_names_a_wrong_rule(plant_fault, right, wrong, stage):
    plant_fault(right, wrong)
    (failure,) = failures(check_twin(opened(), on_device("CartPole-v1")))
    assert stage in failure


@pytest.mark.exhaustive
def test_a_users_device_env_is_checked_and_trains():
    Path("mine.py").write_text(OWN_CLASS)
    Path("pendulum.cl").write_text(OWN_KERNEL)
    report = json.loads(run_cli("check", "--env=mine:Pendulum-v1", "--json").stdout)
    assert report["passed"] and "Pendulum-v1" in report["checks"][-1]["section"]
    flags = ["--env=mine:Pendulum-v1", "--set=env_backend=opencl", "--set=gamma=0.95"]
    assert run_cli("train", *flags, "--steps=1.5M", "--run-dir=run").returncode == 0
    summary = read_json("run/summary.json")
    # Over ten seeds, the untrained policy scores -1,276 to -1,110, and the trained -167 to -137.
    assert summary["best_score"] > -600 and summary["device_score"] > -600

    Path("pendulum.cl").write_text(OWN_KERNEL.replace("angle, spin;", "angle, spin, extra;"))
    done = run_cli("train", *flags)
    assert done.returncode == 1 and "state_differs_from_its_class" in done.stderr


@pytest.mark.slow
def test_a_users_kernel_with_the_wrong_gravity_is_not_trusted():
    Path("mine.py").write_text(OWN_CLASS)
    Path("pendulum.cl").write_text(OWN_KERNEL.replace("15.0f", "12.0f"))
    flags = ["train", "--env=mine:Pendulum-v1", "--steps=1", "--set=update_interval=256"]
    done = run_cli(*flags, "--set=env_backend=opencl")
    assert done.returncode == 1 and "kernel of Pendulum differs from Pendulum-v1" in done.stderr
    assert not Path("runs").exists()

    for run, physics in (("exact", "gymnasium"), ("approximate", "opencl")):
        run_cli(*flags, "--run-dir", run)
        summary = read_json(f"{run}/summary.json")
        assert summary["env_backend"] == physics and "differs" in summary["warnings"][0]
        Path("mine.py").write_text(f"{OWN_CLASS}\n    is_approximate = True\n")
