"""Checkpoints whose checksum is right, and whose content is not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

import walker_tui
from walker_tui.cli import main
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import read_checkpoint

RUNS = ROOT / "tests/fixtures/released/runs"


def good(run="laser"):
    return read_checkpoint(RUNS / run / "best.safetensors")


def written(checkpoint, **changes):
    Path("bad").write_bytes(replace(checkpoint, **changes).to_bytes())
    return "bad"


@pytest.mark.parametrize("run", ["laser", "rainbow", "connect-four"])
def test_any_of_the_policys_tensors_spoiled_in_any_way(run):
    checkpoint = good(run)
    tensors = walker_tui.load_policy(RUNS / run).tensors()
    for name in tensors.keys() - {"observation_layout"}:
        tensor, others = tensors[name], {key: tensors[key] for key in tensors if key != name}
        spoiled = [tensor[None], np.full(tensor.shape, np.nan), np.full(tensor.shape, np.inf)]
        for each in [others, *(others | {name: bad} for bad in spoiled)]:
            with pytest.raises(InputError, match="no whole policy"):
                walker_tui.load_policy(written(checkpoint, tensors=each))


@pytest.mark.parametrize("command", ["eval", "replay", "export", "train --resume"])
def test_each_command_names_the_tensor_in_one_line(command, capsys):
    checkpoint, name = good(), "weights.actor.0.bias"
    bad = written(
        checkpoint, tensors=checkpoint.tensors | {name: checkpoint.tensors[name] * np.nan}
    )
    assert main([*command.split(), bad]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{name} is not finite" in line and list(Path().iterdir()) == [Path(bad)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"counts": {"steps": 1}}, "progress.counts.updates"),
        ({"counts": {"steps": "1", "updates": 1, "episodes": 1}}, "progress.counts.steps"),
        ({"seconds": {"training": float("nan")}}, "progress.seconds.training"),
        ({"stock_scores": [{"mean": 1.0}]}, "progress.stock_scores.0.std"),
    ],
)
def test_progress_that_is_not_whole(change, cause):
    with pytest.raises(InputError, match=cause):
        walker_tui.load_policy(written(good(), progress=good().progress | change))


def test_a_lost_layout_is_noticed_when_the_env_is_met(capsys):
    checkpoint = read_checkpoint(ROOT / "tests/fixtures/format-2.safetensors")
    del checkpoint.tensors["observation_layout"]
    assert main(["eval", written(checkpoint)]) == 2
    assert "the policy observes (45,)" in capsys.readouterr().err
