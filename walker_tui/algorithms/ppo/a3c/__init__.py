"""Asynchronous advantage actor-critic (Mnih and others, 2016).

Its loss is PPO's on fresh samples, where no ratio is clipped, so it shares PPO's learners.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from walker_tui.algorithms.ppo import PPO
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.config.schema import Count, whole_range
from walker_tui.errors import InputError

if TYPE_CHECKING:
    from walker_tui.cl.device import Device
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.envs.facts import EnvFacts

UNUSED_KEYS = (
    *("clip", "clip_schedule", "value_clip", "value_clip_schedule", "target_kl", "overlap"),
    *("epochs_per_update", "mini_batch_size", "vector", "max_log_std", "compensate_normaliser"),
    *("optimiser", "momentum", "weight_decay", "muon_gain", "reward.normalise"),
)


class A3CConfig(PPOConfig):
    workers: Annotated[int, whole_range(1, 256), Count] | None = None


class A3C(PPO):
    name = preset = "a3c"
    backends = ("opencl", "torch")
    learns_many_agents = False
    config_keys = A3CConfig
    stable_baselines_preset = None
    format_1_config = {}  # noqa: RUF012
    extra_presets = {}  # noqa: RUF012
    needs_host_envs = True
    tunables = PPO.tunables[:1]

    def idle_keys(self, config: PPOConfig) -> Iterable[tuple[str, str]]:
        yield from super().idle_keys(config)
        yield from ((key, "algorithm is a3c") for key in UNUSED_KEYS)

    def check_env(self, facts: EnvFacts) -> None:
        from walker_tui.plugins import task_for

        super().check_env(facts)
        if task_for(facts.recipe.id).has_opponent:
            raise InputError(
                f"a3c has no self-play, which {facts.recipe.id} needs: ppo can learn it"
            )
        if facts.recipe.code.stays_in_process:
            raise InputError("a3c's workers each make the env, so pass a class or a function")

    def trainer(self, config: PPOConfig, resources: Resources) -> Trainer[PPOConfig]:
        from walker_tui.algorithms.ppo.a3c.trainer import A3CTrainer

        assert isinstance(config, A3CConfig)
        return A3CTrainer(config, resources, config.workers)

    def check_kernels(self, device: Device, facts: EnvFacts) -> Iterable[Finding]:
        """PPO's part has checked them."""
        return ()
