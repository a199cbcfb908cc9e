import json
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from helpers import BRIEF, failures, last, read_rows, same_tensors
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

import walker_tui
from walker_tui.algorithms.nfsp.data import NO_MOVE, Mixture
from walker_tui.cli import main
from walker_tui.config.request import Request, from_values
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.making import describe
from walker_tui.plugins import all_algorithms, task_for
from walker_tui.tasks.games.poker import KUHN, LEDUC

NFSP = all_algorithms()["nfsp"]
SETTINGS = {"env": KUHN, "algorithm": "nfsp"}


def test_an_env_for_one_player_is_refused():
    with pytest.raises(InputError, match=r"needs a game of two players, .* ppo can learn it"):
        walker_tui.train(env="CartPole-v1", algorithm="nfsp", backend="torch")


@pytest.mark.slow
def test_the_kernels_agree_with_torch(any_device):
    findings = list(NFSP.check_kernels(any_device, describe(EnvRecipe(LEDUC))))
    assert findings and not failures(findings)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["opencl", "torch"])
def test_a_player_keeps_to_one_of_its_policies_for_a_whole_hand(device, backend):
    settings = {"env": LEDUC, "env_backend": "opencl", "num_envs": 500, "update_interval": 20_000}
    request = Request(from_values(SETTINGS | settings, "a test"))
    resources = Resources(request.config(), describe(request.recipe()), backend, device)
    trainer = task_for(LEDUC).trainer(NFSP, request.config(), resources)._trainer
    responding = np.random.default_rng(0).random((500, 2)) < 0.3
    moves = trainer._collector.collect(responding, Mixture(0.3, 0.5), 0)

    seen, legal = trainer._packing.unpack(np.ascontiguousarray(moves.position))
    assert np.take_along_axis(legal, moves.action[..., None], -1).all()
    responds, hand = moves.best_action != NO_MOVE, np.cumsum(moves.sign == 0, 0) - (moves.sign == 0)
    player = ((hand * 500 + np.arange(500)) * 2 + seen[..., 1]).astype(int)
    shares = (
        np.bincount(player.ravel(), responds.ravel())[player] / np.bincount(player.ravel())[player]
    )
    assert set(shares.ravel()) == {0, 1}
    is_first = ~seen[..., 14:].any(-1)  # there are two legal moves
    assert responds[is_first].mean() == pytest.approx(0.3, abs=0.03)
    strays = (moves.action != moves.best_action)[responds & is_first]
    assert strays.mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.slow
def test_kuhn_poker_is_learned_until_its_exploitability_is_low_enough(capsys):
    summary = walker_tui.train(SETTINGS, until=0.05, run_dir="run")
    assert (
        summary["until_met"] and summary["lower_is_better"] and summary["env_backend"] == "opencl"
    )
    assert summary["best_score"] <= 0.05 < float(read_rows("run/progress.csv")[0]["exploitability"])

    game, policy = pyspiel.load_game("kuhn_poker"), walker_tui.load_policy("run")
    table = TabularPolicy(game)
    tensors = [state.information_state_tensor() for state in table.states]
    table.action_probability_array[:] = policy.probabilities(tensors)
    assert exploitability(game, table) == pytest.approx(summary["best_score"], abs=1e-5)
    assert main(["eval", "run", "--episodes=2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["exploitability"] == summary["best_score"]
    assert main(["compare", "run"]) == 0
    assert "exploitability (interquartile mean)" in capsys.readouterr().out


@pytest.mark.slow
def test_after_a_fault_in_the_kernels_it_goes_on_in_torch(plant_fault):
    plant_fault("= 2.0f * error;", "= 3.0f * error;")
    summary = walker_tui.train(SETTINGS, steps=30_000, device="0")
    assert (summary["state"], summary["backend"]) == ("finished", "torch")
    assert "gradient of response" in summary["warnings"][0]


@pytest.mark.slow
def test_a_resumed_run_is_the_same_as_an_unbroken_one():
    settings = SETTINGS | {"steps": 200_000, "nfsp.reservoir_size": 5000}
    walker_tui.train(settings, run_dir="whole")
    walker_tui.train(settings, run_dir="broken", callback=lambda snapshot: snapshot.steps < 50_000)
    walker_tui.train(resume="broken")
    assert same_tensors(last("whole").tensors, last("broken").tensors)


@pytest.mark.slow
@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize(
    ("kwargs", "is_exact"), [({"dice_sides": 3}, True), ({"numdice": 2}, False)]
)
def test_another_game_trains_on_the_host(kwargs, is_exact):
    summary = walker_tui.train(SETTINGS, **BRIEF, env="open_spiel/liars_dice", env_kwargs=kwargs)
    assert (summary["env_backend"], summary["lower_is_better"]) == ("gymnasium", is_exact)


@pytest.mark.exhaustive
def test_a_sweep_looks_for_the_lowest_exploitability(capsys):
    plan = {"set": SETTINGS | {"steps": 300_000}, "space": {"lr": [1e-7, 3e-3]}}
    Path("space.yaml").write_text(json.dumps(plan | {"trials": 2, "seeds": 1, "confirm_seeds": 1}))
    assert main(["sweep", "space.yaml", "--run-dir=sweep", "--no-ui"]) == 0
    assert "lr: 0.003" in Path("sweep/best.yaml").read_text()
