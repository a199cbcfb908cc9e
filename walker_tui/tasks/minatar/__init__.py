"""MinAtar's small versions of Atari games."""

from __future__ import annotations

from typing import TYPE_CHECKING

from walker_tui.config.schema import Config
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.errors import InputError
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

NAMESPACE = "MinAtar"


class MinAtar(Task[Config]):
    tuned_presets = (TunedPreset("minatar", "opencl", for_every_env=True),)

    def owns(self, env_id: str) -> bool:
        return registered_name(env_id).startswith(f"{NAMESPACE}/")

    def env_spec(self, recipe: EnvRecipe) -> EnvSpec:
        """Its package registers nothing until it is asked to."""
        import gymnasium

        if not any(spec.namespace == NAMESPACE for spec in gymnasium.registry.values()):
            try:
                from minatar.gym import register_envs
            except ModuleNotFoundError as error:
                advice = "pip install minatar"
                raise InputError(f"env {recipe.id!r} needs a package: {advice}") from error
            register_envs()
        return gymnasium.spec(recipe.name)

    def library(self, env_id: str) -> str:
        return NAMESPACE
