"""The walker's kernels against Box2D."""

import pytest
from helpers import failures, on_device, opened

from walker_tui.tasks.walker.checks import STATES, check_resets, check_steps, record_walks

WALKER = on_device()


@pytest.fixture(scope="module")
def stock_steps():
    return record_walks(WALKER, STATES)


def test_terrain_and_reset_agree_with_gymnasium(any_device):
    assert failures(check_resets(any_device, WALKER)) == []


@pytest.mark.slow
def test_single_steps_agree_with_box2d(any_device, stock_steps):
    assert failures(check_steps(any_device, WALKER, stock_steps)) == []


@pytest.mark.slow
def test_the_comparison_notices_a_weaker_motor(stock_steps, plant_fault):
    plant_fault("motor_torque * STEP", "motor_torque * 0.875f * STEP")
    assert "left hip speed" in str(failures(check_steps(opened(), WALKER, stock_steps)))
