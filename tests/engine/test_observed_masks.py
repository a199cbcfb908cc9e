"""`predict` heeds the mask that an observation holds."""

from dataclasses import replace

import numpy as np
from helpers import ROOT

import walker_tui
from walker_tui.envs.observations import ObservationLayout, Part


def test_predict_takes_the_mask_from_a_dict_observation():
    policy = walker_tui.load_policy(ROOT / "tests/fixtures/released/runs/rainbow")
    moves, rest = policy.actions.size, policy.observations.size - policy.actions.size
    layout = ObservationLayout((Part(("action_mask",), (moves,)), Part(("state",), (rest,))))
    policy, masks = replace(policy, observations=layout), np.eye(moves)
    seen = {"action_mask": masks, "state": np.zeros((moves, rest))}
    assert policy.predict(seen)[0].tolist() == list(range(moves))
    assert policy.predict(seen, action_masks=masks[::-1])[0].tolist() == list(range(moves))[::-1]
    assert policy.predict({"action_mask": np.zeros(moves), "state": np.zeros(rest)})[0] in range(
        moves
    )
