"""Training on the planar MuJoCo envs, and SAC on Ant."""

from collections.abc import Iterator
from importlib.util import find_spec

from walker_tui.bench.figures import Figure, Work, missing, ratio, time_in_turns
from walker_tui.bench.setting import WARM_UP_STEPS, Setting, stock_work, training_work
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import make_env

PLANAR_ENVS = ("Hopper-v5", "Walker2d-v5", "HalfCheetah-v5")
MUJOCO_HINT = "pip install 'gymnasium[mujoco]'"
STOCK_STEPS = 500
SAC_ENV, SAC_STEPS = "Ant-v5", 50


def planar(setting: Setting) -> Iterator[Figure]:
    if not find_spec("mujoco"):
        yield missing("Training on Hopper-v5", MUJOCO_HINT)
        return
    for name in PLANAR_ENVS:
        env = make_env(EnvRecipe(name))
        stock = stock_work(env, [env.action_space.sample() for _ in range(STOCK_STEPS)])
        ours = training_work(setting.trainer(env=name), WARM_UP_STEPS)
        rates = time_in_turns({"ours": ours, "stock": stock}, setting.repeats)
        yield Figure(f"Training on {name}", "steps/s", rates["ours"])
        yield ratio(f"{name} over one stock env", rates["ours"], rates["stock"])


def sac(setting: Setting) -> Iterator[Figure]:
    """Both have Stable-Baselines3's defaults: a minibatch of 256 for each step, at 256-256."""
    name = "SAC on Ant-v5, over Stable-Baselines3"
    if not all(map(find_spec, ("mujoco", "stable_baselines3"))):
        yield missing(name, f"{MUJOCO_HINT} stable-baselines3")
        return
    trainer = setting.trainer(env=SAC_ENV, algorithm="sac", policy="MlpPolicy")
    ours = training_work(trainer, warm_up_steps=SAC_STEPS * 4)  # past `learning_starts`
    rates = time_in_turns({"ours": ours, "theirs": _stable_baselines_work()}, setting.repeats)
    yield Figure("SAC on Ant-v5", "steps/s", rates["ours"])
    yield ratio(name, rates["ours"], rates["theirs"])


def _stable_baselines_work() -> Work:
    from stable_baselines3 import SAC

    model = SAC("MlpPolicy", make_env(EnvRecipe(SAC_ENV)), device="cpu")
    model.learn(model.learning_starts)

    def work() -> float:
        model.learn(SAC_STEPS, reset_num_timesteps=False)
        return SAC_STEPS

    return work
