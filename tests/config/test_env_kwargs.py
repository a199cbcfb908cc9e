"""An env's arguments arrive as they were given, wherever the env is built."""

import json
from collections import OrderedDict
from datetime import date
from enum import IntEnum
from pathlib import Path

import numpy as np
import pytest
from helpers import as_flags

import walker_tui
from walker_tui.cli import main
from walker_tui.config.request import Request, checked, from_assignments, from_values, make_request
from walker_tui.config.stored_values import MAX_STORED_BYTES, arguments_for_env
from walker_tui.config.yaml_text import to_yaml
from walker_tui.errors import InputError

GIVEN = {
    "containers": [
        (1, (2.0, [3])),
        {4, 5},
        frozenset("a"),
        {},
        (),
        OrderedDict(b=1, a=2),
        range(3),
    ],
    "keys": {1: "a", "1": "b", (0, 1): None, None: True, "caf\udce9": 2.5},
    "numbers": [float("inf"), float("-inf"), float("nan"), 1e300, 1e-5, 10**40, 1j],
    "numpy": [np.eye(2, dtype=np.uint8), np.zeros((0, 3)), np.array(["ab"]), np.float32(0.1)],
    "scalars": [np.float64("inf"), np.int64(3), np.True_, np.str_("a")],
    "text": ["1e5", "inf", "08", "oN", "null", "", "caf\udce9", "\u00a0", "a\n b: #c", "<<"],
    "others": [Path("a/b"), b"\xff\x00", date(2020, 1, 2)],
    "a.b": {"c.d": 1},
    "back\\slash": 1,
    "nothing": None,
    "empty": {},
}


class Level(IntEnum):
    HARD = 2


def given(**arguments):
    return Request(from_values({"env_kwargs": arguments}, "a test"))


def test_they_survive_a_checkpoint_and_a_runs_config_file():
    config = given(**GIVEN).config()
    stored = json.loads(json.dumps(config.model_dump(mode="json"), allow_nan=False))
    Path("own.yaml").write_text(to_yaml(stored), encoding="utf-8")
    for each in (
        config,
        checked(from_values(stored, "last")),
        make_request("own.yaml", {}).config(),
    ):
        assert repr(each.env_kwargs) == repr(GIVEN)
        assert each.model_dump(mode="json") == stored
    assert given(**GIVEN).remarks() == []


def test_plain_ones_are_stored_as_they_are():
    plain = {"a": [1, {"b": None}], "c.d": "e"}
    assert given(**plain).config().model_dump(mode="json")["env_kwargs"] == plain


@pytest.mark.parametrize(
    ("assignments", "expected"),
    [
        (["a.b=3", "a.c.d=x"], {"a": {"b": 3, "c": {"d": "x"}}}),
        (["a={b: 1, c: 2}", "a.b=3"], {"a": {"b": 3, "c": 2}}),
        (
            ["a={1: x, '2': y, on: z}", "a.2=w", "a.3=v"],
            {"a": {1: "x", "2": "w", "on": "z", 3: "v"}},
        ),
        (
            ["a={[0, 1]: -.inf}", "b=inf", "c='inf'"],
            {"a": {(0, 1): -np.inf}, "b": np.inf, "c": "inf"},
        ),
        (["a=!!python/tuple [1, !!str 2]", "b=!!set {3}"], {"a": (1, "2"), "b": {3}}),
        (["a\\.b=!!float 1", "c=caf\udce9", "d={}"], {"a.b": 1.0, "c": "caf\udce9", "d": {}}),
    ],
)
def test_on_the_command_line(assignments, expected):
    settings = from_assignments(f"env_kwargs.{each}" for each in assignments)
    assert repr(Request(settings).config().env_kwargs) == repr(expected)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (len, "len"),
        (Level.HARD, "Level.HARD"),
        ({"inner": (object(),)}, "object"),
        (np.array([None]), "ndarray"),
        (np.zeros(MAX_STORED_BYTES, np.uint8), "ndarray of 5,"),
    ],
)
def test_what_cannot_be_stored_is_used_with_a_warning_and_asked_for_again(value, name):
    request = given(a=value)
    assert repr(arguments_for_env(request.recipe().kwargs)) == repr({"a": value})
    [(warning, is_warning)] = request.remarks()
    assert is_warning and f"env_kwargs.a ({name}" in warning
    stored = request.config().model_dump(mode="json")
    with pytest.raises(InputError, match=rf"could not store env_kwargs\.a \({name}"):
        arguments_for_env(Request({}).resuming(stored, "last").recipe().kwargs)
    assert request.resuming(stored, "last").config().model_dump(mode="json") == stored


def test_an_env_cannot_change_the_runs_own():
    recipe = given(start=[np.zeros(1)]).recipe()
    arguments_for_env(recipe.kwargs)["start"][0] += 1
    assert recipe.kwargs["start"][0] == 0


def test_one_that_holds_itself_is_refused():
    ring = []
    ring.append(ring)
    with pytest.raises(InputError, match="holds itself"):
        given(ring=ring)


def test_one_that_cannot_be_pickled_is_refused_before_a_run_is_written():
    with pytest.raises(InputError, match=r"env_kwargs\.levels cannot be sent"):
        walker_tui.train(
            env="CartPole-v1", env_kwargs={"levels": (n for n in "12")}, backend="torch"
        )
    assert list(Path().iterdir()) == []


PICKY_ENV = """
import gymnasium

class Picky(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, expected, prize=lambda: 1.0, **arguments):
        assert ascii(arguments) == expected, ascii(arguments)
        self.prize = prize

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.prize(), True, False, {}

gymnasium.register("Picky-v0", Picky)
"""
SHORT = {"env": "picky:Picky-v0", "num_envs": 2, "update_interval": 64, "steps": 64}


@pytest.fixture
def picky(monkeypatch, short_stock_tests):
    Path("picky.py").write_text(PICKY_ENV)
    monkeypatch.syspath_prepend(Path.cwd())


@pytest.mark.slow
@pytest.mark.usefixtures("picky")
def test_in_training_tests_resuming_and_eval():
    arguments = GIVEN | {"expected": ascii(GIVEN)}
    walker_tui.train(SHORT, env_kwargs=arguments, backend="torch", run_dir="runs/a")
    assert repr(walker_tui.load_policy("runs/a").recipe.kwargs) == repr(arguments)
    assert main(["train", "--resume=runs/a", *as_flags(SHORT | {"steps": 128})]) == 0
    assert main(["eval", "runs/a", "--episodes=1", f"--env={SHORT['env']}"]) == 0


@pytest.mark.slow
@pytest.mark.usefixtures("picky")
def test_a_function_is_trained_with_and_asked_for_again(capsys, caplog):
    arguments = {"prize": lambda: 7.0, "expected": "{}"}
    summary = walker_tui.train(SHORT, env_kwargs=arguments, backend="torch", run_dir="run")
    assert summary["best_score"] == 7 and "cannot hold env_kwargs.prize" in caplog.text
    assert walker_tui.load_policy("run").predict(0)[0] in (0, 1)
    for command in ("eval run", "replay run", "train --steps=128 --resume run"):
        assert main([*command.split(), f"--env={SHORT['env']}"]) == 2
        assert "could not store env_kwargs.prize" in capsys.readouterr().err
    again = walker_tui.train(resume="run", env=SHORT["env"], env_kwargs=arguments, steps=128)
    assert (again["steps"], again["best_score"]) == (128, 7)
