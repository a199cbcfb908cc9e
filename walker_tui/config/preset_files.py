"""The presets, and which of them an env gets without asking."""

from functools import cache
from importlib import resources

from walker_tui.config.yaml_text import KWARGS, Settings, parse_settings
from walker_tui.model.recipe import EnvRecipe

FOLDER = resources.files("walker_tui.config").joinpath("presets")
GENERAL, HOST, GPU = "general", "host", "gpu"
# Each is tuned for one kind of physics, and for the env and the env_kwargs that it names.
# The first that fits is taken.
DEVICE_ENV_PRESETS = ("cartpole", "hardcore")
HOST_ENV_PRESETS = ("pendulum", "lunarlander-continuous", "lunarlander")


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in FOLDER.iterdir())


def _text(name: str) -> str:
    return FOLDER.joinpath(f"{name}.yaml").read_text(encoding="utf-8")


@cache
def preset(name: str) -> Settings:
    return parse_settings(_text(name), f"preset {name}")


def preset_descriptions() -> dict[str, str]:
    """The opening comment of each preset that a run can start from, the walker's first."""
    names = sorted(set(preset_names()) - {GENERAL}, key=lambda n: (n != "walker", n == HOST, n))
    return {name: _text(name).splitlines()[0].removeprefix("# ") for name in names}


def presets_beneath(env: EnvRecipe, host_physics: bool, on_gpu: bool) -> Settings:
    """What lies between the defaults and the user's own settings."""
    settings: Settings = {}
    if not env.is_walker:
        settings |= preset(GENERAL)
    if host_physics:
        settings |= preset(HOST)
    tuned = map(preset, HOST_ENV_PRESETS if host_physics else DEVICE_ENV_PRESETS)
    settings |= next((each for each in tuned if _fits(each, env)), {})
    return settings | preset(GPU) if on_gpu and env.is_walker else settings


def _fits(settings: Settings, env: EnvRecipe) -> bool:
    asked = {"env": env.id} | {f"{KWARGS}.{name}": value for name, value in env.kwargs.items()}
    naming = (key for key in settings if key == "env" or key.startswith(KWARGS))
    return all(asked.get(key) == settings[key].value for key in naming)
