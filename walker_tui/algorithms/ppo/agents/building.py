"""Puts together the learners and the collector for an env with many agents."""

from dataclasses import replace

from walker_tui.algorithms.ppo.agents.data import JointCollector
from walker_tui.algorithms.ppo.agents.device_collector import DeviceCollector
from walker_tui.algorithms.ppo.agents.host_collector import HostCollector
from walker_tui.algorithms.ppo.agents.member import Member, NoEnvs
from walker_tui.algorithms.ppo.agents.trainer import JointTrainer
from walker_tui.algorithms.ppo.building import build_learner, time_limit
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.networks import actor_and_critic
from walker_tui.cl.agent_envs import AgentEnvs
from walker_tui.engine.training.resources import Resources
from walker_tui.plugins import task_for


def build_joint_trainer(config: PPOConfig, resources: Resources) -> JointTrainer:
    facts, device, kind = resources.facts, resources.learner_device, resources.device_env
    assert facts.agents
    roster, shaping = config.agents.roster(facts.agents), task_for(config.env).shaping(config, 0.0)
    if config.overlap and resources.listener:
        resources.listener.warn(f"overlap has no effect, because {config.env} has many agents")
    envs = None
    if device and kind and shaping.kernel_file:
        envs = AgentEnvs(device, kind, config.num_envs, config.seed, config.max_steps)

    members, spare_lanes = {}, -envs.count % envs.lanes if envs else 0
    for place, (name, numbers) in enumerate(roster.members.items()):
        own = facts.of_agent(numbers[0])
        columns, padding = len(numbers) * config.num_envs, len(numbers) * spare_lanes
        learner = build_learner(resources, actor_and_critic(own, config), columns, padding)
        members[name] = Member(config, replace(resources, facts=own), learner, NoEnvs(), place)

    learners = {name: member.learner for name, member in members.items()}
    limit, clip = time_limit(config, facts), config.reward.limit
    collector: JointCollector
    if envs:
        on_device = {n: each for n, each in learners.items() if isinstance(each, DeviceLearner)}
        collector = DeviceCollector(on_device, envs, roster, shaping, limit, clip)
    else:
        groups, steps = resources.env_groups(), config.rollout_steps
        collector = HostCollector(
            learners, groups, facts.agents, roster, steps, config.seed, limit, clip
        )
    return JointTrainer(config, resources, roster, members, collector)
