"""Training, tests and `eval` play the very env that the user gave."""

import json
import random
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import read_json, training_returns

import walker_tui
from walker_tui.cli import main
from walker_tui.engine.evaluation.episodes import read_playable
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import WalkerError
from walker_tui.host.making import describe

pytestmark = pytest.mark.usefixtures("short_stock_tests")

BRIEF = {"num_envs": 2, "update_interval": 64, "steps": 128, "compute_chain": "torch"}
VECTORS = ["sync", pytest.param("async", marks=pytest.mark.slow)]


def train(name, **settings):
    settings = {"run_dir": "run", "vector": "sync"} | settings
    return walker_tui.train(BRIEF, env=f"toy_envs:{name}-v0", **settings)


def register_again(monkeypatch, name, **changes):
    spec = gymnasium.spec(name)
    monkeypatch.setitem(gymnasium.registry, name, type(spec)(name, spec.entry_point, **changes))


def test_children_play_an_id_as_the_script_registered_it(monkeypatch, caplog):
    with monkeypatch.context() as patch:
        register_again(patch, "MountainCar-v0", max_episode_steps=20)
        summary = walker_tui.train(BRIEF, env="MountainCar-v0", vector="async", run_dir="run")
    assert {summary["best_score"], *training_returns("run")} == {-20}
    read_playable(Path("run"), None)
    assert "limit of 20 in training, but here" in caplog.text


def test_a_kernel_does_not_stand_in_for_another_env_of_its_name(monkeypatch):
    register_again(monkeypatch, "CartPole-v1", max_episode_steps=20)
    assert device_env_for(describe(EnvRecipe("CartPole-v1"))).facts.step_limit == 20
    register_again(monkeypatch, "CartPole-v1", kwargs={"sutton_barto_reward": True})
    assert device_env_for(describe(EnvRecipe("CartPole-v1"))) is None


def test_one_env_plays_all_episodes_if_it_remembers_them():
    train("Counting")
    policy, facts = read_playable(Path("run"), "toy_envs:Counting-v0")
    with closing(StockPlayers()) as players:
        for _ in range(2):
            assert [each.score for each in players.play(policy, facts, range(5))] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("vector", VECTORS)
def test_an_env_that_takes_one_client_is_tested_and_trained_on_in_turn(monkeypatch, vector):
    monkeypatch.setattr("walker_tui.engine.evaluation.evaluator.Evaluator.routine_is_due", True)
    summary = train("Exclusive", num_envs=1, vector=vector)
    assert [(score["steps"], score["mean"]) for score in summary["stock_scores"]][:2] == [
        (64, 10),
        (128, 10),
    ]
    assert summary["warnings"] == []


@pytest.mark.slow
def test_two_copies_of_such_an_env_get_advice(monkeypatch):
    monkeypatch.setenv("WALKER_TUI_CORES", "2")
    with pytest.raises(WalkerError, match="add --set num_envs=1"):
        train("Exclusive", vector="async")


@pytest.mark.parametrize("vector", VECTORS)
def test_global_generators_are_seeded_and_then_left_as_they_were(vector):
    outcomes = []
    for run in ("first", "second"):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        summary = train("GloballyRandom", run_dir=run, vector=vector)
        outcomes.append((summary["best_score"], training_returns(run)))
        drawn = random.random(), np.random.random()
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        assert (random.random(), np.random.random()) == drawn
    assert outcomes[0] == outcomes[1] and len(set(outcomes[0][1])) == len(outcomes[0][1])


@pytest.mark.filterwarnings("ignore:drifting")
@pytest.mark.parametrize("vector", VECTORS)
def test_what_an_env_prints_is_logged_and_spoils_no_json(vector, capfd):
    train("Talking", vector=vector)
    log = Path("run/train.log").read_text()
    assert log.count("OUTPUT stepped") >= 128 + 20 and "from C" in log and "drifting" in log
    capfd.readouterr()
    assert main(["eval", "run", "--env=toy_envs:Talking-v0", "--episodes=1", "--json"]) == 0
    printed = capfd.readouterr()
    assert json.loads(printed.out)["mean"] == 10 and "stepped" in printed.err


def test_a_mask_in_the_observation_is_heeded():
    assert {train("MaskedInObservation")["best_score"], *training_returns("run")} == {4}


@pytest.mark.slow
def test_a_long_episode_is_played_out_and_an_endless_one_is_said_to_be_cut():
    assert train("Long", run_dir="long")["best_score"] == 12_000
    assert read_json("long/summary.json")["warnings"] == []
    summary = train("Endless")
    assert summary["stock_scores"][0]["cut_episodes"] == 2
    assert "cut at 10,000 steps" in summary["warnings"][0]


@pytest.mark.parametrize(
    "env", ["BipedalWalker-v3", "LunarLander-v3", "Acrobot-v1", "Blackjack-v1", "tictactoe_v3"]
)
def test_a_stock_env_is_tested_on_every_core(env):
    assert describe(EnvRecipe(env)).repeats
