import json
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import on_device, read_rows, run_cli

import walker_tui
from walker_tui.cl import device as device_module
from walker_tui.config.request import Request, from_values, make_request
from walker_tui.envs.making import make_env
from walker_tui.envs.scene import read_scene
from walker_tui.model.obstacles import CELL, KINDS, Obstacle, journey_of, obstacles_in, place_of
from walker_tui.model.recipe import HARDCORE, EnvRecipe
from walker_tui.screens.walker_view import WalkerView
from walker_tui.study.obstacle_check import STATES, check_courses, check_obstacles, record_drops

WALKER = on_device(HARDCORE)
QUICK = {"num_envs": 256, "update_interval": 8192, "mini_batch_size": 2048, "lr": 1.5e-3}


@pytest.fixture(scope="module")
def stock_steps():
    return record_drops(WALKER, STATES)


def failures(findings):
    return [finding.name for finding in findings if not finding.passed]


def test_courses_lidar_and_contacts_agree_with_box2d(any_device, stock_steps):
    assert failures(check_courses(any_device, WALKER)) == []
    assert failures(check_obstacles(any_device, WALKER, stock_steps)) == []


def test_the_comparison_notices_wrong_obstacles(device, stock_steps, monkeypatch):
    def spoiled(name):
        text = source(name).replace("i * direction - 1", "i * direction")
        return text.replace("(box.top - origin.y)", "(box.top - 0.01f - origin.y)").replace(
            "is_near & (gap <= SKIN)", "is_near & (gap <= SKIN) & !limb_bears"
        )

    source = device_module.kernel_source
    monkeypatch.setattr(device_module, "kernel_source", spoiled)
    found = " ".join(failures(check_courses(device, WALKER)))
    found += " ".join(failures(check_obstacles(device, WALKER, stock_steps)))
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
        scene = read_scene(env)
        assert journey_of(env.unwrapped) == ([], "open ground")
    WalkerView(scene).paint(canvas)
    assert 1 <= inks.count("obstacle") <= 3 < len(scene.boxes)


def test_the_preset_comes_by_itself_on_the_device_alone():
    request = Request(from_values({"env": HARDCORE}, "a test"))
    assert request.config() == make_request("hardcore", {}).config()
    assert request.config().hidden != request.config(host_physics=True).hidden
    assert request.config(on_gpu=True).num_envs > request.config().num_envs


@pytest.mark.usefixtures("short_stock_tests")
def test_a_short_run_learns_to_pass_obstacles():
    summary = walker_tui.train(env=HARDCORE, steps="4.9M", hidden=64, run_dir="run", **QUICK)
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    returns = [float(row["training_return"]) for row in read_rows("run/training_log.csv")]
    assert np.mean(returns[:200]) < -90 and np.mean(returns[-200:]) > -50

    report = json.loads(run_cli("eval", "run", "--episodes", 12, "--json").stdout)
    places = report["places"]
    assert report["mean"] > -50 and sum(places[kind]["reached"] for kind in KINDS) > 24
    assert sum(counts["fell"] for counts in places.values()) == report["endings"].get("fell", 0)


def test_eval_says_where_the_walker_fell(tiny_run):
    command = ["eval", tiny_run, "--env", HARDCORE, "--episodes", 4]
    report = json.loads(run_cli(*command, "--json").stdout)
    assert report["places"]["open ground"]["fell"] == report["endings"]["fell"] > 0
    assert "wide pit" in run_cli(*command).stdout
