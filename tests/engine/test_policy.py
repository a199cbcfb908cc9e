"""A saved policy, opened and used."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, last

import walker_tui
from walker_tui.engine.saved_policy import read_policy
from walker_tui.errors import InputError


def test_predict_follows_stable_baselines3(tiny_run):
    policy = walker_tui.load_policy(tiny_run)
    batch = np.random.default_rng(0).normal(size=(5, 24))
    actions, state = policy.predict(batch, state=None, episode_start=np.zeros(5))
    assert (actions.shape, actions.dtype, state) == ((5, 4), np.float32, None)
    assert policy.predict(batch[2].tolist())[0] == pytest.approx(actions[2], abs=1e-6)
    sampled, _ = policy.predict(np.tile(batch[0], (200, 1)), deterministic=False)
    assert sampled.std() > 0.3 and np.abs(sampled).max() == 1
    with pytest.raises(InputError, match="24 observations"):
        policy.predict(np.zeros(5))


def test_a_policy_needs_neither_torch_nor_opencl(tiny_run):
    script = (
        "import sys, walker_tui; walker_tui.load_policy(sys.argv[1]).predict([0] * 24);"
        "print(sorted({'torch', 'pyopencl', 'numpy'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tiny_run], text=True)
    assert printed.strip() == "['numpy']"


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda good: b"", "cut short"),
        (lambda good: good[:-100], "cut short"),
        (lambda good: good[:-1] + bytes([good[-1] ^ 1]), "checksum"),
        (lambda good: good.replace(b'"format_version":"2"', b'"format_version":"9"'), "newer"),
        (lambda good: safetensors.numpy.save({"x": np.zeros(1)}), "not a walker-tui checkpoint"),
    ],
)
def test_a_bad_checkpoint_is_refused_with_its_cause(tiny_run, corrupt, cause):
    Path("bad.safetensors").write_bytes(corrupt((tiny_run / "best.safetensors").read_bytes()))
    with pytest.raises(InputError, match=cause):
        walker_tui.load_policy("bad.safetensors")


def test_the_observation_has_two_names(tiny_run):
    policy, seen = walker_tui.load_policy(tiny_run), np.ones(24)
    expected = policy.predict(seen)[0].tolist()
    assert policy.predict(observation=seen)[0].tolist() == expected
    assert policy.predict(obs=seen)[0].tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("run", ["format-1.safetensors", "released/runs/rainbow"])
def test_stable_baselines3_evaluates_a_policy(run):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    policy = walker_tui.load_policy(ROOT / "tests/fixtures" / run)
    scores, _ = evaluate_policy(
        policy, make_vec_env(policy.env, seed=5), 1, return_episode_rewards=True
    )
    env = gymnasium.make(policy.env)
    (seen, _), score, ended = env.reset(seed=5), 0.0, False
    while not ended:
        seen, reward, *endings, _ = env.step(policy.predict(observation=seen)[0])
        score, ended = score + float(reward), any(endings)
    assert scores == pytest.approx([score], abs=0.1)


def test_naming_an_envs_module_keeps_its_arguments():
    checkpoint = last(ROOT / "tests/fixtures/released/runs/rainbow")
    config = checkpoint.config | {"env_kwargs": {"size": 3}}
    Path("mine").write_bytes(replace(checkpoint, config=config).to_bytes())
    assert read_policy("mine", f"my_envs:{config['env']}").recipe.kwargs == {"size": 3}
    assert read_policy("mine", "my_envs:Other-v0").recipe.kwargs == {}
