"""Atari games, through ale-py. docs/pixels.md describes the preprocessing and the scores."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from walker_tui.config.schema import Config
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

    from walker_tui.envs.transition import HostEnvs
    from walker_tui.plugins.task import Env

FRAME_SKIP = 4
OWN_PREPROCESSING = ("obs_type", "frameskip")  # with either, the env is taken as it comes


def is_preprocessed(env_kwargs: Mapping[str, Any]) -> bool:
    return env_kwargs.keys().isdisjoint(OWN_PREPROCESSING)


class Atari(Task[Config]):
    preset = "atari"
    tuned_presets = tuple(
        TunedPreset(f"{name}-atari", for_every_env=True) for name in ("ppo", "rainbow")
    )
    extra_presets = {"atari-pictures": lambda config: is_preprocessed(config.env_kwargs)}  # noqa: RUF012
    repeats = True
    test_episodes = 10  # a game takes thousands of steps, each of which is slow

    def owns(self, env_id: str) -> bool:
        return bool(re.fullmatch(r"ALE/\w+-v5", registered_name(env_id)))

    def usual_id(self, env_id: str) -> str:
        return env_id.removeprefix("ale_py:")

    def migrated(self, stored: dict[str, Any]) -> dict[str, Any]:
        """A run from before the key `convolutions` had no preprocessing."""
        if "convolutions" in stored:
            return stored
        return stored | {"env_kwargs": {"frameskip": FRAME_SKIP} | stored.get("env_kwargs", {})}

    def env_spec(self, recipe: EnvRecipe) -> EnvSpec:
        from walker_tui.tasks.atari.stock import spec_of

        return spec_of(recipe)

    def wrap(self, env: Env, recipe: EnvRecipe) -> Env:
        from walker_tui.tasks.atari.stock import preprocessed

        return preprocessed(env, recipe)

    def vector_envs(
        self, recipe: EnvRecipe, numbers: range, seed: int, step_limit: int | None
    ) -> HostEnvs | None:
        from walker_tui.tasks.atari.vector import AtariEnvs, can_vectorise

        return AtariEnvs(recipe, numbers, seed, step_limit) if can_vectorise(recipe) else None

    def library(self, env_id: str) -> str:
        return "ale-py"
