"""That the benchmark runs and adds up. No speed is asserted."""

import json
import sys
from itertools import count

import pytest

from walker_tui.bench import arithmetic, cheap_env, figures, mujoco, pixels, throughput
from walker_tui.cli import main
from walker_tui.networks.description import Architecture
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import mlp


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(figures, "SECONDS_PER_TURN", 0.0)
    monkeypatch.setattr(arithmetic, "WIDTHS", (64,))
    monkeypatch.setattr(throughput, "WARM_UP_STEPS", 0)
    monkeypatch.setattr(throughput, "HOST_ENVS", ("CartPole-v1",))
    monkeypatch.setattr(cheap_env, "COMPILED_ENVS", ("Pendulum-v1",))
    monkeypatch.setitem(throughput.ZOO, "n_steps", 2)
    monkeypatch.setattr(mujoco, "PLANAR_ENVS", ("Hopper-v5",))
    monkeypatch.setattr(mujoco, "WARM_UP_STEPS", 0)
    monkeypatch.setitem(pixels.ZOO, "n_steps", 2)
    monkeypatch.setattr(pixels, "PONG", pixels.PONG | {"num_envs": 2, "update_interval": 32})


@pytest.mark.exhaustive
def test_every_part_gives_figures_in_one_document(capsys):
    assert main(["bench", "--json", "--repeats=1", "--seeds=1"]) == 0
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)["figures"]}
    assert len({row["part"] for row in rows.values()}) == 15
    assert all(row["median"] > 0 if row["samples"] else row["remark"] for row in rows.values())
    over_theirs = rows["Training"]["median"] / rows["Stable-Baselines3"]["median"]
    assert rows["Training over Stable-Baselines3"]["median"] == pytest.approx(over_theirs)
    assert rows["  in collect"]["median"] < rows["Time in kernels, during a run"]["median"] <= 100
    assert rows["To 300: stock score"]["median"] >= 300


@pytest.mark.slow
def test_the_table_names_a_missing_contender(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    assert main(["bench", "host", "peak", "--repeats=2"]) == 0
    *_, host, peak = capsys.readouterr().out.splitlines()
    assert "pip install stable-baselines3" in host and "GFLOP/s" in peak


def test_contenders_take_turns_and_their_first_call_is_not_timed(monkeypatch):
    ticks, calls = count(), []
    monkeypatch.setattr(figures.time, "perf_counter", lambda: 2 * next(ticks))
    contenders = {name: lambda name=name: calls.append(name) or len(calls) for name in "ab"}
    assert figures.time_in_turns(contenders, 2) == {"a": [1.5, 2.5], "b": [2, 3]}
    assert "".join(calls) == "ababab"


def test_flops_count_the_forward_and_backward_products():
    first, second, heads = 2 * 24 * 64, 2 * 64 * 64, 64 * 5
    networks = mlp("actor", 24, (64, 64), 4, "relu"), mlp("critic", 24, (64, 64), 1, "relu")
    architecture = Architecture(networks, CategoricalHead())
    assert arithmetic.flops_per_sample(architecture) == 2 * (2 * first + 3 * second + 3 * heads)
