"""The lander's kernels against Box2D."""

from functools import cache

import pytest
from helpers import failures, on_device, opened

from walker_tui.tasks.lander.checks import check_resets, check_steps, in_a_storm, record_flights

CASES = {
    "discrete in a storm": in_a_storm(on_device("LunarLander-v3")),
    "continuous": on_device("LunarLanderContinuous-v3"),
}
stock_steps = cache(record_flights)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.first_runtime_in_ci
@pytest.mark.slow
def test_resets_and_single_steps_agree_with_box2d(any_device, case):
    kind = CASES[case]
    assert failures(check_resets(any_device, kind)) == []
    assert failures(check_steps(any_device, kind, stock_steps(kind))) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "finding"),
    [
        ("SLEEP_STEPS 25", "SLEEP_STEPS 26", "landings"),
        ("-17.0f * PIXEL", "-14.0f * PIXEL", "in flight, motion"),
        ("gust(phases[1])", "gust(phases[0])", "in flight, motion"),
        ("BOX2D_ITERATIONS 180", "BOX2D_ITERATIONS 18000", "on the ground, spin"),
        ("draw_dispersion(state, EVERY_LANE, state->stream);", "", "change of dispersion"),
    ],
)
def test_the_comparison_notices_a_fault(plant_fault, right, wrong, finding):
    kind = CASES["discrete in a storm"]
    plant_fault(right, wrong)
    assert finding in str(failures(check_steps(opened(), kind, stock_steps(kind))))
