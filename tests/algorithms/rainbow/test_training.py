"""Real training. A comment gives each measure's range over seeds 1 to 10."""

import shutil
import subprocess
import sys
from contextlib import closing

import numpy as np
import onnxruntime
import pytest
from helpers import last, opened, read_json, read_rows, same_tensors, training_returns
from toy_envs import Spot

import walker_tui
from walker_tui.cli import main
from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.backends import BackendChain
from walker_tui.errors import InputError, Stopped
from walker_tui.host.making import describe

pytestmark = pytest.mark.usefixtures("short_stock_tests")


SWITCHES = ("double", "duelling", "noisy", "prioritised", "distributional")


DQN = dict.fromkeys(SWITCHES, False) | {"n_step": 1, "target_interval": 1, "target_tau": 0.05}


BRIEF = {"algorithm": "rainbow", "steps": 1024, "epochs_per_update": 2, "hidden": 32}
BRIEF |= {"env": "CartPole-v1", "rainbow.learning_starts": 256}


@pytest.mark.slow
def test_it_learns_on_the_device_without_importing_torch():
    script = (
        "import sys, walker_tui;"
        "walker_tui.train(algorithm='rainbow', env='CartPole-v1', steps='30k', run_dir='run');"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    summary = read_json("run/summary.json")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    returns = training_returns("run")
    assert np.mean(returns[:10]) < 50 < np.mean(returns[-10:])  # 17 to 21, and 123 to 483


@pytest.mark.parametrize("switches", [{}, DQN], ids=["rainbow", "dqn"])
@pytest.mark.slow
def test_it_learns_from_pictures_and_exports(switches):
    settings = {"env": "toy_envs:Spot-v0", "steps": 4096, "mini_batch_size": 64, "lr": 3e-3}
    support = {"min_value": 0, "max_value": 5, "atoms": 6}
    settings |= {"epochs_per_update": 4, "reward.scale": 5, "rainbow": switches | support}
    summary = walker_tui.train(BRIEF | settings, run_dir="run")
    assert (summary["backend"], summary["validation"]) == ("opencl", "passed")
    assert {"weights.convolution.0.weight", "replay.frames.chunks.0"} <= last("run").tensors.keys()

    env = Spot()
    pictures, answers = zip(*((env.reset(seed=n)[0], env.answer) for n in range(100)), strict=True)
    actions, _ = walker_tui.load_policy("run").predict(np.array(pictures))
    assert (actions == answers).mean() > 0.7  # untrained 0.18 to 0.33, trained 0.93 to 1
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
    walker_tui.train(BRIEF | settings, run_dir="run")
    # 4.97 to 5.00. The first update has 2.5 to 2.9.
    assert float(read_rows("run/progress.csv")[-1]["mean_value"]) == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("backend", ["opencl", "torch"])
@pytest.mark.slow
def test_a_resumed_run_has_its_buffer_and_ends_with_the_same_bits(backend):
    settings = BRIEF | {"env_backend": "opencl", "anneal_lr": False, "rainbow.buffer_size": 700}
    settings |= {"rainbow.first_correction": 1, "backend": backend}
    assert walker_tui.train(**settings, run_dir="whole")["backend"] == backend
    walker_tui.train(**settings | {"steps": 768}, run_dir="part")
    shutil.copytree("part", "other")
    walker_tui.train(resume="part", steps=1024)
    assert same_tensors(last("whole").tensors, last("part").tensors)
    assert len(last("part").tensors["replay.priority"]) == 700
    with pytest.raises(InputError, match="atoms cannot change"):
        walker_tui.train(resume="other", rainbow={"atoms": 5})


def test_a_stop_in_a_rollout_keeps_the_weights_with_their_optimiser():
    request = Request(from_values(BRIEF, "test"))
    is_stopping = False

    def while_playing():
        if is_stopping:
            raise Stopped

    chain = BackendChain(
        request, describe(request.recipe()), lambda _: opened(), while_playing=while_playing
    )
    with closing(chain):
        trainer = chain.first()
        trainer.iterate(0, 0.0)
        before, is_stopping = trainer.weights, True
        with pytest.raises(Stopped):
            trainer.iterate(1, 0.0)
        assert same_tensors(trainer.weights, trainer.model.weights())
        assert not same_tensors(trainer.weights, before)
