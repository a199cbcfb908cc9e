"""The fixtures are a promise to users. Never regenerate them."""

import numpy as np
import pytest
from helpers import ROOT, last, read_json, same_tensors

import walker_tui
from walker_tui.runs.checkpoint import read_checkpoint

FIXTURES = ROOT / "tests/fixtures"


def test_format_1_opens():
    observation, action = read_json(FIXTURES / "format-1.json").values()
    policy = walker_tui.load_policy(FIXTURES / "format-1.safetensors")
    assert policy.predict(observation)[0] == pytest.approx(action, abs=1e-5)


def test_format_2_opens_with_nested_observations_and_discrete_actions():
    fixture, known = FIXTURES / "format-2.safetensors", read_json(FIXTURES / "format-2.json")
    observations = tuple(np.array(known["observations"]).T)
    assert walker_tui.load_policy(fixture).predict(observations)[0].tolist() == known["actions"]


@pytest.mark.slow
@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize("version", [1, 2])
def test_each_format_resumes(version):
    fixture = FIXTURES / f"format-{version}.safetensors"
    steps = walker_tui.train(resume=fixture, run_dir="same")["steps"]
    assert same_tensors(last("same").tensors, read_checkpoint(fixture).tensors)
    assert walker_tui.train(resume=fixture, run_dir="longer", steps=2 * steps)["steps"] == 2 * steps
