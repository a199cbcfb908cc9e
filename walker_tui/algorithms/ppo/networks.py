"""The actor and the critic."""

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.arrays import Tensors
from walker_tui.envs.actions import Choices
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture, Network
from walker_tui.networks.initialisation import orthogonal_weights
from walker_tui.networks.policy_heads import LOG_STD, CategoricalHead, GaussianHead
from walker_tui.networks.torsos import mlp

ACTOR_HEAD_GAIN, CRITIC_HEAD_GAIN = 0.01, 1.0


def actor_and_critic(facts: EnvFacts, config: PPOConfig) -> Architecture:
    actions = facts.actions
    actor = mlp("actor", facts.inputs, config.hidden, actions.size, config.activation)
    critic = mlp("critic", facts.inputs, config.hidden, 1, config.activation)
    if isinstance(actions, Choices):
        return Architecture((actor, critic), CategoricalHead())
    return Architecture((actor, critic), GaussianHead(actions.size, config.squash_actions))


def critic_of(architecture: Architecture) -> Network:
    return architecture.networks[1]


def is_discrete(architecture: Architecture) -> bool:
    return isinstance(architecture.policy_head, CategoricalHead)


def initial_weights(
    architecture: Architecture, config: PPOConfig, random: np.random.Generator
) -> Tensors:
    weights = orthogonal_weights(architecture, random, (ACTOR_HEAD_GAIN, CRITIC_HEAD_GAIN))
    if not is_discrete(architecture):
        weights[LOG_STD][:] = config.initial_log_std
    if config.reward.normalise:  # so that the first returns measure the rewards alone
        weights[critic_of(architecture).heads[0].weight][:] = 0
    return weights
