"""Atari games, through ale-py. docs/pixels.md describes the preprocessing and the scores."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from walker_tui.config.schema import Config
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

    from walker_tui.envs.transition import HostEnvs
    from walker_tui.plugins.task import Env


class Atari(Task[Config]):
    preset = "atari"
    tuned_presets = (TunedPreset("ppo-atari"), TunedPreset("rainbow-atari"))
    repeats = True
    test_episodes = 10  # a game takes thousands of steps, each of which is slow

    def owns(self, env_id: str) -> bool:
        return bool(re.fullmatch(r"ALE/\w+-v5", registered_name(env_id)))

    def usual_id(self, env_id: str) -> str:
        return env_id.removeprefix("ale_py:")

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
