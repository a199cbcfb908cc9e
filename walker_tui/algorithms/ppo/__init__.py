"""Proximal policy optimisation (Schulman and others, 2017). trainer.py is the place to start."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from walker_tui.algorithms.ppo.charts import CHARTS
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.arrays import Array
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import forward
from walker_tui.plugins.algorithm import Algorithm, MemoryNeeds, Tunable

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding


class PPO(Algorithm[PPOConfig]):
    name = "ppo"
    backends: Sequence[str] = ("opencl", "layers", "torch")
    learns_many_agents = True
    config_keys = PPOConfig
    network_keys = ("squash_actions", "memory")
    fixed_keys = (
        "initial_log_std",
        "agents.policies",
        "agents.are_rivals",
        "agents.start_from",
        *network_keys,
    )
    later_keys = ("bootstrap_time_outs", "compensate_normaliser", "max_log_std")
    stable_baselines_preset: str | None = "sb3"
    format_1_config = {  # noqa: RUF012
        "algorithm": "ppo",
        "optimiser": "adam",
        "log_std_power": 1,
        "reward.normalise": False,
    }
    tunables: Sequence[Tunable] = (
        Tunable("entropy_coef", "b", "Entropy bonus"),
        Tunable("clip", "c", "Clip range"),
    )
    extra_presets = {"memory": lambda config: config.memory > 0}  # noqa: RUF012
    charts = CHARTS

    def idle_keys(self, config: PPOConfig) -> Iterable[tuple[str, str]]:
        yield from config.idle_optimiser_keys()
        if config.value_clip is None:
            yield "value_clip_schedule", "value_clip is not set"
        if not config.memory:
            yield "sequence_steps", "memory is 0"
        if config.vector == "sync":
            yield "overlap", "vector is sync"

    def config_problems(self, config: PPOConfig) -> Iterable[tuple[str, str]]:
        if config.memory and config.has_own_torso:
            yield "memory", "memory does not go with a torso of your own"

    def architecture(self, facts: EnvFacts, config: PPOConfig) -> Architecture:
        return actor_and_critic(facts, config)

    def trainer(self, config: PPOConfig, resources: Resources) -> Trainer[PPOConfig]:
        from walker_tui.algorithms.ppo.agents.building import build_joint_trainer
        from walker_tui.algorithms.ppo.building import build_trainer
        from walker_tui.plugins import task_for

        if config.memory and (resources.facts.agents or task_for(config.env).has_opponent):
            raise InputError(f"memory is for envs with one agent, which {config.env} is not")
        return (build_joint_trainer if resources.facts.agents else build_trainer)(config, resources)

    def predictions(self, policy: Policy, inputs: Array, legal: Array) -> tuple[Array, Array]:
        (logits,), (values,) = (
            forward(network, policy.weights, inputs) for network in policy.architecture.networks
        )
        return logits, values[:, 0]

    def memory_needs(
        self, facts: EnvFacts, config: PPOConfig, device: Device | None
    ) -> MemoryNeeds:
        from walker_tui.algorithms.ppo.memory import memory_needs

        return memory_needs(facts, config, device)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        from walker_tui.algorithms.ppo.checks import cases_for
        from walker_tui.checks.learner import check_learner

        return (check_learner(device, self, case) for case in cases_for(facts))
