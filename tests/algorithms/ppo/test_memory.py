"""PPO with a recurrent layer. test_kernel_shapes.py compares its kernels with torch."""

import numpy as np
import onnxruntime
import pytest
from helpers import last, same_tensors
from toy_envs import Cue

import walker_tui
from walker_tui.cli import main
from walker_tui.errors import InputError

CUE = {"env": "toy_envs:Cue-v0", "memory": 32}


@pytest.fixture(scope="module")
def run(shared_run):
    return shared_run("cue", CUE | {"steps": "700k"})


def shown_to(step, seeds):
    """The answers to some episodes, and what `step` says at their ends."""
    envs, state = [Cue() for _ in seeds], None
    seen = np.array([env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=True)])
    for _ in range(13):
        actions, state = step(seen, state)
        seen = np.array([env.step(0)[0] for env in envs])
    return [env.answer for env in envs], actions.tolist()


@pytest.mark.slow
def test_it_remembers_a_cue_for_twelve_steps_and_only_with_its_state(run):
    policy = walker_tui.load_policy(run)
    answers, actions = shown_to(policy.predict, range(20))
    assert actions == answers and len(set(answers)) == 2
    assert last(run).progress["stock_scores"][-1]["mean"] == 1

    starts = np.arange(20) < 10
    _, actions = shown_to(lambda seen, state: policy.predict(seen, state, starts), range(20))
    assert len(set(actions[:10])) == 1 and actions[10:] == answers[10:]
    with pytest.raises(InputError, match=r"state should have the shape \(32,\)"):
        policy.predict(np.zeros(3), np.zeros(5))


@pytest.mark.slow
def test_its_onnx_file_takes_and_gives_the_state(run):
    assert main(["export", str(run), "-o", "cue.onnx"]) == 0
    session = onnxruntime.InferenceSession("cue.onnx")

    def step(seen, state):
        state = np.zeros((len(seen), 32), np.float32) if state is None else state
        return session.run(["action", "next_state"], {"obs": seen, "state": state})

    answers, actions = shown_to(step, range(20))
    assert actions == answers


@pytest.mark.slow
@pytest.mark.usefixtures("short_stock_tests")
def test_a_resumed_run_on_the_device_remembers_its_episodes():
    settings = CUE | {"num_envs": 16, "update_interval": 112, "anneal_lr": False, "entropy_coef": 0}
    walker_tui.train(settings | {"steps": 336}, run_dir="whole")
    walker_tui.train(settings | {"steps": 112}, run_dir="parts")
    assert main(["train", "--resume", "parts", "--env", CUE["env"], "--steps=336", "--no-ui"]) == 0
    assert last("whole").tensors["envs_memory"].any()
    assert same_tensors(last("whole").tensors, last("parts").tensors)


@pytest.mark.parametrize("env", ["tictactoe_v3", "walker_tui/Tag-v0"])
def test_it_is_refused_where_there_are_other_agents(env):
    with pytest.raises(InputError, match="memory is for envs with one agent"):
        walker_tui.train(
            {"env": env, "memory": 4, "compute_chain": "torch", "env_backend": "gymnasium"},
            run_dir="run",
        )
