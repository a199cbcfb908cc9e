"""AlphaZero (Silver and others, 2018) and MuZero (Schrittwieser and others, 2020).

Both learn from their own tree search. trainer.py is the place to start.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from walker_tui.algorithms.zero.charts import CHARTS
from walker_tui.algorithms.zero.config import ZeroConfig
from walker_tui.algorithms.zero.networks import LearnedModel, predict, zero_networks
from walker_tui.arrays import Array
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.plugins import task_for
from walker_tui.plugins.algorithm import Algorithm, MemoryNeeds
from walker_tui.plugins.base import TunedPreset
from walker_tui.plugins.task import Task
from walker_tui.search.gumbel import SearchSettings
from walker_tui.search.models import SearchModel

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding


class Zero(Algorithm[ZeroConfig]):
    learns_model: bool
    backends = ("opencl", "torch")
    needs_discrete_actions = plays_both_sides = True
    config_keys = ZeroConfig
    preset = "zero"
    charts = CHARTS

    def idle_keys(self, config: ZeroConfig) -> Iterable[tuple[str, str]]:
        yield from config.idle_optimiser_keys()
        of_model = ("unroll_steps", "model_depth", "model_coef", "state_coef")
        idle = (*(f"zero.{key}" for key in of_model), "normalise_observations")
        for key in ("zero.looks_ahead",) if self.learns_model else idle:
            yield key, f"algorithm is {self.name}"

    def architecture(self, facts: EnvFacts, config: ZeroConfig) -> Architecture:
        features = self.features(task_for(facts.recipe.id), facts.recipe)
        facts = replace(facts, extra_inputs=features.size if features else 0)
        return zero_networks(facts, config, self.learns_model)

    def features(self, task: Task[Any], recipe: EnvRecipe) -> Features | None:
        """Only whose turn it is: the search finds what a task's other features would tell."""
        return task.turn_feature(recipe)

    def search_settings(self, config: ZeroConfig) -> SearchSettings:
        return config.search_settings(config.zero.test_simulations)

    def trainer(self, config: ZeroConfig, resources: Resources) -> Trainer[ZeroConfig]:
        from walker_tui.algorithms.zero.trainer import build_trainer

        return build_trainer(config, resources, self.architecture(resources.facts, config))

    def memory_needs(
        self, facts: EnvFacts, config: ZeroConfig, device: Device | None
    ) -> MemoryNeeds:
        from walker_tui.algorithms.zero.memory import memory_needs

        return memory_needs(facts, config, self.architecture(facts, config), device)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        from walker_tui.algorithms.zero.checks import cases_for
        from walker_tui.checks.learner import check_learner

        return (check_learner(device, self, case) for case in cases_for(facts, self.learns_model))


class AlphaZero(Zero):
    name, learns_model = "alphazero", False
    tuned_presets = tuple(
        TunedPreset(f"alphazero-{env}")
        for env in ("tictactoe", "connect-four", "checkers", "chess")
    )

    def check_env(self, facts: EnvFacts) -> None:
        super().check_env(facts)
        rules = task_for(facts.recipe.id).rules(facts.recipe)
        if reason := rules.why_unsearchable() if rules else "it is no game of two players":
            raise InputError(
                f"algorithm is alphazero, which cannot search {facts.recipe.id}, because {reason}: "
                "muzero or ppo can learn it"
            )

    def predictions(self, policy: Policy, inputs: Array, legal: Array) -> tuple[Array, Array]:
        return predict(policy, inputs)


class MuZero(Zero):
    name, learns_model = "muzero", True
    fixed_keys = network_keys = ("zero.model_depth",)
    tuned_presets = (
        *(TunedPreset(f"muzero-{env}") for env in ("tictactoe", "connect-four", "cartpole")),
        TunedPreset("muzero-chess", also_for=("open_spiel/chess",)),
    )

    def search_model(self, policy: Policy) -> SearchModel:
        return LearnedModel(policy)
