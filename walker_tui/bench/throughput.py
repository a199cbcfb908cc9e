"""Steps a second: of the physics, and of whole training, against the usual tools."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.bench.figures import Figure, Work, missing, ratio, time_in_turns
from walker_tui.bench.setting import WARM_UP_STEPS, Setting, stock_work, training_work
from walker_tui.children import Child
from walker_tui.cl.choice import DeviceWish
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.machine import usable_cores
from walker_tui.tasks.walker.ids import WALKER

STOCK_STEPS = 200
VECTOR_ENVS, GPU_VECTOR_ENVS, ENVPOOL_ENVS = 1024, 16_384, 64
HOST_ENVS = ("CartPole-v1", "Acrobot-v1", "LunarLander-v3")
SB3_HINT = "pip install stable-baselines3"
# The RL Zoo's PPO for the walker. Its rollouts are 2,048 steps an env; these are shorter, which
# changes neither the work a step nor the minibatches.
ZOO_ENVS = 32
ZOO = {"n_steps": 64, "batch_size": 64, "n_epochs": 10, "gamma": 0.999, "clip_range": 0.18}
GROWTH = 10


def _random_actions(*shape: int) -> Any:
    return np.random.default_rng(0).uniform(-1, 1, (*shape, 4)).astype(np.float32)


def _stock_work() -> Work:
    return stock_work(gymnasium.make(WALKER), _random_actions(STOCK_STEPS))


def _vector_work(envs: Any, count: int) -> Work:
    actions = _random_actions(20, count)
    envs.reset()

    def work() -> float:
        for action in actions:
            envs.step(action)
        return len(actions) * count

    return work


def _sb3_work(env_id: str, envs: int, **settings: Any) -> Work:
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    model = PPO(
        "MlpPolicy", VecNormalize(make_vec_env(env_id, envs, seed=0)), device="cpu", **settings
    )

    def work() -> float:
        model.learn(model.n_steps * envs, reset_num_timesteps=False)
        return model.n_steps * envs

    return work


def physics(setting: Setting) -> Iterator[Figure]:
    count = VECTOR_ENVS if setting.device.is_cpu else GPU_VECTOR_ENVS
    ours = gymnasium.make_vec("walker_tui/DeviceWalker-v0", count, device=setting.device_choice)
    contenders = {"ours": _vector_work(ours, count), "stock": _stock_work()}
    if find_spec("envpool"):
        pool = import_module("envpool").make_gymnasium(WALKER, num_envs=ENVPOOL_ENVS)
        contenders["envpool"] = _vector_work(pool, ENVPOOL_ENVS)
    rates = time_in_turns(contenders, setting.repeats)
    yield Figure("One stock env", "steps/s", rates["stock"], "random actions")
    yield Figure("Device physics", "steps/s", rates["ours"], f"a vector env of {count:,}")
    yield ratio("Device physics over one stock env", rates["ours"], rates["stock"])
    if "envpool" in rates:
        yield ratio("Device physics over EnvPool", rates["ours"], rates["envpool"])
    else:
        yield missing("Device physics over EnvPool", "pip install envpool")


def training(setting: Setting) -> Iterator[Figure]:
    contenders = {
        "stock": _stock_work(),
        "ours": training_work(setting.trainer(), WARM_UP_STEPS),
        "twice": training_work(
            setting.trainer(epochs_per_update=2, optimiser="adam"), WARM_UP_STEPS
        ),
    }
    if find_spec("stable_baselines3"):
        contenders["sb3"] = _sb3_work(WALKER, ZOO_ENVS, **ZOO)
    rates = time_in_turns(contenders, setting.repeats)
    yield Figure("Training", "steps/s", rates["ours"], "the defaults")
    yield ratio("Training over one stock env", rates["ours"], rates["stock"])
    yield ratio("The same with 2 epochs of Adam", rates["twice"], rates["stock"])
    if "sb3" in rates:
        yield Figure("Stable-Baselines3", "steps/s", rates["sb3"], "the RL Zoo's settings")
        yield ratio("Training over Stable-Baselines3", rates["ours"], rates["sb3"])
    else:
        yield missing("Training over Stable-Baselines3", SB3_HINT)


def host(setting: Setting) -> Iterator[Figure]:
    for env in HOST_ENVS:
        name = f"Host {env} over Stable-Baselines3"
        if not find_spec("stable_baselines3"):
            yield missing(name, SB3_HINT)
            continue
        trainer = setting.trainer(env=env, env_backend="gymnasium")
        theirs = _sb3_work(env, trainer.config.num_envs, **_in_sb3s_words(trainer.config))
        rates = time_in_turns({"ours": training_work(trainer), "sb3": theirs}, setting.repeats)
        yield ratio(name, rates["ours"], rates["sb3"])


def _in_sb3s_words(config: PPOConfig) -> dict[str, object]:
    """Its default networks are already ours for these envs: two of 64-64 tanh."""
    return {
        "n_steps": config.rollout_steps,
        "batch_size": config.mini_batch_size,
        "n_epochs": config.epochs_per_update,
        "learning_rate": config.lr,
        "gamma": config.gamma,
        "gae_lambda": config.lam,
        "ent_coef": config.entropy_coef,
    }


_pinned_work: list[Work] = []  # in a child process


def _pinned_rate(device_choice: str | None, cores: int) -> float:
    if not _pinned_work:  # before the runtime counts the cores
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        os.environ["POCL_MAX_PTHREAD_COUNT"] = str(cores)
        device = open_training_device(DeviceWish(device_choice))
        setting = Setting(device, device_choice, repeats=1, seeds=0)
        _pinned_work.append(training_work(setting.trainer(), WARM_UP_STEPS))
    return time_in_turns({"ours": _pinned_work[0]}, 1)["ours"][0]


def scaling(setting: Setting) -> Iterator[Figure]:
    usual = setting.trainer()
    sizes = ("num_envs", "update_interval")
    larger = setting.trainer(**{key: GROWTH * getattr(usual.config, key) for key in sizes})
    # At the same age, in each env's own steps.
    contenders = {
        "usual": training_work(usual, WARM_UP_STEPS // GROWTH),
        "larger": training_work(larger, WARM_UP_STEPS),
    }
    rates = time_in_turns(contenders, setting.repeats)
    yield ratio(f"Steps/s with {GROWTH} times the envs", rates["larger"], rates["usual"])

    name, cores = "Training on all cores over one", usable_cores()
    if not (sys.platform == "linux" and setting.device.is_cpu and cores > 1):
        yield Figure(name, "", [], "needs Linux, and a CPU device of several cores")
        return
    with closing(Child()) as one, closing(Child()) as every:
        pairs = [
            (
                every.call(_pinned_rate, setting.device_choice, cores),
                one.call(_pinned_rate, setting.device_choice, 1),
            )
            for _ in range(setting.repeats)
        ]
    yield Figure(name, "×", [many / lone for many, lone in pairs], f"{cores} cores")
