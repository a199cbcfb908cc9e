"""What the user asked for, layered over a preset and the defaults."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from walker_tui.config.keys import all_keys, full_config_class
from walker_tui.config.preset_files import preset, preset_names, presets_beneath
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import (
    KWARGS,
    MAX_BYTES,
    Setting,
    Settings,
    parse_settings,
    parse_value,
)
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError, unnamed_module
from walker_tui.plugins import all_algorithms, all_plugins, task_for

LOCAL_FILE = Path("config.yaml")
# Names from other trainers that are too unlike ours for a spelling match.
OTHER_NAMES = {
    "learning_rate": "lr",
    "gae_lambda": "lam",
    "clip_range": "clip",
    "batch_size": "mini_batch_size",
    "total_timesteps": "steps",
    "n_timesteps": "steps",
}


@dataclass(frozen=True)
class Request:
    """A config that still depends on where the physics will run."""

    settings: Settings
    source: str | None = None  # the file or preset that was read

    def __post_init__(self) -> None:
        config, env = self.config(), self.settings.get("env")
        if env and env.is_from_file and ":" in config.env:
            raise InputError(f"{env.origin}: {unnamed_module(config.env)}")
        if not config.backends:
            offered = " or ".join(all_algorithms()[config.algorithm].backends)
            asked = ", ".join(config.compute_chain)
            raise InputError(f"compute_chain is {asked}, but {config.algorithm} needs {offered}")
        for plugin in all_plugins():
            for key, problem in plugin.config_problems(config):
                origin = self.settings[key].origin if key in self.settings else None
                raise InputError(f"{origin}: {problem}" if origin else problem)

    def recipe(self) -> EnvRecipe:
        return self.config().recipe(may_import=True)

    def config(self, host_physics: bool = False, on_gpu: bool = False) -> Config:
        asked = _with_alias_expanded(self.settings)
        settings = presets_beneath(checked(asked), host_physics, on_gpu) | asked
        clock = self.settings.get("minutes")
        if clock and clock.value is not None and "steps" not in self.settings:
            settings["steps"] = Setting(None, clock.origin)
        return checked(settings)


def _with_alias_expanded(settings: Settings) -> Settings:
    env = settings.get("env")
    if not (env and isinstance(env.value, str)):
        return settings
    name = task_for(env.value).preset_aliases.get(env.value)
    if name is None:
        return settings
    return preset(name) | settings | {"env": Setting(preset(name)["env"].value, env.origin)}


def make_request(source: str | Path | None, overrides: Settings) -> Request:
    """`source` is a file or a preset's name. Without one, ./config.yaml is read if it applies."""
    if source is None:
        local = _local_settings(overrides)
        return Request((local or {}) | overrides, None if local is None else f"./{LOCAL_FILE}")
    if str(source) in preset_names() and not Path(source).is_file():
        return Request(preset(str(source)) | overrides, f"preset {source}")
    return Request(_read(Path(source)) | overrides, str(source))


def _local_settings(overrides: Settings) -> Settings | None:
    if not LOCAL_FILE.is_file():
        return None
    settings = _read(LOCAL_FILE)
    config = checked(settings)
    if "env" in overrides and overrides["env"].value != config.env:
        return None
    # A line left at its default is no request, and must not undo a preset.
    values, defaults = flattened(config.model_dump()), flattened(checked({}).model_dump())
    return {key: each for key, each in settings.items() if values.get(key) != defaults.get(key)}


def _read(path: Path) -> Settings:
    if not path.expanduser().exists():
        raise InputError(f"{path}: no such file or preset (presets: {', '.join(preset_names())})")
    return parse_settings(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    """Enough of a file to tell whether it is too large."""
    try:
        with path.expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def from_assignments(assignments: Iterable[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: should be KEY=VALUE")
        key = key.strip()
        settings |= from_values({key: parse_value(key, text, f"--set {key}")}, "--set")
    return settings


def from_values(values: Mapping[str, Any], origin: str, is_from_file: bool = False) -> Settings:
    return {key: Setting(value, origin, is_from_file) for key, value in flattened(values).items()}


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and not key.startswith(f"{KWARGS}."):
            flat |= flattened(value, f"{key}.")
        else:
            flat[key] = value
    return flat


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flattened`."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, dot, name = key.partition(".")
        (tree.setdefault(section, {}) if dot else tree)[name or key] = value
    return tree


def checked(settings: Settings) -> Config:
    known = [key for key in all_keys() if key != KWARGS]
    config_class, values = full_config_class(), {}
    for key, setting in settings.items():
        section, dot, _ = key.partition(".")
        if key == f"{KWARGS}.render_mode":
            raise InputError(f"{setting.origin}: {key} cannot be set: --render opens a window")
        if key in known or (dot and section == KWARGS):
            values[key] = setting.value
        elif not (key in config_class.model_fields and setting.value is None):  # an empty section
            raise InputError(f"{setting.origin}: {_unknown(key, known)}")
    try:
        config = config_class.model_validate(nested(values))
    except ValidationError as error:
        problem = error.errors()[0]
        path = ".".join(map(str, problem["loc"]))
        key = next(key for key in settings if f"{path}.".startswith(f"{key}."))
        allowed = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        origin, value = settings[key].origin, reprlib.repr(settings[key].value)
        raise InputError(f"{origin}: {key} is {value}, but {allowed}") from error
    return config


def _unknown(key: str, known: list[str]) -> str:
    if key == KWARGS:
        return f"{key} is a section, with the env's own keys"
    if inside := [name for name in known if name.startswith(f"{key}.")]:
        return f"{key} is a section, with the keys {', '.join(inside)}"
    nearest = OTHER_NAMES.get(key) or difflib.get_close_matches(key, all_keys(), 1, 0.0)[0]
    return f"unknown key {reprlib.repr(key)}; the nearest is {nearest}"
