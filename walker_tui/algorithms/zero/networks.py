"""The networks, and MuZero's learned model in NumPy.

The prediction network gives logits and a value. Its input is also MuZero's state, which the
dynamics network changes for an action. The move's reward and sign (see `Moved`) each have a term
from both: the prediction network, at the next state, sees more easily that a game is over.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from walker_tui.algorithms.zero.config import ZeroConfig
from walker_tui.arrays import Array, Tensors
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture, Layer, Network, Torso
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.initialisation import BLOCK_GAIN, orthogonal_weights
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import dense_torso, torso_for
from walker_tui.plugins import task_for
from walker_tui.search.models import Outcome, Prediction

if TYPE_CHECKING:
    from walker_tui.engine.policy import Policy

HEAD_GAIN = 0.01
LARGEST_STATE = 1e6  # in a search, whose lines of play are far longer than those in training
LARGEST_OUTPUT = 15.0  # before `sinh`, so that a wild guess stays finite


@dataclass(frozen=True)
class ZeroHead(CategoricalHead):
    """A game's values and rewards are the tanh of an output.

    Any other env's are its sinh, which is precise for small ones and reaches large ones too.
    """

    actions: int
    is_game: bool
    learns_model: bool

    def decoded(self, output: Array) -> Array:
        output = output[:, 0].clip(-LARGEST_OUTPUT, LARGEST_OUTPUT)
        return np.asarray(np.tanh(output) if self.is_game else np.sinh(output))


def head_of(architecture: Architecture) -> ZeroHead:
    return cast(ZeroHead, architecture.policy_head)


def zero_networks(facts: EnvFacts, config: ZeroConfig, learns_model: bool) -> Architecture:
    actions, hidden, activation = facts.actions.size, config.hidden, config.activation

    def network(name: str, torso: Torso, **heads: int) -> Network:
        layers = (Layer(f"{name}.{head}", (size, torso.outputs)) for head, size in heads.items())
        return Network(replace(torso, is_residual=True), tuple(layers))

    torso = torso_for("prediction", facts, config)
    of_move = {"reward": 1, "sign": 1} if learns_model else {}
    networks = [network("prediction", torso, policy=actions, value=1, **of_move)]
    if learns_model:
        hidden = hidden[: config.zero.model_depth]
        torso = dense_torso("dynamics", facts.inputs + actions, hidden, activation)
        networks.append(network("dynamics", torso, **of_move, state=facts.inputs))
    head = ZeroHead(actions, task_for(facts.recipe.id).has_opponent, learns_model)
    return Architecture(tuple(networks), head)


def initial_weights(architecture: Architecture, random: np.random.Generator) -> Tensors:
    """Each residual block starts near the identity, so that a deep network learns at once."""
    weights = orthogonal_weights(architecture, random, [HEAD_GAIN] * len(architecture.networks))
    for network in architecture.networks:
        for layer, skips in zip(network.torso.dense, network.torso.skips, strict=True):
            weights[layer.weight] *= BLOCK_GAIN if skips else 1
    return weights


def predict(policy: "Policy", inputs: Array) -> tuple[Array, Array]:
    logits, value, *_ = forward(policy.architecture.actor, policy.weights, inputs)
    return logits, head_of(policy.architecture).decoded(value)


def dynamics_inputs(states: Array, actions: Array, head: ZeroHead) -> Array:
    return np.concatenate([states, actions[:, None] == np.arange(head.actions)], 1, dtype="f4")


class LearnedModel:
    is_exact, starts_from_observations = False, True

    def __init__(self, policy: "Policy") -> None:
        self._policy, self._head = policy, head_of(policy.architecture)
        self._prediction, self._dynamics = policy.architecture.networks

    def positions(self, observations: Array, games: Sequence[Any] | None) -> None:
        return None

    def start(self, observations: Array, legal: Array, positions: Array | None) -> Prediction:
        inputs = self._policy.inputs(observations)
        logits, value = predict(self._policy, inputs)
        return Prediction(inputs, np.where(legal, logits, -np.inf), value)

    def step(self, states: Array, actions: Array) -> Outcome:
        head, weights = self._head, self._policy.weights
        inputs = dynamics_inputs(states, actions, head)
        reward_term, sign_term, change = forward(self._dynamics, weights, inputs)
        states = (states + change).clip(-LARGEST_STATE, LARGEST_STATE)
        logits, value, reward, sign = forward(self._prediction, weights, states)
        prediction = Prediction(states, logits, head.decoded(value))
        reward, sign = reward + reward_term, sign + sign_term
        return Outcome(prediction, head.decoded(reward), np.tanh(sign[:, 0]))


def unroll_steps(architecture: Architecture, config: ZeroConfig) -> int:
    return config.zero.unroll_steps if head_of(architecture).learns_model else 0
