from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.cli import main
from walker_tui.experiments.plan import Choices, Range, read_plan


def test_the_example_starts_from_its_poor_config():
    plan = read_plan(ROOT / "examples/sweep.yaml", {})
    assert plan.starting_parameters().keys() == plan.axes.keys()
    assert (plan.base.config().lr, plan.base.config().until) == (3e-5, 300)


def test_each_key_is_searched_in_its_own_type():
    text = """
        set: {env: Pendulum-v1}
        space:
          lr: {low: 3e-4, high: 1}
          steps: {low: 1k, high: 2M, log: yes}
          hidden: [32, [8, 8, 8]]
          reward: {scale: {choices: [1, 2]}}
          env_kwargs.g: {low: 5.5, high: 10}
    """
    Path("space.yaml").write_text(text, "utf-16")
    assert repr(read_plan(Path("space.yaml"), {}).axes) == repr(
        {
            "lr": Range(3e-4, 1.0, False),
            "steps": Range(1000, 2_000_000, True),
            "hidden": Choices(("[32, 32]", "[8, 8, 8]")),
            "reward.scale": Choices(("1.0", "2.0")),
            "env_kwargs.g": Range(5.5, 10, False),
        }
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trials: 3", "needs a `space:`"),
        ("space: [lr]", "should hold config keys"),
        ("space: {gama: [0.9]}", "the nearest is gamma"),
        ("space: {gamma: {low: 0.9, high: 9.9}}", "gamma is '9.9'"),
        ("space: {activation: [tanh, mish]}", "'mish'"),
        ("space: {activation: {low: tanh, high: relu}}", "is no number"),
        ("space: {lr: {low: 2, high: 1}}", "low < high"),
        ("space: {lam: {low: 0, high: 1, log: true}}", "0 < low"),
        ("space: {lr: {low: 1}}", "a list of choices, or"),
        ("space: {lr: []}", "a list of choices, or"),
        ("space: {seed: [1, 2]}", "seed is not searched"),
        ("space: {env: ['os:A-v0']}", "would import code"),
        ("{space: {lr: [1]}, set: {lr: 2}}", "also searched"),
        ("{space: {lr: [1]}, trails: 3}", "unknown key 'trails'"),
        ("{space: {lr: [1]}, objective: speed}", "'score' or 'time'"),
        ("{space: {lr: [1]}, objective: time, set: {env: Pendulum-v1}}", "set `until`"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(text, cause, capsys):
    Path("space.yaml").write_text(text)
    assert main(["sweep", "space.yaml"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "space.yaml" in line and cause in line and not Path("runs").exists()
