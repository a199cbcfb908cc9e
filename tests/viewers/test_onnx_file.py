import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from helpers import ROOT

import walker_tui
from walker_tui.cli import main
from walker_tui.envs.actions import ActionBounds
from walker_tui.envs.observations import ObservationLayout, Part
from walker_tui.errors import WalkerError
from walker_tui.viewers.onnx_file import largest_error, to_onnx

WALKER_RUN = ROOT / "tests/fixtures/released/runs/laser"  # its actions reach their bounds


def test_an_exported_policy_acts_as_the_original():
    assert main(["export", str(WALKER_RUN), "-o", "walker.onnx"]) == 0
    policy = walker_tui.load_policy(WALKER_RUN)
    observations = np.random.default_rng(1).normal(size=(70, 25)).astype(np.float32)
    (actions,) = onnxruntime.InferenceSession("walker.onnx").run(["action"], {"obs": observations})
    assert actions == pytest.approx(policy.predict(observations)[0], abs=1e-4)
    assert np.abs(actions).max() == 1


def test_export_keeps_tanh_and_bounds_and_notices_a_wrong_graph():
    policy = walker_tui.load_policy(WALKER_RUN)
    networks = policy.architecture.networks
    with_tanh = tuple(replace(n, torso=replace(n.torso, activation="tanh")) for n in networks)
    other = replace(
        policy,
        architecture=replace(policy.architecture, networks=with_tanh),
        actions=ActionBounds(np.float32([0, -2, 1, -5]), np.float32([1, 2, 9, -4])),
    )
    assert largest_error(to_onnx(other), other) < 1e-4
    with pytest.raises(WalkerError, match="differ"):
        largest_error(to_onnx(other), policy)


def test_an_exported_policy_heeds_the_mask_in_its_observation():
    cartpole = walker_tui.load_policy(WALKER_RUN.with_name("rainbow"))
    parts = Part(("action_mask",), (2,)), Part(("state",), (2,))
    policy = replace(cartpole, observations=ObservationLayout(parts))
    model = to_onnx(policy)
    assert largest_error(model, policy) < 1e-4
    session = onnxruntime.InferenceSession(model)
    observations = np.random.default_rng(1).normal(size=(70, 4)).astype(np.float32)
    for mask, wanted in [((1, 0), 0), ((0, 1), 1), ((0, 0), None)]:
        observations[:, :2] = mask
        (actions,) = session.run(["action"], {"obs": observations})
        assert (actions == (cartpole.act(observations) if wanted is None else wanted)).all()


def test_export_names_what_to_install(tiny_run, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "walker_tui.viewers.onnx_file")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["export", str(tiny_run), "-o", "walker.onnx"]) == 1
    assert "pip install onnx" in capsys.readouterr().err
