"""The general settings reach a known best return and hold it. See docs/defaults.md."""

import pytest
from toys import Result, train


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "toy",
    ["Offer", "Line", "Heater"],
)
def test_the_best_return_is_reached_and_held(toy):
    result = train(toy, 2)
    assert result.has_held, result


@pytest.mark.exhaustive
def test_bootstrapping_time_outs_unlearns():
    result = train("Offer", 1, ["bootstrap_time_outs=true"])
    assert result.policy < 0  # worse than random play


@pytest.mark.parametrize(
    ("training", "policy", "has_held"),
    [
        ([50, 96, 99], 99, True),
        ([96, 90, 99], 99, False),
        ([50, 90, 94], 99, False),
        ([50, 96, 99], 97, False),
    ],
)
def test_a_dip_or_a_poor_final_policy_is_not_holding(training, policy, has_held):
    assert Result(training, policy).has_held == has_held
