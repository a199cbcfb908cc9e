"""SAC's kernels against torch, and real training."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from helpers import last, opened, read_rows, same_tensors

import walker_tui
from walker_tui.algorithms.sac import SAC
from walker_tui.algorithms.sac.checks import THREE_ACTIONS, cases_for
from walker_tui.checks.learner import check_learner, noise_facts
from walker_tui.cl.shape import BATCH
from walker_tui.cli import main
from walker_tui.config.request import Request, from_values
from walker_tui.errors import InputError

pytestmark = pytest.mark.usefixtures("short_stock_tests")

PLAIN, DEEP, PICTURES = cases_for(noise_facts(3, THREE_ACTIONS))
PENDULUM = {"env": "Pendulum-v1", "algorithm": "sac"}


@pytest.mark.first_runtime_in_ci
def test_the_kernels_match_torch(device):
    finding = check_learner(device, SAC(), DEEP)
    assert finding.passed, finding


@pytest.mark.slow
def test_they_match_in_a_gpus_shape():
    """On the first runtime alone, because PoCL takes minutes to compile its barriers."""
    finding = check_learner(opened(0, 1), SAC(), DEEP)
    assert finding.passed, finding


@pytest.mark.slow
def test_they_match_in_the_long_batches_of_large_networks(plant_fault):
    device = opened(0, 16)
    settings = {"hidden": (256, 256), "activation": "relu"}
    settings["mini_batch_size"] = 2 * BATCH * device.shape.groups
    # It does not compile unless the long batch is chosen.
    plant_fault("#define CRITICS 2", f"#if BATCH == {2 * BATCH}\n#define CRITICS 2\n#endif")
    finding = check_learner(device, SAC(), replace(PLAIN, settings=settings))
    assert finding.passed, finding


@pytest.mark.slow
def test_they_match_on_pictures():
    finding = check_learner(opened(), SAC(), PICTURES)
    assert finding.passed, finding


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "fault",
    [
        ("*first <= *second", "*first >= *second"),
        ("is_next ? target_parameters : parameters", "parameters"),
        ("2.0f * weighted_temperature", "weighted_temperature"),
        ("- target_entropy *", "+ target_entropy *"),
    ],
    ids=["minimum", "target critics", "squashing", "temperature"],
)
def test_a_fault_is_caught(plant_fault, fault):
    plant_fault(*fault)
    assert not check_learner(opened(), SAC(), PLAIN).passed


@pytest.mark.slow
def test_it_learns_at_its_target_entropy_and_exports():
    summary = walker_tui.train(PENDULUM, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    assert summary["best_score"] > -500  # an untrained policy has about -1,300
    entropy = float(read_rows("run/progress.csv")[-1]["action_entropy"])
    assert entropy == pytest.approx(-1, abs=0.3)

    seen = np.random.default_rng(0).normal(size=(20, 3)).astype(np.float32)
    actions, _ = walker_tui.load_policy("run").predict(seen)
    assert main(["export", "run", "-o", "run.onnx"]) == 0
    (exported,) = onnxruntime.InferenceSession("run.onnx").run(None, {"obs": seen})
    assert exported == pytest.approx(actions, abs=1e-4) and 1 < abs(actions).max() <= 2


@pytest.mark.exhaustive
def test_a_resumed_run_ends_with_the_same_bits():
    settings = PENDULUM | {"env_backend": "opencl", "anneal_lr": False, "sac.buffer_size": 700}
    walker_tui.train(settings, steps=1024, run_dir="whole")
    walker_tui.train(settings, steps=768, run_dir="part")
    walker_tui.train(resume="part", steps=1024)
    assert same_tensors(last("whole").tensors, last("part").tensors)


def test_the_settings_of_stable_baselines_are_read():
    theirs = {"policy": "MlpPolicy", "ent_coef": "auto_0.1", "target_entropy": "auto", "tau": 0.1}
    theirs["policy_kwargs"] = {"net_arch": {"pi": [9], "qf": [9]}}
    config = Request(from_values(PENDULUM | theirs, "test")).config()
    assert (config.sac.initial_temperature, config.sac.target_tau) == (0.1, 0.1)
    assert (config.hidden, config.minibatches_per_update) == ((9,), config.update_interval)


def test_our_tuning_stays_out_of_the_defaults_of_stable_baselines():
    config = Request(from_values(PENDULUM | {"policy": "MlpPolicy"}, "test")).config()
    sac = config.sac
    assert (config.gamma, sac.n_step, sac.target_tau, sac.initial_temperature) == (
        0.99,
        1,
        0.005,
        1,
    )


def test_inputs_are_shrunk_but_never_enlarged():
    walker_tui.train(PENDULUM, steps=256, backend="torch", run_dir="run")
    cosine, sine, spin = last("run").tensors["normaliser.variance"]
    assert cosine == sine == 1 < spin


def test_discrete_actions_are_refused():
    with pytest.raises(InputError, match="needs continuous actions"):
        walker_tui.train(env="CartPole-v1", algorithm="sac")
