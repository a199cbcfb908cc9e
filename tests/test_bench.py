"""That the benchmark runs and adds up. No speed is asserted."""

import json
import sys
from itertools import count

import pytest

from walker_tui.cli import main
from walker_tui.model.network import Architecture
from walker_tui.study.bench import arithmetic, figures, throughput


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(figures, "SECONDS_A_TURN", 0.0)
    monkeypatch.setattr(arithmetic, "WIDTHS", (64,))
    monkeypatch.setattr(throughput, "WARM_UP_STEPS", 0)
    monkeypatch.setattr(throughput, "HOST_ENVS", ("CartPole-v1",))
    monkeypatch.setitem(throughput.ZOO, "n_steps", 2)


def test_every_part_gives_figures_in_one_document(capsys):
    assert main(["bench", "--json", "--repeats=1", "--seeds=1"]) == 0
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)["figures"]}
    assert len({row["part"] for row in rows.values()}) == 8
    assert all(row["median"] > 0 if row["samples"] else row["remark"] for row in rows.values())
    over_theirs = rows["Training"]["median"] / rows["Stable-Baselines3"]["median"]
    assert rows["Training over Stable-Baselines3"]["median"] == pytest.approx(over_theirs)
    assert rows["To 300: stock score"]["median"] >= 300


def test_the_table_names_a_missing_rival(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    assert main(["bench", "host", "peak", "--repeats=2"]) == 0
    *_, host, peak = capsys.readouterr().out.splitlines()
    assert "pip install stable-baselines3" in host and "GFLOP/s" in peak


def test_rivals_take_turns_and_their_first_call_is_not_timed(monkeypatch):
    ticks, calls = count(), []
    monkeypatch.setattr(figures.time, "perf_counter", lambda: 2 * next(ticks))
    rivals = {name: lambda name=name: calls.append(name) or len(calls) for name in "ab"}
    assert figures.race(rivals, 2) == {"a": [1.5, 2.5], "b": [2, 3]}
    assert "".join(calls) == "ababab"


def test_the_count_of_operations():
    first, second, heads = 2 * 24 * 64, 2 * 64 * 64, 64 * 5
    network = Architecture(24, 4, (64, 64), "relu")
    assert arithmetic.flops_a_sample(network) == 2 * (2 * first + 3 * second + 3 * heads)
