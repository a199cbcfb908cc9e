"""The course with stumps, pits and stairs."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import failures, on_device, opened, run_cli

from walker_tui.config.request import Request, from_values, make_request
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import make_env
from walker_tui.tasks.walker.ids import HARDCORE
from walker_tui.tasks.walker.obstacle_checks import (
    STATES,
    check_courses,
    check_obstacles,
    record_drops,
)
from walker_tui.tasks.walker.obstacles import CELL, Obstacle, journey_of, obstacles_in, place_of
from walker_tui.tasks.walker.view import WalkerView

WALKER = on_device(HARDCORE)


@pytest.fixture(scope="module")
def stock_steps():
    return record_drops(WALKER, STATES)


@pytest.mark.slow
@pytest.mark.first_runtime_in_ci
def test_courses_lidar_and_contacts_agree_with_box2d(any_device, stock_steps):
    assert failures(check_courses(any_device, WALKER)) == []
    assert failures(check_obstacles(any_device, WALKER, stock_steps)) == []


@pytest.mark.exhaustive
def test_the_comparison_notices_wrong_obstacles(stock_steps, plant_fault):
    plant_fault("i * direction - 1", "i * direction")
    plant_fault("(box.top - origin.y)", "(box.top - 0.01f - origin.y)")
    plant_fault("is_near & (gap <= SKIN)", "is_near & (gap <= SKIN) & !limb_is_reference")
    found = " ".join(failures(check_courses(opened(), WALKER)))
    found += " ".join(failures(check_obstacles(opened(), WALKER, stock_steps)))
    assert "shapes" in found and "lidar" in found and "joint speeds" in found


def test_boxes_give_their_obstacles_away():
    boxes = [[0, 0, 2, 2], [8, -4, 9, 0], [11, -4, 12, 0], [20, -1, 24, 0], [24, -2, 28, -1]]
    boxes += [[28, -3, 32, -2], [40, 0, 41, 1]]
    obstacles = obstacles_in(CELL * np.array(boxes))
    assert [(kind, round(left / CELL), round(right / CELL)) for kind, left, right in obstacles] == [
        ("large stump", 0, 2),
        ("narrow pit", 8, 12),
        ("stairs down", 20, 32),
        ("small stump", 40, 41),
    ]
    course = [Obstacle("a", 10, 11), Obstacle("b", 13, 14)]
    assert [place_of(x, course) for x in (5, 9, 11.9, 12.1)] == ["open ground", "a", "a", "b"]


def test_the_terminal_draws_the_obstacles_in_view():
    inks = []
    canvas = SimpleNamespace(width=200, height=60, rows=15)
    canvas.dots = canvas.label = canvas.line = lambda *_: None
    canvas.shape = lambda _points, ink, **_: inks.append(ink)
    with make_env(EnvRecipe(HARDCORE)) as env:
        env.reset(seed=0)
        view = WalkerView(SimpleNamespace(env=env, recipe=EnvRecipe(HARDCORE)))
        assert journey_of(env.unwrapped) == ([], "open ground")
    view.paint(canvas)
    assert 1 <= inks.count("scenery") <= 3 < len(view.scene.boxes)


def test_the_preset_comes_by_itself_on_the_device_alone():
    request = Request(from_values({"env": HARDCORE}, "a test"))
    assert request.config() == make_request("hardcore", {}).config()
    assert request.config().hidden != request.config(host_physics=True).hidden
    assert request.config(on_gpu=True).num_envs > request.config().num_envs


@pytest.mark.exhaustive
def test_eval_says_where_the_walker_fell(tiny_run):
    command = ["eval", tiny_run, "--env", HARDCORE, "--episodes", 4]
    report = json.loads(run_cli(*command, "--json").stdout)
    assert report["places"]["open ground"]["fell"] == report["endings"]["fell"] > 0
    assert "wide pit" in run_cli(*command).stdout
