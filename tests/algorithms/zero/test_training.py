"""AlphaZero's and MuZero's kernels against torch and NumPy, and whole runs."""

import onnx
import pytest
from helpers import failures, last, opened, same_tensors
from perfect_play import losing_probabilities

import walker_tui
from walker_tui.cli import main
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.plugins import all_algorithms

pytestmark = pytest.mark.slow

BRIEF = {"num_envs": 16, "update_interval": 128, "steps": 512, "hidden": [16] * 3}
BRIEF |= {"mini_batch_size": 64, "anneal_lr": False, "zero.buffer_size": 300}
BRIEF |= {"zero.random_opening": 12}


def findings(device, algorithm, env):
    found = list(all_algorithms()[algorithm].check_kernels(device, describe(EnvRecipe(env))))
    assert found
    return found


@pytest.mark.parametrize(
    ("algorithm", "env", "lanes"),
    [
        ("alphazero", "open_spiel/checkers", None),
        ("alphazero", "tictactoe_v3", 1),
        ("muzero", "CartPole-v1", 1),
    ],
)
def test_the_kernels_agree_with_torch_and_numpy(algorithm, env, lanes):
    assert failures(findings(opened(lanes=lanes), algorithm, env)) == []


@pytest.mark.parametrize(
    ("right", "wrong", "quantity"),
    [
        ("policy[i] / total - ", "policy[i] / total + ", "the search"),
        ("at_state[i] += ", "at_state[i] -= ", "gradient"),
    ],
)
def test_a_fault_in_a_kernel_is_caught(plant_fault, right, wrong, quantity):
    plant_fault(right, wrong)
    (failure,) = failures(findings(opened(), "muzero", "CartPole-v1"))
    assert quantity in failure


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize(
    ("algorithm", "env"), [("alphazero", "connect_four_v3"), ("muzero", "CartPole-v1")]
)
def test_a_run_resumes_exactly_and_exports_its_bare_network(algorithm, env, capsys):
    settings = BRIEF | {"algorithm": algorithm, "env": env}
    summary = walker_tui.train(settings, run_dir="whole")
    assert (summary["validation"], summary["env_backend"]) == ("passed", "opencl")
    walker_tui.train(settings, steps=256, run_dir="part")
    walker_tui.train(resume="part", steps=512)
    assert same_tensors(last("whole").tensors, last("part").tensors)
    assert main(["export", "part", "-o", "part.onnx"]) == 0  # it tests the graph
    assert "bare network" in capsys.readouterr().out
    assert "bare network" in onnx.load("part.onnx").doc_string


@pytest.mark.usefixtures("short_stock_tests")
def test_alphazeros_network_learns_tictactoe():
    settings = {"env": "tictactoe_v3", "algorithm": "alphazero", "zero.test_simulations": 0}
    walker_tui.train(settings, steps="100k", run_dir="run")
    losing = losing_probabilities(walker_tui.load_policy("run"))["random"]
    assert max(losing) < 0.05  # untrained 0.49 to 0.70
