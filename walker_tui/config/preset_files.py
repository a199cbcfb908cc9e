"""The presets, and which of them a run gets without asking."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

from walker_tui.config.env_kwargs import KWARGS
from walker_tui.config.schema import Config
from walker_tui.config.stored_values import to_stored
from walker_tui.config.yaml_text import Settings, parse_settings
from walker_tui.plugins import DEFAULT_ALGORITHM, DEFAULT_ENV, all_algorithms, all_plugins, task_for

GENERAL, HOST, COMPILED, COMPILED_SHORT = "general", "host", "compiled", "compiled-short"
SHORT_RUN_STEPS = 2_000_000  # up to which steps are scarcer than time, as they are on the host

Physics = Literal["opencl", "compiled", "gymnasium"]


@cache
def _files() -> dict[str, Path]:
    folders = [*(plugin.folder for plugin in all_plugins()), Path(__file__).parent]
    files: dict[str, Path] = {}
    for file in (file for folder in folders for file in folder.glob("presets/*.yaml")):
        if files.setdefault(file.stem, file) != file:
            raise TypeError(f"two presets are named {file.stem}: {files[file.stem]} and {file}")
    return files


def preset_names() -> list[str]:
    return sorted(_files())


def _text(name: str) -> str:
    return _files()[name].read_text(encoding="utf-8")


@cache
def preset(name: str) -> Settings:
    settings = parse_settings(_text(name), f"preset {name}")
    return {key: replace(each, is_inherited=True) for key, each in settings.items()}


def preset_descriptions() -> dict[str, str]:
    """The opening comment of each preset that a run can start from. The defaults come first."""

    def place(name: str) -> tuple[bool, bool]:
        is_default = {key: each.value for key, each in preset(name).items()} == {"env": DEFAULT_ENV}
        return not is_default, name == HOST

    foundations = {GENERAL, COMPILED, COMPILED_SHORT, *(plugin.preset for plugin in all_plugins())}
    foundations |= {name for plugin in all_plugins() for name in plugin.extra_presets}
    names = sorted((name for name in preset_names() if name not in foundations), key=place)
    return {name: _text(name).splitlines()[0].removeprefix("# ") for name in names}


def over_presets(asked: Settings, config: Config, physics: Physics, on_gpu: bool) -> Settings:
    """The settings that were asked for, which give `config`, laid over the presets that apply."""
    task, algorithm = task_for(config.env), all_algorithms()[config.algorithm]
    backend = "gymnasium" if physics == "gymnasium" else "opencl"
    is_short = (config.steps or math.inf) <= SHORT_RUN_STEPS
    fitting = (
        each
        for each in (*task.tuned_presets, *algorithm.tuned_presets)
        if each.physics in (None, backend)
        and _fits(preset(each.name), config, [config.env] if each.for_every_env else each.also_for)
        and each.suits(config)
    )
    tuned = next(fitting, None)
    extras = {**task.extra_presets, **algorithm.extra_presets}
    names = [
        None if task.suits_defaults else GENERAL,
        {"gymnasium": HOST, "compiled": COMPILED_SHORT if is_short else COMPILED}.get(physics),
        algorithm.preset,
        task.preset,
        tuned and tuned.name,
        *(name for name, suits in extras.items() if suits(config)),
    ]
    beneath = {key: setting for name in names if name for key, setting in preset(name).items()}
    if on_gpu and (name := (tuned and tuned.on_gpu) or task.gpu_preset):
        # The task's other presets were tuned on CPUs, so they give way even if they were named.
        siblings = [preset(file.stem) for file in task.folder.glob("presets/*.yaml")]
        own = {k: v for k, v in asked.items() if all(each.get(k) != v for each in siblings)}
        return beneath | asked | preset(name) | own
    return beneath | asked


def _fits(settings: Settings, config: Config, also_for: Sequence[str]) -> bool:
    asked = {f"{KWARGS}.{name}": to_stored(value) for name, value in config.env_kwargs.items()}
    asked |= {"env": config.env, "algorithm": config.algorithm}
    named = {"algorithm": DEFAULT_ALGORITHM} | {
        key: setting.value
        for key, setting in settings.items()
        if key in ("env", "algorithm") or key.startswith(KWARGS)
    }
    if config.env in also_for:
        named["env"] = config.env
    return all(asked.get(key) == value for key, value in named.items())
