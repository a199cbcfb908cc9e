"""Convolutions at the Atari preset's shapes, and training on Pong."""

from collections.abc import Iterator
from importlib.util import find_spec

from walker_tui.bench.arithmetic import update_figures
from walker_tui.bench.figures import Figure, Work, missing, ratio, time_in_turns
from walker_tui.bench.setting import Setting, training_work

ENV = "ALE/Pong-v5"
PONG: dict[str, object] = {"env": ENV}
ATARI_HINT = "pip install ale-py opencv-python-headless"
# The RL Zoo's block `atari` for PPO, at the start of its schedules.
ZOO_ENVS, ZOO_STACK = 8, 4
ZOO = {"n_steps": 128, "n_epochs": 4, "batch_size": 256, "learning_rate": 2.5e-4, "clip_range": 0.1}


def convolutions(setting: Setting) -> Iterator[Figure]:
    if not (find_spec("ale_py") and find_spec("cv2")):
        yield missing("Update on Pong", ATARI_HINT)
        return
    # Overlap would keep half of the cores for collecting, and only the update is timed.
    trainer = setting.trainer(**PONG, optimiser="adam", overlap=False)
    yield from update_figures(setting, trainer, "Update on Pong")


def atari(setting: Setting) -> Iterator[Figure]:
    if not all(map(find_spec, ("ale_py", "cv2", "stable_baselines3"))):
        yield missing("Pong, over Stable-Baselines3", f"{ATARI_HINT} stable-baselines3")
        return
    trainer = setting.trainer(**PONG)
    contenders = {"ours": _several(training_work(trainer)), "theirs": _stable_baselines_work()}
    rates = time_in_turns(contenders, setting.repeats)
    yield Figure("Training on Pong", "steps/s", rates["ours"])
    yield ratio("Pong, over Stable-Baselines3", rates["ours"], rates["theirs"])


def _several(work: Work) -> Work:
    """About as long as one of the other side's updates."""
    return lambda: sum(work() for _ in range(4))


def _stable_baselines_work() -> Work:
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    # Its own wrapper skips the frames.
    envs = make_atari_env(ENV, ZOO_ENVS, seed=0, env_kwargs={"frameskip": 1})
    model = PPO("CnnPolicy", VecFrameStack(envs, ZOO_STACK), ent_coef=0.01, device="cpu", **ZOO)  # type: ignore[arg-type]
    steps = ZOO_ENVS * model.n_steps

    def work() -> float:
        model.learn(steps, reset_num_timesteps=False)
        return steps

    return work
