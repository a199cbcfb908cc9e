"""Neural fictitious self-play (Heinrich and Silver, 2016). trainer.py is the place to start."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from walker_tui.algorithms.nfsp.charts import CHARTS
from walker_tui.algorithms.nfsp.config import NFSPConfig
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import torso_for, with_head
from walker_tui.plugins import task_for
from walker_tui.plugins.algorithm import Algorithm, MemoryNeeds
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding


class NFSP(Algorithm[NFSPConfig]):
    name = "nfsp"
    backends = ("opencl", "torch")
    needs_discrete_actions = plays_both_sides = True
    config_keys = NFSPConfig
    fixed_keys = ("nfsp.buffer_size", "nfsp.reservoir_size")
    preset = "nfsp"
    tuned_presets = (TunedPreset("nfsp-kuhn", "opencl"), TunedPreset("nfsp-leduc", "opencl"))
    charts = CHARTS

    def config_problems(self, config: NFSPConfig) -> Iterable[tuple[str, str]]:
        if config.algorithm == self.name and config.normalise_observations:
            yield "normalise_observations", "nfsp cannot normalise observations"

    def idle_keys(self, config: NFSPConfig) -> Iterable[tuple[str, str]]:
        yield from config.idle_optimiser_keys()

    def check_env(self, facts: EnvFacts) -> None:
        super().check_env(facts)
        if not task_for(facts.recipe.id).rules(facts.recipe):
            raise InputError(
                f"algorithm is nfsp, which needs a game of two players, "
                f"but {facts.recipe.id} is none: ppo can learn it"
            )

    def features(self, task: Task[Any], recipe: EnvRecipe) -> None:
        return None

    def architecture(self, facts: EnvFacts, config: NFSPConfig) -> Architecture:
        """The average policy, which acts, and the action values of the best response."""
        facts = replace(facts, extra_inputs=0)
        networks = (
            with_head(name, torso_for(name, facts, config), facts.actions.size)
            for name in ("average", "response")
        )
        return Architecture(tuple(networks), CategoricalHead())

    def trainer(self, config: NFSPConfig, resources: Resources) -> Trainer[NFSPConfig]:
        from walker_tui.algorithms.nfsp.trainer import build_trainer

        return build_trainer(config, resources, self.architecture(resources.facts, config))

    def memory_needs(
        self, facts: EnvFacts, config: NFSPConfig, device: Device | None
    ) -> MemoryNeeds:
        from walker_tui.algorithms.nfsp.memory import memory_needs

        return memory_needs(facts, config, self.architecture(facts, config), device)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        from walker_tui.checks.learner import LearnerCase, check_learner
        from walker_tui.envs.device_env import device_env_for

        if task_for(facts.recipe.id).has_opponent and device_env_for(facts):
            # Sizes that fill no tile.
            settings = {"mini_batch_size": 100, "lr": 3e-3, "normalise_observations": False}
            case = LearnerCase(facts, 70, 12, "opencl", {"hidden": (50, 7)}, settings)
            yield check_learner(device, self, case)
