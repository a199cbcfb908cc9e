import math
import os
import subprocess
from pathlib import Path

import pytest
from helpers import REPEATABLE
from hypothesis import given
from hypothesis import strategies as st

from walker_tui.report import command_text, score_text, score_with_spread

ENV = "CartPole-v1"


@pytest.mark.parametrize(
    ("score", "text"),
    [
        (0.47, "0.47"),
        (0.58, "0.58"),
        (9.957, "9.96"),
        (318.52, "318.5"),
        (-200, "-200.0"),
        (-0.0, "0.0"),
        (0.00047, "0.00047"),
        (-4.712e-7, "-4.71e-7"),
        (123456.78, "123456.8"),
        (1.5e30, "1.5e30"),
        (math.inf, "inf"),
        (math.nan, "–"),
        (None, "–"),
    ],
)
def test_a_score_has_enough_digits(score, text):
    assert score_text(score, ENV) == text


def test_a_score_just_under_a_goal_does_not_look_like_it():
    assert score_text(299.96, ENV, None, 250) == "300.0"
    assert score_text(299.96, ENV, None, 300) == "299.96"
    assert score_text(-110.004, ENV, -110) == "-110.004"


@REPEATABLE
@given(st.floats(-1e300, 1e300), st.floats(-1e-3, 1e-3))
def test_any_score_is_close_and_on_its_side_of_the_goal(score, offset):
    goal = score * (1 + offset)
    shown = float(score_text(score, ENV, goal))
    assert (shown >= goal) == (score >= goal)
    assert shown == pytest.approx(score, rel=0.0051, abs=0)


@pytest.mark.parametrize(
    ("mean", "std", "text"),
    [(318.5, 4.23, "318.5 ± 4.2"), (0.47, 0.0312, "0.47 ± 0.031"), (0.1, 1e-17, "0.1 ± 0.0")],
)
def test_a_spread_has_enough_digits(mean, std, text):
    assert score_with_spread(mean, std, ENV) == text


@pytest.mark.parametrize("name", ["runs/a", "my run's $HOME", "-run", os.fsdecode(b"caf\xe9 1")])
def test_a_shell_reads_a_command_back(name):
    line = command_text("eval", Path(name), env="my.envs:Toy-v0").encode()
    printed = subprocess.check_output([b"bash", b"-c", rb"printf '%s\n' " + line])
    program, verb, path, *flags = os.fsdecode(printed).splitlines()
    assert (program, verb, flags) == ("walker-tui", "eval", ["--env", "my.envs:Toy-v0"])
    assert Path(path) == Path(name) and not path.startswith("-")


def test_a_registered_env_is_not_named_again():
    assert command_text("train", "--resume", Path("a"), env=ENV) == "walker-tui train --resume a"
