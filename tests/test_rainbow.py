import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import last, read_rows, same_tensors
from toy_envs import Spot

import walker_tui
from walker_tui.cl import device as device_module
from walker_tui.cli import main
from walker_tui.engine.rainbow.learner import QLearner, StepSettings, projected
from walker_tui.engine.rainbow.replay import (
    Experience,
    ReplayBuffer,
    importance_weights,
    n_step_returns,
)
from walker_tui.engine.torch_learner import from_numpy
from walker_tui.errors import InputError
from walker_tui.model.ppo import LearnerState
from walker_tui.model.qnetwork import Image, QNetwork

pytestmark = pytest.mark.usefixtures("short_stock_tests")

SWITCHES = ("double", "duelling", "noisy", "prioritised", "distributional")
DQN = dict.fromkeys(SWITCHES, False) | {"n_step": 1, "target_interval": 1, "target_tau": 0.05}
BRIEF = {"algorithm": "rainbow", "steps": 1024, "epochs_per_update": 2, "hidden": 32}
BRIEF |= {"env": "CartPole-v1", "rainbow.learning_starts": 256}
PLAIN = QNetwork(1, 2, (1,), "relu", None, 1, (-1, 1), is_duelling=False, is_noisy=False)


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [
        (0, 1, [0.2, 0.3, 0.5]),
        (0.25, 0, [0, 0.75, 0.25]),
        (1, 0, [0, 0, 1]),
        (-7, 0.5, [1, 0, 0]),
        (0.5, 0.5, [0, 0.2 + 0.15, 0.15 + 0.5]),
        (0.5, 1, [0.1, 0.1 + 0.15, 0.15 + 0.5]),
    ],
)
def test_the_projection_has_its_known_values(reward, discount, expected):
    support, chances = torch.tensor([-1.0, 0, 1]), torch.tensor([[0.2, 0.3, 0.5]])
    target = projected(chances, (reward + discount * support)[None], support)
    assert target[0].tolist() == pytest.approx(expected)


def test_n_step_returns_stop_at_both_kinds_of_end():
    reward = np.array([[1.0, 2, 4, 8, 16]] * 2).T
    ended = np.array([[0, 1, 0, 0, 0]] * 2, bool).T
    returns = n_step_returns(reward, ended, ended & [True, False], gamma=0.5, n=3)
    assert returns.reward.T.tolist() == [[2, 2, 12, 16, 16]] * 2
    assert returns.last_step.T.tolist() == [[1, 1, 4, 4, 4]] * 2
    terminated, timed_out = returns.discount.T.tolist()
    assert (terminated, timed_out) == (
        [0, 0, 1 / 8, 1 / 4, 1 / 2],
        [1 / 4, 1 / 2, 1 / 8, 1 / 4, 1 / 2],
    )


def numbered(first, count):
    numbers = np.arange(first, first + count)
    seen = np.float32(numbers[:, None])
    return Experience(seen, 0 * numbers, *np.float32([numbers, 0 * numbers]), seen, seen > [-1, -1])


def test_priorities_and_their_weights_have_their_known_values():
    buffer = ReplayBuffer(5, 1, 2, np.float32)
    buffer.add(numbered(0, 3))
    buffer.set_priorities(np.arange(3), np.array([1, 4, 9]))
    buffer.add(numbered(3, 1))  # at the highest so far
    places, chances = buffer.draw((1, 900), 0.5, np.random.default_rng(0))
    assert np.bincount(places[0]).tolist() == [100, 200, 300, 300]
    assert chances[0, [0, 100, 899]] == pytest.approx([1 / 9, 2 / 9, 3 / 9])
    assert importance_weights(chances, 1)[0, [0, 100, 899]] == pytest.approx([1, 1 / 2, 1 / 3])
    assert importance_weights(chances, 0.5)[0, 899] == pytest.approx(3**-0.5)
    assert np.bincount(buffer.draw((1, 8), 0, np.random.default_rng(0))[0][0]).tolist() == [2] * 4


@pytest.mark.parametrize(("capacity", "kept"), [(3, [5, 6, 7]), (5, range(3, 8)), (9, range(2, 8))])
def test_a_buffer_of_any_size_takes_up_the_newest_samples(capacity, kept):
    full, other = (ReplayBuffer(size, 1, 2, np.float32) for size in (5, capacity))
    full.add(numbered(0, 7))
    other.load(full.state())
    other.add(numbered(7, 1))
    assert sorted(other.state()["reward"]) == list(kept)


def valuing(first, second):
    weights = {name: np.zeros(shape, np.float32) for name, shape in PLAIN.shapes().items()}
    return weights | {"advantage.bias": np.float32([first, second])}


def test_targets_heed_masks_and_double_q():
    batch = numbered(1, 2)._replace(
        discount=np.float32([0.5, 0.5]), next_legal=np.array([[True, True], [True, False]])
    )
    target, learner = from_numpy(valuing(10, 20)), QLearner(PLAIN)
    assert learner.targets(batch, target, None)[0].tolist() == [[1 + 10], [2 + 5]]
    assert learner.targets(batch, target, from_numpy(valuing(1, 0)))[0].tolist() == [[6], [7]]


@pytest.mark.parametrize(("interval", "tau", "moved"), [(2, 1, [10, 0]), (1, 0.5, [5, 2.5])])
def test_the_target_network_moves_hard_or_softly(interval, tau, moved):
    learner, zeros, seen = QLearner(PLAIN), valuing(0, 0), []
    learner.load(LearnerState(zeros, zeros, zeros, 0), valuing(10, 10))
    for _ in moved:
        settings = StepSettings(0.0, 1.0, True, interval, tau)
        learner.step(numbered(1, 1), np.float32([1]), settings, np.random.default_rng(0))
        seen.append(learner.state()[1]["advantage.bias"][0])
    assert seen == moved


@pytest.mark.parametrize(
    "image", [None, Image((9, 12, 3), (2, 0, 1)), Image((2, 40, 37), (0, 1, 2))]
)
def test_numpy_and_torch_agree(image):
    random, size = np.random.default_rng(0), np.prod(image.shape) if image else 5
    for atoms, is_duelling in product((1, 7), (False, True)):
        network = replace(PLAIN, observations=size, hidden=(6, 5), activation="tanh", image=image)
        network = replace(network, atoms=atoms, is_duelling=is_duelling)
        weights, seen = network.initial_weights(random, 0), random.random((3, size), np.float32)
        outputs = QLearner(network).outputs(from_numpy(weights), seen)
        values = outputs.softmax(-1) @ torch.linspace(-1, 1, 7) if atoms > 1 else outputs[..., 0]
        assert network.values(weights, seen) == pytest.approx(values.numpy(), abs=1e-5)


@pytest.mark.parametrize("switches", [{}, DQN], ids=["rainbow", "dqn"])
def test_it_learns_from_pictures_and_exports(switches):
    settings = {"env": "toy_envs:Spot-v0", "steps": 4096, "mini_batch_size": 64, "lr": 3e-3}
    support = {"min_value": 0, "max_value": 5, "atoms": 6}
    settings |= {"epochs_per_update": 4, "reward.scale": 5, "rainbow": switches | support}
    summary = walker_tui.train(BRIEF | settings, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("layers", "passed")
    assert last("run").tensors["replay.observation"].dtype == np.uint8

    env = Spot()
    pictures, answers = zip(*((env.reset(seed=n)[0], env.answer) for n in range(100)), strict=True)
    actions, _ = walker_tui.load_policy("run").predict(np.array(pictures))
    assert (actions == answers).mean() > 0.9
    assert main(["export", "run", "-o", "run.onnx"]) == 0
    (exported,) = onnxruntime.InferenceSession("run.onnx").run(None, {"obs": np.float32(pictures)})
    assert exported.tolist() == actions.tolist()


def test_masks_hold_in_acting_and_at_a_time_out():
    settings = {"env": "toy_envs:Masked-v0", "mini_batch_size": 16, "epochs_per_update": 1}
    walker_tui.train(BRIEF | settings, steps=512, rainbow=DQN, backend="torch", run_dir="run")
    assert set(last("run").tensors["replay.next_legal"].sum(axis=1)) == {8}


def test_a_time_out_is_no_end_of_the_value():
    settings = {"env": "toy_envs:Steady-v0", "gamma": 0.8, "steps": 4096, "lr": 1e-2}
    settings |= {"mini_batch_size": 32, "rainbow.target_interval": 5, "reward.scale": 1}
    walker_tui.train(BRIEF | settings, backend="torch", run_dir="run")
    assert float(read_rows("run/progress.csv")[-1]["mean_value"]) == pytest.approx(5, abs=0.3)


def test_a_resumed_run_has_its_buffer_and_ends_with_the_same_bits():
    settings = BRIEF | {"env_backend": "opencl", "anneal_lr": False, "rainbow.buffer_size": 700}
    settings |= {"rainbow.first_correction": 1, "backend": "torch"}
    walker_tui.train(**settings, run_dir="whole")
    walker_tui.train(**settings | {"steps": 768}, run_dir="part")
    shutil.copytree("part", "other")
    walker_tui.train(resume="part", steps=1024)
    assert same_tensors(last("whole").tensors, last("part").tensors)
    assert len(last("part").tensors["replay.priority"]) == 700
    with pytest.raises(InputError, match="atoms cannot change"):
        walker_tui.train(resume="other", rainbow={"atoms": 5})


def test_wrong_layers_are_caught_and_torch_goes_on(monkeypatch):
    source = device_module.kernel_source
    monkeypatch.setattr(
        device_module,
        "kernel_source",
        lambda f: source(f).replace("output <= 0.0f", "output <= 0.1f"),
    )
    summary = walker_tui.train(BRIEF, run_dir="run")
    assert (summary["backend"], summary["validation"], summary["steps"]) == (
        "torch",
        "failed",
        1024,
    )


def test_continuous_actions_are_refused_by_name(capsys):
    assert main(["train", "--set=algorithm=rainbow"]) == 2
    assert "BipedalWalker-v3 has Box" in capsys.readouterr().err
