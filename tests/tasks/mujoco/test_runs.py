"""Training, drawing and the messages of the MuJoCo envs."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, untrained_policy

import walker_tui
from walker_tui.engine.evaluation.player import Player
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.plugins import task_for
from walker_tui.viewers.live_scene import Sketch

pytestmark = pytest.mark.usefixtures("short_stock_tests")

BRIEF = {"env": "Walker2d-v5", "num_envs": 2, "update_interval": 32, "steps": 32, "max_steps": 9}


def creature_with(old, new):
    Path("body.xml").write_text((ROOT / "examples/creature.xml").read_text().replace(old, new))
    return {"xml_file": "body.xml"}


@pytest.mark.slow
def test_what_is_learned_on_the_device_holds_in_mujoco():
    summary = walker_tui.train(env="InvertedDoublePendulum-v5", run_dir="run")
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    assert summary["best_score"] > 4000  # an untrained policy has under 100
    assert not Path("MUJOCO_LOG.TXT").exists()


def test_a_model_with_more_trains_on_the_host_and_says_why():
    settings = BRIEF | {"env_kwargs": creature_with('damping="2"', 'frictionloss="1"')}
    with pytest.raises(InputError, match="its model uses frictionloss"):
        walker_tui.train(settings, env_backend="opencl")
    summary = walker_tui.train(settings, vector="sync", backend="torch", run_dir="run")
    assert summary["env_backend"] == "gymnasium"
    assert "on the host, because its model uses frictionloss" in Path("run/train.log").read_text()


@pytest.mark.exhaustive
def test_a_users_model_is_compared_with_mujoco_before_it_is_trusted(monkeypatch):
    monkeypatch.setattr("walker_tui.tasks.mujoco.support.UNUSED", {})
    kwargs = creature_with('damping="2"', 'frictionloss="5"')
    summary = walker_tui.train(BRIEF, env_kwargs=kwargs, vector="sync", run_dir="run")
    assert summary["env_backend"] == "gymnasium"
    assert "differs from Walker2d-v5" in summary["warnings"][0]


@pytest.mark.parametrize("env", ["Hopper-v5", "HalfCheetah-v5", "InvertedDoublePendulum-v5"])
def test_a_body_is_drawn_whole_and_moves(env):
    player, sketch = Player(EnvRecipe(env), 0, drawn=True), Sketch()
    task_for(env).view()(player).paint(sketch)
    limbs = [shape["points"] for shape in sketch.shapes if shape["kind"] == "filled"]
    assert len(limbs) == player.env.unwrapped.model.ngeom - 1
    assert (np.array(limbs) >= 0).all() and (np.array(limbs) <= (sketch.width, sketch.height)).all()

    first, policy = player.frame(), untrained_policy(env)
    for _ in range(5):
        player.step(policy)
    assert first.shape == (400, 640, 3) and (player.frame() != first).any()


@pytest.mark.slow
def test_without_opengl_another_env_names_the_remedy_each_time(monkeypatch):
    script = """
from walker_tui.engine.evaluation.player import *
for _ in range(2):
    try:
        Player(EnvRecipe("Reacher-v5"), 0, drawn=True).frame()
    except InputError as error:
        print(error)
"""
    monkeypatch.setenv("MUJOCO_GL", "glfw")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert len(re.findall("needs OpenGL.*MUJOCO_GL=osmesa", printed)) == 2
