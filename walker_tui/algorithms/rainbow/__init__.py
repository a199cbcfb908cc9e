"""Rainbow DQN (Hessel and others, 2018), each of whose parts can be switched off."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from walker_tui.algorithms.rainbow.charts import CHARTS
from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.algorithms.rainbow.network import action_values, q_network
from walker_tui.algorithms.rainbow.other_names import OTHER_NAMES
from walker_tui.arrays import Array
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins.algorithm import Algorithm, MemoryNeeds
from walker_tui.plugins.base import TunedPreset

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding

PRIOR_TEMPERATURE = 0.2  # from action values to the logits that a search starts from

# The keys that count only when a switch is in this position.
KEYS_BY_SWITCH = {
    ("noisy", True): ("initial_noise",),
    ("noisy", False): ("last_epsilon", "epsilon_share"),
    ("prioritised", True): ("priority_exponent", "first_correction"),
    ("distributional", True): ("atoms", "min_value", "max_value"),
}


class Rainbow(Algorithm[RainbowConfig]):
    name = "rainbow"
    backends = ("opencl", "layers", "torch")
    needs_discrete_actions = True
    config_keys = RainbowConfig
    fixed_keys = network_keys = tuple(
        f"rainbow.{name}"
        for name in ("duelling", "noisy", "distributional", "atoms", "min_value", "max_value")
    )
    other_names = OTHER_NAMES
    stable_baselines_preset = "sb3-dqn"
    preset = "rainbow"
    tuned_presets = tuple(
        TunedPreset(f"rainbow-{env}") for env in ("cartpole", "acrobot", "lunarlander")
    )
    charts = CHARTS

    def config_problems(self, config: RainbowConfig) -> Iterable[tuple[str, str]]:
        if np.float32(config.rainbow.min_value) >= np.float32(config.rainbow.max_value):
            yield "rainbow", "rainbow.min_value should be less than rainbow.max_value"

    def idle_keys(self, config: RainbowConfig) -> Iterable[tuple[str, str]]:
        for (switch, position), names in KEYS_BY_SWITCH.items():
            if getattr(config.rainbow, switch) != position:
                reason = f"rainbow.{switch} is {str(not position).lower()}"
                yield from ((f"rainbow.{name}", reason) for name in names)

    def architecture(self, facts: EnvFacts, config: RainbowConfig) -> Architecture:
        return q_network(facts, config)

    def trainer(self, config: RainbowConfig, resources: Resources) -> Trainer[RainbowConfig]:
        from walker_tui.algorithms.rainbow.trainer import build_trainer

        return build_trainer(config, resources)

    def predictions(self, policy: Policy, inputs: Array, legal: Array) -> tuple[Array, Array]:
        values = action_values(policy.architecture, policy.weights, inputs)
        return values / PRIOR_TEMPERATURE, np.where(legal, values, -np.inf).max(axis=1)

    def memory_needs(
        self, facts: EnvFacts, config: RainbowConfig, device: Device | None
    ) -> MemoryNeeds:
        from walker_tui.engine.training.replay_memory import replay_memory_needs

        architecture = q_network(facts, config)
        return replay_memory_needs(architecture, facts, config, device, config.rainbow.buffer_size)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        from walker_tui.algorithms.rainbow.checks import cases_for
        from walker_tui.checks.learner import check_learner

        return (check_learner(device, self, case) for case in cases_for(facts))
