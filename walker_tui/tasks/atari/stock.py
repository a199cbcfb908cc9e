"""ale-py's own env, inside Gymnasium's preprocessing. Every score comes from this one."""

from dataclasses import replace
from importlib import import_module

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation, TimeLimit

from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.host.flat_env import Env
from walker_tui.tasks.atari import FRAME_SKIP, is_preprocessed

STACK, SIDE = 4, 84


def spec_of(recipe: EnvRecipe) -> EnvSpec:
    try:
        ale_py, _ = map(import_module, ("ale_py", "cv2"))
    except ModuleNotFoundError as error:
        advice = "pip install ale-py opencv-python-headless"
        raise InputError(f"env {recipe.id!r} needs {error.name}: {advice}") from error
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # or each copy prints a banner
    spec = gymnasium.spec(recipe.name)
    # The wrapper skips the frames instead, since it must see the last two of each four.
    own = {"frameskip": 1, "obs_type": "grayscale"} if is_preprocessed(recipe.kwargs) else {}
    return replace(spec, kwargs=spec.kwargs | own)


def frame_limit(recipe: EnvRecipe) -> int:
    return int((spec_of(recipe).kwargs | recipe.kwargs)["max_num_frames_per_episode"] or 0)


def preprocessed(env: Env, recipe: EnvRecipe) -> Env:
    """It changes what the policy sees, and neither the game nor its rewards."""
    if not is_preprocessed(recipe.kwargs):
        return env
    limit = -(-frame_limit(recipe) // FRAME_SKIP)
    if isinstance(env, TimeLimit):  # it has to count steps, and not frames
        limit, env = env._max_episode_steps, env.env
    env = AtariPreprocessing(env, noop_max=0, frame_skip=FRAME_SKIP, screen_size=SIDE)
    env = FrameStackObservation(env, STACK, padding_type="zero")
    env.metadata = env.metadata | {"render_fps": 60 / FRAME_SKIP}
    return TimeLimit(env, limit) if limit else env
