"""The games' kernel against their libraries."""

import re

import pytest
from helpers import failures, on_device, opened

from walker_tui.engine.validation.twin import record_twin
from walker_tui.tasks.games.checkers import CHECKERS
from walker_tui.tasks.games.checks import check_game
from walker_tui.tasks.games.line_games import CONNECT_FOUR, TICTACTOE

RECORDS = {}


@pytest.fixture(autouse=True)
def each_twin_is_recorded_once(monkeypatch):
    def recorded(kind, *arguments):
        if kind.twin not in RECORDS:
            RECORDS[kind.twin] = record_twin(kind, *arguments)
        return RECORDS[kind.twin]

    monkeypatch.setattr("walker_tui.tasks.games.checks.record_twin", recorded)


@pytest.mark.parametrize("name", [TICTACTOE, pytest.param(CONNECT_FOUR, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_the_kernel_plays_as_pettingzoo_does(name, any_device):
    findings = list(check_game(any_device, on_device(name)))
    assert failures(findings) == []
    assert not re.search(r"\b0 ", findings[-1].name), "every kind of ending should come up"


@pytest.mark.slow
def test_a_kernel_that_misses_a_diagonal_is_caught(plant_fault):
    plant_fault(" | rising;", ";")
    assert "rewards: how many differ" in failures(check_game(opened(), on_device(CONNECT_FOUR)))


@pytest.mark.exhaustive
def test_checkers_plays_as_openspiel_does_and_a_wrong_rule_is_caught(plant_fault):
    findings = list(check_game(opened(), on_device(CHECKERS)))
    assert failures(findings) == [] and "100,000 moves" in findings[0].section
    assert not re.search(r"\b0 ", findings[-1].name), "every kind of ending should come up"
    plant_fault("captures && !is_crowned &&", "captures &&")
    assert "turns: how many differ" in failures(check_game(opened(), on_device(CHECKERS)))
