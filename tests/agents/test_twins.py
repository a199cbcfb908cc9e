import numpy as np
import pettingzoo
import pytest
from helpers import failures, opened
from parallel_envs import CROWD, ERRANDS, GRID, SMALL_CROWD, SPREAD, facts_of
from pettingzoo.test import parallel_api_test, parallel_seed_test

from walker_tui.engine.validation import agents_twin
from walker_tui.engine.validation.twin import check_twin, vouch_for
from walker_tui.envs.device_env import device_env_for
from walker_tui.errors import TwinMismatch
from walker_tui.host.joint_env import JointEnv


@pytest.fixture(autouse=True)
def fewer_states(monkeypatch):
    monkeypatch.setattr(agents_twin, "MOST_STATES", 600)


@pytest.mark.parametrize(("env", "kwargs"), [(GRID, {"side": 9}), (CROWD, SMALL_CROWD)])
def test_tag_keeps_pettingzoos_api(env, kwargs):
    parallel_api_test(pettingzoo.make("parallel", env, **kwargs), 100)
    parallel_seed_test(lambda: pettingzoo.make("parallel", env, **kwargs), 20)


@pytest.mark.parametrize(("name", "kwargs"), [(GRID, {"side": 30}), (CROWD, SMALL_CROWD)])
def test_each_script_beats_random_play(name, kwargs):
    env = JointEnv(pettingzoo.make("parallel", name, **kwargs))
    everyone, is_tagger = np.arange(len(env.agents)), env.parallel.is_tagger

    def taggers_return(is_scripted):
        total = 0
        for seed in range(4):
            env.reset(seed=seed)
            while env.rows["is_present"].any():
                both = env.scripted_actions(env.rows, everyone), env.action_space.sample()
                env.step(np.where(is_scripted[:, None], *both))
            total += env.rows["score"][is_tagger].sum()
        return total

    assert taggers_return(~is_tagger) < taggers_return(everyone >= 0) < taggers_return(is_tagger)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "kwargs"),
    [
        (GRID, {"side": 12, "taggers": 3, "max_cycles": 15}),
        (CROWD, SMALL_CROWD),
        (SPREAD, {}),
        (ERRANDS, {}),
        pytest.param(CROWD, {"taggers": 1, "runners": 3, "side": 2}, marks=pytest.mark.exhaustive),
        pytest.param(
            SPREAD,
            {"N": 4, "local_ratio": 0.2, "continuous_actions": True},
            marks=pytest.mark.exhaustive,
        ),
    ],
)
@pytest.mark.first_runtime_in_ci
def test_a_kernel_agrees_with_its_twin(device, env, kwargs):
    assert not failures(check_twin(device, device_env_for(facts_of(env, **kwargs))))


@pytest.mark.slow
def test_the_crowd_agrees_in_a_gpus_shape():
    assert not failures(check_twin(opened(0, 1), device_env_for(facts_of(CROWD, **SMALL_CROWD))))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        (
            "observation[0] = state->number",
            "observation[0] = 2 - state->number",
            "observations before.* aimer",
        ),
        ("reward = 1.0f - ", "reward = (agent == 1 ? 1.1f : 1.0f) - ", "rewards.* picker_1"),
        ("if (agent != AIMER) agents", "if (agent == 0) agents", "picker_1|terminations"),
    ],
)
def test_a_users_kernel_is_refused_if_one_agent_differs(plant_fault, right, wrong, complaint):
    plant_fault(right, wrong)
    with pytest.raises(TwinMismatch, match=complaint):
        vouch_for(opened(), device_env_for(facts_of(ERRANDS)))


@pytest.mark.slow
def test_a_neighbour_that_is_missed_is_found_out(plant_fault):
    plant_fault("<= room * room || reach >= last", "< 2 * OUT_OF_SIGHT")
    findings = check_twin(opened(), device_env_for(facts_of(CROWD, **SMALL_CROWD)))
    assert any("observations after" in name for name in failures(findings))


def test_spread_stays_on_the_host_with_an_argument_that_its_kernel_does_not_know():
    assert device_env_for(facts_of(SPREAD, N=2))
    assert not device_env_for(facts_of(SPREAD, terminate_on_success=True))
