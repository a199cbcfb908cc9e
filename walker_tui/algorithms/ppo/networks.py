"""The actor and the critic."""

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.arrays import Tensors
from walker_tui.envs.actions import ActionBounds, Actions, Choices
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture, Network
from walker_tui.networks.initialisation import orthogonal_weights, uniform_weights
from walker_tui.networks.policy_heads import (
    LOG_STD,
    CategoricalHead,
    GaussianHead,
    PolicyHead,
    ProductHead,
    as_product,
)
from walker_tui.networks.torsos import torso_for, with_head

ACTOR_HEAD_GAIN, CRITIC_HEAD_GAIN = 0.01, 1.0


def actor_and_critic(facts: EnvFacts, config: PPOConfig) -> Architecture:
    networks = (
        with_head(name, torso_for(name, facts, config, config.memory), outputs)
        for name, outputs in (("actor", facts.actions.size), ("critic", 1))
    )
    return Architecture(tuple(networks), _policy_head(facts.actions, config.squash_actions))


def _policy_head(actions: Actions, is_squashed: bool) -> PolicyHead:
    if isinstance(actions, Choices):
        return CategoricalHead()
    gaussian = GaussianHead(actions.width - len(actions.choice_counts), is_squashed)
    return (
        gaussian
        if isinstance(actions, ActionBounds)
        else ProductHead(actions.choice_counts, gaussian)
    )


def critic_of(architecture: Architecture) -> Network:
    return architecture.networks[1]


def head_of(architecture: Architecture) -> ProductHead:
    return as_product(architecture.policy_head, architecture.actor.outputs)


def initial_weights(
    architecture: Architecture, config: PPOConfig, random: np.random.Generator
) -> Tensors:
    if config.orthogonal_init:
        weights = orthogonal_weights(architecture, random, (ACTOR_HEAD_GAIN, CRITIC_HEAD_GAIN))
    else:
        weights = uniform_weights(architecture, random)
    if LOG_STD in weights:
        weights[LOG_STD][:] = config.initial_log_std
    if config.reward.normalise:  # so that the first returns measure the rewards alone
        weights[critic_of(architecture).heads[0].weight][:] = 0
    return weights
