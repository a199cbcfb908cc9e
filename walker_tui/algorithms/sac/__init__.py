"""Soft actor-critic (Haarnoja and others, 2018), with twin critics and a tuned temperature."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from walker_tui.algorithms.sac.charts import CHARTS
from walker_tui.algorithms.sac.config import SACConfig
from walker_tui.algorithms.sac.networks import actor_and_critics
from walker_tui.algorithms.sac.other_names import OTHER_NAMES
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.plugins.algorithm import Algorithm, MemoryNeeds
from walker_tui.plugins.base import TunedPreset

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding


class SAC(Algorithm[SACConfig]):
    name = preset = "sac"
    backends = ("opencl", "layers", "torch")
    config_keys = SACConfig
    other_names = OTHER_NAMES
    stable_baselines_preset = "sb3-sac"
    tuned_presets = (TunedPreset("sac-pendulum"),)
    charts = CHARTS

    def config_problems(self, config: SACConfig) -> Iterable[tuple[str, str]]:
        if config.algorithm == self.name and config.has_own_torso:
            yield "torso", "sac takes no torso of your own: ppo does"

    def idle_keys(self, config: SACConfig) -> Iterable[tuple[str, str]]:
        return config.idle_optimiser_keys()

    def check_env(self, facts: EnvFacts) -> None:
        super().check_env(facts)
        if facts.actions.choice_counts:
            raise InputError(
                "algorithm is sac, which needs continuous actions, "
                f"but {facts.recipe.id} has {facts.actions}: ppo can learn it"
            )

    def architecture(self, facts: EnvFacts, config: SACConfig) -> Architecture:
        return actor_and_critics(facts, config)

    def trainer(self, config: SACConfig, resources: Resources) -> Trainer[SACConfig]:
        from walker_tui.algorithms.sac.trainer import build_trainer

        return build_trainer(config, resources)

    def memory_needs(
        self, facts: EnvFacts, config: SACConfig, device: Device | None
    ) -> MemoryNeeds:
        from walker_tui.engine.training.replay_memory import replay_memory_needs

        architecture = actor_and_critics(facts, config)
        return replay_memory_needs(architecture, facts, config, device, config.sac.buffer_size)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        from walker_tui.algorithms.sac.checks import cases_for
        from walker_tui.checks.learner import check_learner

        return (check_learner(device, self, case) for case in cases_for(facts))
