"""Envs that are named by a class, a file or a family's id."""

import json
from pathlib import Path

import pytest
from helpers import BRIEF, as_flags, read_json, run_cli

from walker_tui.cli import main
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.making import describe, name_in_file

FLAGS = as_flags({"compute_chain" if k == "backend" else k: v for k, v in BRIEF.items()})
ENV = """
import gymnasium

class CartPole(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def __init__(self, prize=1): self.prize = prize
    def reset(self, seed=None, options=None): return 0, {}
    def step(self, action): return 0, self.prize, True, False, {}
"""


def write(name, text=ENV):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def test_a_file_trains_and_is_named_again_to_be_played(capsys):
    file = write("my envs/random.py")
    assert main(["train", "--env", file, "--set=env_kwargs.prize=7", "--run-dir=run", *FLAGS]) == 0
    summary = read_json("run/summary.json")
    assert (summary["env"], summary["best_score"]) == (f"{file}:CartPole", 7)
    assert main(["eval", "run"]) == 2
    assert "would import code" in capsys.readouterr().err
    assert main(["eval", "run", "--env", file, "--episodes=1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mean"] == 7


def test_a_class_wins_over_a_stock_id_and_the_users_id_over_the_class():
    write("only_a_class.py")
    assert describe(EnvRecipe("only_a_class:CartPole", may_import=True)).observations.size == 2
    registering = "gymnasium.register('Pole-v0', Pole, max_episode_steps=3)"
    write("with_an_id.py", ENV.replace("CartPole", "Pole") + registering)
    assert name_in_file("with_an_id.py") == "with_an_id.py:Pole-v0"
    assert describe(EnvRecipe("with_an_id:Pole", may_import=True)).step_limit == 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{ENV}class Two(CartPole): pass", "choose it.py:CartPole or it.py:Two"),
        ("x = 1", "defines no subclass of gymnasium.Env"),
        ("1 / 0", r"raised ZeroDivisionError: .* (it.py, line 1)"),
        (None, "it.py: no such file"),
    ],
)
def test_a_file_without_one_clear_env_gets_one_line(text, words, capsys):
    if text:
        write("it.py", text)
    assert main(["train", "--env=it.py"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(part in line for part in words.split(" .* ")) and not Path("runs").exists()


@pytest.mark.parametrize(
    ("env", "words"),
    [("PandaReach-v3", "pip install panda-gym"), ("Maze-v7", "write MODULE:Maze-v7")],
)
def test_an_unknown_id_gets_what_to_type(env, words):
    with pytest.raises(InputError, match=words):
        describe(EnvRecipe(env))


@pytest.mark.slow
def test_an_installed_family_is_found_and_its_mission_is_left_out():
    result = run_cli("train", "--env=MiniGrid-Empty-5x5-v0", *FLAGS)
    assert result.returncode == 0, result.stderr
    assert "observation['mission'] is left out" in result.stdout
