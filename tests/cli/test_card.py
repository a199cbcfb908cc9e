from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import BRIEF, read_json
from toy_envs import Panel

import walker_tui
from walker_tui.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]


def test_the_card_has_the_score_of_eval_and_its_example_runs(capsys, monkeypatch):
    walker_tui.train(env="CartPole-v1", frame_stack=2, run_dir="run", **BRIEF)
    assert main(["export", "run", "-o", "my card", "--card"]) == 0
    assert capsys.readouterr().out.endswith(f"hf upload ppo-CartPole-v1 '{Path.cwd()}/my card' .\n")
    assert main(["export", "run", "-o", "my card", "--card"]) == 2

    monkeypatch.chdir("my card")
    files = {
        "README.md",
        "config.yaml",
        "policy.onnx",
        "policy.safetensors",
        "replay.mp4",
        "results.json",
    }
    assert {file.name for file in Path().iterdir()} == files
    _, header, text = Path("README.md").read_text("utf-8").split("---\n", 2)
    metadata, scores = yaml.safe_load(header), read_json("results.json")["scores"]
    (metric,) = metadata["model-index"][0]["results"][0]["metrics"]
    assert metric["value"] == f"{np.mean(scores):.2f} +/- {np.std(scores):.2f}"
    assert {"CartPole-v1", "reinforcement-learning"} <= set(metadata["tags"])
    assert main(["eval", "policy.safetensors"]) == 0
    assert f"mean {np.mean(scores):.1f}" in capsys.readouterr().out
    example = {}
    exec(text.split("```")[1].removeprefix("python"), example)
    assert example["observation"].shape == (2, 4)


def test_an_env_that_draws_nothing_gets_no_video_and_its_name_is_in_the_example(caplog):
    walker_tui.train(env=Panel, run_dir="run", **BRIEF)
    assert main(["export", "run", "--card"]) == 0
    text = Path("run/card/README.md").read_text("utf-8")
    assert "has no video" in caplog.text and "replay.mp4" not in text
    assert "env='toy_envs:Panel'" in text
