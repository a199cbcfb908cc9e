import numpy as np
import pytest
from parallel_envs import errands_class

import walker_tui
from walker_tui.errors import InputError
from walker_tui.host.joint_env import JointEnv


def test_an_agent_that_has_left_is_not_asked_for_an_action():
    env = JointEnv(errands_class()())
    env.reset(seed=0)
    number = env.parallel.number
    env.step(np.array([[number], [(number + 1) % 3], [number + 0.25]]))
    assert env.rows["is_present"].tolist() == [1, 0, 1]
    assert env.rows["terminated"].tolist() == [0, 1, 0]
    assert env.rows["reward"][[0, 2]].tolist() == [1, 0.75]
    assert env.rows["forbidden"].tolist() == [np.eye(3)[number].tolist(), [0] * 3, [0] * 3]
    for _ in range(5):
        number = env.parallel.number
        _, reward, terminated, truncated, _ = env.step(np.array([[number], [np.nan], [number]]))
    assert (reward, terminated, truncated) == (pytest.approx(2 / 3), False, True)
    assert env.rows["score"][[0, 2]].tolist() == [6, 5.75]
    assert env.rows["truncated"].tolist() == [1, 0, 1]


def test_an_agent_may_join_late_and_vanish_without_a_word():
    class Visited(errands_class()):
        def reset(self, seed=None, options=None):
            super().reset(seed)
            self.agents = ["aimer"]
            return self._show(self.agents)

        def step(self, actions):
            self.steps += 1
            self.agents = ["aimer", "picker_1"] if self.steps == 1 else ["aimer"]
            observations, infos = self._show(self.agents)
            return observations, {}, {}, {}, infos

    env, seen = JointEnv(Visited()), []
    env.reset(seed=0)
    for _ in range(2):
        env.step(env.action_space.sample())
        seen.append(env.rows[["is_present", "terminated"]].tolist())
    assert seen == [[(0, 0), (1, 0), (1, 0)], [(0, 0), (0, 1), (1, 0)]]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda r: r[:4], r"step\(\) should return \(observations, rewards"),
        (lambda r: (r[0], 1.0, *r[2:]), "rewards should be a dict by agent"),
        (lambda r: (r[0], {"ghost": 1}, *r[2:]), "'ghost', which possible_agents does not"),
        (lambda r: ({}, *r[1:]), "is among its agents, but has no observation"),
        (lambda r: (r[0] | {"aimer": [1, 2]}, *r[1:]), r"for aimer, .* shape \(2,\), not \(1,\)"),
        (lambda r: (r[0], r[1] | {"aimer": np.nan}, *r[2:]), "NaN or infinite"),
    ],
)
def test_an_env_that_breaks_the_api_is_refused_before_a_run_is_written(spoil, complaint, tmp_path):
    class Broken(errands_class()):
        def step(self, actions):
            return spoil(super().step(actions))

    with pytest.raises(InputError, match=complaint):
        walker_tui.train(env=Broken, backend="torch")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"algorithm": "rainbow"}, "has one agent, but .* has 3: ppo can learn it"),
        ({"wrappers": "ClipAction"}, "`wrappers` are for one agent"),
        ({"env_backend": "opencl"}, "has no kernel"),
        ({"agents.frozen": "picker,aimer"}, "nothing would be learned"),
        ({"agents.frozen": "pickers"}, "The policies are picker, aimer"),
        ({"agents.start_from": {"aimer": "nowhere"}}, r"agents\.start_from: aimer: nowhere"),
        ({"env": "mpe2.simple_v3:env"}, "its agents take turns"),
        ({"env": "walker_tui/Tag-v1"}, "did you mean walker_tui/Tag-v0"),
        ({"env": "mpe/simple_sprad-v4"}, "simple_sprad"),
        ({"env": "walker_tui/Tag-v0", "env_kwargs": {"side": 1}}, "side is 1, but should be"),
    ],
)
def test_what_does_not_go_with_many_agents_is_refused(settings, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        walker_tui.train({"env": errands_class(), "compute_chain": "torch"} | settings)
    assert not (tmp_path / "runs").exists()
