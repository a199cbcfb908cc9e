"""Puts together the learner, the collector and the trainer that suit a run's resources."""

import math

from walker_tui.algorithms.ppo.config import AgentsSection, PPOConfig
from walker_tui.algorithms.ppo.data import Learner
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.fused_collector import FusedCollector
from walker_tui.algorithms.ppo.fused_trainer import FusedTrainer, updates_at_once
from walker_tui.algorithms.ppo.horizon import TimeLimit
from walker_tui.algorithms.ppo.host_collector import HostCollector
from walker_tui.algorithms.ppo.host_trainer import HostTrainer, OverlappingTrainer
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.algorithms.ppo.trainer import PPOTrainer
from walker_tui.engine.data.env_groups import WorkerEnvs
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture
from walker_tui.plugins import task_for


def time_limit(config: PPOConfig, facts: EnvFacts) -> TimeLimit | None:
    """An episode that `max_steps` cuts short would go on when scored, so it always bootstraps."""
    cuts_short = (config.max_steps or math.inf) < (facts.step_limit or math.inf)
    return None if config.bootstrap_time_outs or cuts_short else TimeLimit(config.gamma)


def build_learner(
    resources: Resources,
    architecture: Architecture,
    envs: int,
    padding: int = 0,
    takes_bytes: bool = False,
) -> Learner:
    if device := resources.learner_device:
        steps = resources.config.rollout_steps
        return DeviceLearner(device, architecture, steps, envs, padding, takes_bytes)
    from walker_tui.algorithms.ppo.torch_learner import TorchLearner

    return TorchLearner(resources.torch_model(architecture))


def build_trainer(config: PPOConfig, resources: Resources) -> PPOTrainer:
    facts = resources.facts
    if config.agents != AgentsSection() and resources.listener:
        resources.listener.warn(f"The keys of `agents` have no effect: {config.env} has one agent")
    architecture = actor_and_critic(facts, config)
    shaping, limit = task_for(config.env).shaping(config, 0.0), time_limit(config, facts)
    can_fuse = resources.learner_device and shaping.kernel_file and not config.memory
    resident = resources.resident_envs() if can_fuse else None
    takes_bytes = not resident and architecture.takes_bytes(facts.observes_bytes)
    learner = build_learner(resources, architecture, config.num_envs, takes_bytes=takes_bytes)
    if config.overlap and resources.device_env and resources.listener:
        resources.listener.warn("overlap has no effect, because the envs are on the device")
    if resident and isinstance(learner, DeviceLearner):
        slots = updates_at_once(config, learner.model.layout.flops)
        fused = FusedCollector(learner, resident, shaping, limit, slots, config.reward.limit)
        return FusedTrainer(config, resources, learner, fused)
    collector = HostCollector(config, architecture, resources.env_groups(), facts, limit)
    overlaps = config.overlap and isinstance(collector.envs, WorkerEnvs)
    if overlaps and isinstance(learner, DeviceLearner):
        learner.model.share_cores()
    trainer = OverlappingTrainer if overlaps else HostTrainer
    return trainer(config, resources, learner, collector)
