"""The opencl-ocl trainer's configs and checkpoints."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import control_for, last, read_json, same_tensors

import walker_tui
from walker_tui.cli import main

pytestmark = pytest.mark.usefixtures("short_stock_tests")
THEIR_CONFIG = """
env: BipedalWalker-v3
max_episodes: 3
max_steps: 1600
num_envs: 4
update_interval: 512
mini_batch_size: 128
epochs_per_update: 2
lr: 2.0e-4
gamma: 0.99
lam: 0.95
clip: 0.2
entropy_coef: 0.02
vf_coef: 0.5
hidden: 32
compute_chain: opencl,aten
opencl_min_elements: 8192
opencl: {max_param_cache_mb: 256, max_buf_cache_mb: 128, drop_scratch_each_update: true}
laser_range: 2.0
laser_speed: 0.025
laser_activate_after: 999999
reward:
  step_coef: 0.01
  distance_coef: 0.01
  max_progress_bonus: 0.5
  fall_progress_scale: 0.25
  laser_survive_per_cs: 0.1
fps: 30
record_video_container: webm
dashboard: {enabled: true, host: 127.0.0.1, port: 0, board_fps: 5, stats_path: runs/live_stats.json}
"""


def network(**layers):
    return torch.nn.ModuleDict({name: torch.nn.Linear(*sides) for name, sides in layers.items()})


def save_theirs(**changes):
    """Returns their policy's mean action as a function."""
    torch.manual_seed(0)
    policy = network(fc1=(24, 32), fc2=(32, 32), fc_mean=(32, 4))
    policy.fc_mean.weight.data *= 10  # so that tanh matters
    value = network(fc1=(24, 32), fc2=(32, 32), fc3=(32, 1))
    adam = {"state": {}, "param_groups": [{"lr": 2e-4, "betas": (0.9, 0.999), "params": [0]}]}
    saved = {
        "policy": policy.state_dict() | {"fc_logstd": torch.full([4], -0.8)},
        "value": value.state_dict(),
        "optimizer": adam,
        "episode": 12,
        "best_reward": np.float64(-3.5),
    }
    torch.save(saved | changes, "best_walker.pt")
    return lambda x: policy.fc_mean(policy.fc2(policy.fc1(x).relu()).relu()).tanh().detach().numpy()


@pytest.mark.slow
def test_their_config_runs_unchanged(capsys):
    Path("config.yaml").write_text(THEIR_CONFIG)
    assert main(["train", "--run-dir=run"]) == 0
    assert last("run").tensors["normaliser.mean"].shape == (24,)
    assert read_json("runs/live_stats.json")["steps"] == read_json("run/summary.json")["steps"]
    assert capsys.readouterr().err == ""


def test_the_stats_never_overwrite_another_file(capsys):
    Path("package.json").write_text('{"name": "mine"}')
    assert main(["train", "--set=dashboard.stats_path=package.json"]) == 2
    assert read_json("package.json") == {"name": "mine"} and "stats_path" in capsys.readouterr().err


def test_their_checkpoint_acts_scores_and_exports(capsys):
    theirs, observations = save_theirs(), torch.randn(50, 24) * torch.logspace(-1, 1.5, 50)[:, None]
    ours, _ = walker_tui.load_policy("best_walker.pt").predict(observations.numpy())
    assert ours == pytest.approx(theirs(observations), abs=1e-5)
    assert main(["eval", "best_walker.pt", "--episodes=1", "--json"]) == 0
    score = json.loads(capsys.readouterr().out)["mean"]
    assert main(["replay", "best_walker.pt", "--episodes=1", "--no-ui"]) == 0
    assert f"score {score:.1f}" in capsys.readouterr().out
    assert main(["export", "best_walker.pt", "-o", "theirs.onnx"]) == 0
    session = onnxruntime.InferenceSession("theirs.onnx")
    assert session.run(None, {"obs": observations.numpy()})[0] == pytest.approx(ours, abs=1e-4)


@pytest.mark.slow
def test_their_checkpoint_seeds_a_new_run_that_starts_where_it_stood():
    theirs, observations = save_theirs(), torch.randn(50, 24)
    before = Path("best_walker.pt").read_bytes()
    summary = walker_tui.train(resume="best_walker.pt", steps=16_384, lr=1e-6)
    assert (summary["validation"], summary["warnings"]) == ("passed", [])
    ours, _ = walker_tui.load_policy(summary["run_dir"]).predict(observations.numpy())
    assert 1e-6 < np.abs(ours - theirs(observations)).max() < 0.01
    assert Path("best_walker.pt").read_bytes() == before


def test_their_checkpoint_can_be_fine_tuned():
    save_theirs()
    plan = control_for({"start_from": "best_walker.pt"}).plan
    assert plan.start and plan.request.config().squash_actions


def test_a_checkpoint_from_numpy_1_opens():
    save_theirs()
    with zipfile.ZipFile("best_walker.pt") as new, zipfile.ZipFile("old.pt", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray" in Path("old.pt").read_bytes()
    assert same_tensors(*(walker_tui.load_policy(f).weights for f in ("old.pt", "best_walker.pt")))


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"episode": MakesAFolder()}, "mkdir"),
        ({"value": {}}, "fc1.weight"),
        (
            {"value": network(fc1=(9, 2), fc2=(2, 2), fc3=(2, 1)).state_dict()},
            "weights.critic.0.weight is float32 (2, 9)",
        ),
    ],
)
def test_another_torch_file_is_refused_and_never_run(changes, cause, capsys):
    save_theirs(**changes)
    assert main(["eval", "best_walker.pt"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not Path("ran").exists()
