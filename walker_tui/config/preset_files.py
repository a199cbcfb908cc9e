"""The presets, and which of them an env gets without asking."""

from functools import cache
from importlib import resources

from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import KWARGS, Settings, parse_settings
from walker_tui.model.recipe import EnvRecipe

FOLDER = resources.files("walker_tui.config").joinpath("presets")
GENERAL, HOST, GPU, RAINBOW, GAMES = "general", "host", "gpu", "rainbow", "games"
# Each is tuned for the env and the env_kwargs that it names, and PPO's for one kind of physics.
# The first that fits is taken.
GAME_PRESETS = ("tictactoe", "connect-four")
DEVICE_ENV_PRESETS = ("cartpole", "hardcore", *GAME_PRESETS)
HOST_ENV_PRESETS = ("pendulum", "lunarlander-continuous", "lunarlander", *GAME_PRESETS)
RAINBOW_PRESETS = ("rainbow-cartpole", "rainbow-acrobot", "rainbow-lunarlander")


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in FOLDER.iterdir())


def _text(name: str) -> str:
    return FOLDER.joinpath(f"{name}.yaml").read_text(encoding="utf-8")


@cache
def preset(name: str) -> Settings:
    return parse_settings(_text(name), f"preset {name}")


def preset_descriptions() -> dict[str, str]:
    """The opening comment of each preset that a run can start from, the walker's first."""
    names = sorted(
        set(preset_names()) - {GENERAL, RAINBOW, GAMES}, key=lambda n: (n != "walker", n == HOST, n)
    )
    return {name: _text(name).splitlines()[0].removeprefix("# ") for name in names}


def presets_beneath(asked: Config, host_physics: bool, on_gpu: bool) -> Settings:
    """What lies between the defaults and the user's own settings."""
    env, is_rainbow = asked.recipe(), asked.algorithm == RAINBOW
    tuned = HOST_ENV_PRESETS if host_physics else DEVICE_ENV_PRESETS
    own = [name for name in (RAINBOW_PRESETS if is_rainbow else tuned) if _fits(preset(name), env)]
    layers = {
        GENERAL: not env.is_walker,
        HOST: host_physics,
        RAINBOW: is_rainbow,
        GAMES: env.game is not None,
        **dict.fromkeys(own[:1], True),
        GPU: on_gpu and env.is_walker,
    }
    chosen = (preset(name) for name, applies in layers.items() if applies)
    return {key: setting for settings in chosen for key, setting in settings.items()}


def _fits(settings: Settings, env: EnvRecipe) -> bool:
    asked = {"env": env.id} | {f"{KWARGS}.{name}": value for name, value in env.kwargs.items()}
    naming = (key for key in settings if key == "env" or key.startswith(KWARGS))
    return all(asked.get(key) == settings[key].value for key in naming)
