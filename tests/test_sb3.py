"""Stable-Baselines3 on our vector envs. Its import is slow, so it waits for the tests."""

import gymnasium
import numpy as np
import pytest

pytestmark = pytest.mark.slow


def adapted(count, **settings):
    from walker_tui.sb3 import VecEnvAdapter

    return VecEnvAdapter(gymnasium.make_vec("walker_tui/DeviceCartPole-v0", count, **settings))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_an_episode_ends_as_stable_baselines3_expects(mode):
    envs, endings = adapted(20, autoreset_mode=mode, max_episode_steps=9), set()
    envs.seed(3)
    first = envs.reset()
    for _ in range(30):
        seen, reward, ended, infos = envs.step(np.ones(20, int))
        assert reward.all() and (np.abs(seen[ended]) <= 0.05).all()
        assert ["terminal_observation" in info for info in infos] == ended.tolist()
        for info in np.array(infos)[ended]:
            _, speed, angle, _ = info["terminal_observation"]
            assert speed > 1 and info["TimeLimit.truncated"] == (abs(angle) < np.radians(12))
            endings.add(info["TimeLimit.truncated"])
    assert endings == {False, True}
    envs.seed(3)
    assert (envs.reset() == first).all() and (envs.reset() != first).all()


def test_its_ppo_learns_what_holds_in_the_stock_env():
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecMonitor

    settings = {"n_steps": 32, "batch_size": 512, "learning_rate": 2e-3, "seed": 0}
    model = PPO("MlpPolicy", VecMonitor(adapted(64)), device="cpu", **settings).learn(20_000)
    score, _ = evaluate_policy(model, make_vec_env("CartPole-v1", 10, seed=0), deterministic=False)
    trained = np.mean([episode["r"] for episode in model.ep_info_buffer])
    # Over ten seeds, it scores 15 to 28 untrained, and 252 to 500 trained.
    assert score > 100 and trained > 50
