"""Returns that end at the time limit, in both collectors and both learners."""

import numpy as np
import pytest
from helpers import opened
from ppo_helpers import (
    NETWORK,
    UNIT,
    WALKER,
    FromTheHost,
    OneAtATime,
    config_for,
    fresh_learner,
    settings_for,
)

from walker_tui.algorithms.ppo.building import time_limit
from walker_tui.algorithms.ppo.horizon import TimeLimit
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.algorithms.ppo.torch_learner import TorchLearner
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.networks.in_torch import TorchModel
from walker_tui.tasks.walker.shaping import WalkerShaping

STEPS, ENVS, LIMIT, VALUE = 6, 3, 4, 5.0
HORIZONS = {0: [1, 1, 1, 1], 0.5: [1, 14 / 15, 12 / 15, 8 / 15], 1: [1, 0.75, 0.5, 0.25]}


@pytest.mark.parametrize("gamma", HORIZONS)
@pytest.mark.parametrize("is_fused", [True, False])
def test_nothing_is_expected_after_a_time_out_and_less_as_it_nears(is_fused, gamma):
    learner = fresh_learner(opened(), NETWORK, STEPS, ENVS)
    (head,), weights = critic_of(NETWORK).heads, learner.model.weights()
    weights[head.weight][:], weights[head.bias][:] = 0, VALUE
    learner.model.set_weights(weights)
    walkers, shaping = SteppedEnvs(opened(), WALKER, ENVS, 1, LIMIT), WalkerShaping(0.0)
    if is_fused:
        collector = OneAtATime(learner, walkers, shaping, TimeLimit(gamma))
    else:
        collector = FromTheHost(learner, walkers, TimeLimit(gamma))
    collector.collect(UNIT, 0, shaping)

    rollout, horizons = learner.get_rollout(), np.array(HORIZONS[gamma] * 2)
    assert rollout.horizon[:, 0] == pytest.approx(horizons[:STEPS], abs=1e-5)
    assert rollout.bootstrap_value[:, 0] == pytest.approx([0] * 5 + [VALUE * horizons[2]], abs=1e-5)

    # With no rewards, a whole episode's advantage is minus the value that was expected.
    twin = TorchLearner(TorchModel(NETWORK))
    twin.model.load(learner.model.state())
    twin.set_rollout(rollout)
    for each in (learner, twin):
        result = each.step_on(np.ones((STEPS, ENVS), bool), settings_for(1e-3, gamma=gamma, lam=1))
        assert result.advantages[:LIMIT, 0] == pytest.approx(-VALUE * horizons[:LIMIT], abs=1e-4)


def test_a_limit_is_found_by_watching_and_is_never_below_an_episode_s_length():
    limit, never = TimeLimit(0.99), np.array([False, False])
    assert limit.after_seeing(np.array([7, 9]), never).steps == 0
    limit = limit.after_seeing(np.array([7, 9]), np.array([False, True]))
    assert limit.steps == limit.after_seeing(np.array([1, 2]), never).steps == 9
    assert limit.after_seeing(np.array([1, 12]), never).steps == 12


@pytest.mark.parametrize(("max_steps", "ends"), [(None, True), (1600, True), (1599, False)])
def test_an_episode_that_max_steps_cuts_short_still_bootstraps(max_steps, ends):
    config = config_for(bootstrap_time_outs=False, max_steps=max_steps)
    assert (time_limit(config, WALKER.facts) is not None) == ends
