"""Faults are planted in Rainbow's kernels, and the comparison with torch must catch them."""

import pytest
from helpers import opened

import walker_tui
from walker_tui.algorithms.rainbow import Rainbow
from walker_tui.algorithms.rainbow.checks import SETTINGS
from walker_tui.checks.learner import LearnerCase, check_learner, noise_facts
from walker_tui.envs.actions import Choices

pytestmark = pytest.mark.usefixtures("short_stock_tests")


BRIEF = {"algorithm": "rainbow", "env": "CartPole-v1", "steps": 1024, "epochs_per_update": 2}
BRIEF |= {"rainbow.learning_starts": 256}


def finding_for(**parts):
    settings = {"hidden": [16]} | {f"rainbow.{part}": is_on for part, is_on in parts.items()}
    case = LearnerCase(noise_facts(7, Choices(3)), 5, 13, "opencl", settings, SETTINGS)
    return check_learner(opened(), Rainbow(), case)


@pytest.mark.slow
@pytest.mark.parametrize("distributional", [True, False])
def test_without_a_fault_the_comparison_passes(distributional):
    finding = finding_for(distributional=distributional)
    assert finding.passed, finding


FAULTS = {
    "masks": ("samples->next_legal[a] != 0", "samples->next_legal[a] >= 0"),
    "double Q": ("IS_DOUBLE ? SELECTION : TARGET", "TARGET"),
    "duelling": ("gradient, 0.0f) - through_mean", "gradient, 0.0f)"),
    "projection": ("probability - upper, upper", "upper, probability - upper"),
    "importance": ("importance * (exp(log_prob)", "ceil(importance) * (exp(log_prob)"),
    "priorities": ("block)] = error;", "block)] = weight * samples->importance * error;"),
    "noise": ("sum *= noise[v]", "sum *= 0.9f * noise[v]"),
    "target network": ("(1.0f - tau) * target[v] + tau *", "tau * target[v] + (1.0f - tau) *"),
}


@pytest.mark.slow
@pytest.mark.parametrize("part", FAULTS)
def test_a_fault_in_any_part_is_caught(plant_fault, part):
    plant_fault(*FAULTS[part])
    assert not finding_for().passed


@pytest.mark.slow
def test_a_fault_in_hubers_loss_is_caught(plant_fault):
    plant_fault("bounded(difference, -1.0f, 1.0f)", "bounded(difference, -0.1f, 0.1f)")
    finding = finding_for(distributional=False)
    assert not finding.passed and "worst: gradient of" in finding.name


@pytest.mark.parametrize(
    ("chain", "fault"),
    [
        ("opencl,torch", FAULTS["duelling"]),
        pytest.param("layers,torch", ("output <= 0.0f", "output <= 0.1f"), marks=pytest.mark.slow),
    ],
    ids=["opencl", "layers"],
)
def test_a_run_goes_on_in_torch_after_a_fault(plant_fault, chain, fault):
    plant_fault(*fault)
    summary = walker_tui.train(BRIEF, compute_chain=chain, device="0", run_dir="run")
    assert (summary["backend"], summary["validation"], summary["steps"]) == (
        "torch",
        "failed",
        1024,
    )
    (warning,) = summary["warnings"]
    assert "gradient of" in warning and "from step 0" in warning
