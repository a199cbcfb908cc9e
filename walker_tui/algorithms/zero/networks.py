"""The networks, and MuZero's learned model in NumPy.

The first network reads an observation, and gives logits and a value. MuZero's also gives a state.
Its second network reads a state and an action, and gives the same for the next state, with the
reward and the sign (see `Moved`).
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
from walker_tui.networks.initialisation import orthogonal_weights
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import dense_torso, own_module
from walker_tui.plugins import task_for
from walker_tui.search.models import Outcome, Prediction

if TYPE_CHECKING:
    from walker_tui.engine.policy import Policy

HEAD_GAIN, STATE_GAIN, BLOCK_GAIN = 0.01, 0.1, 0.1
STATE_EPSILON = 1e-6
LARGEST_OUTPUT = 15.0  # before `sinh`, so that a wild guess stays finite


@dataclass(frozen=True)
class ZeroHead(CategoricalHead):
    """A game's values and rewards are the tanh of an output.

    Any other env's are its sinh, which is precise for small ones and reaches large ones too.
    """

    actions: int
    is_game: bool
    state_size: int  # 0 without a learned model

    @property
    def learns_model(self) -> bool:
        return self.state_size > 0

    def decoded(self, output: Array) -> Array:
        output = output[:, 0].clip(-LARGEST_OUTPUT, LARGEST_OUTPUT)
        return np.asarray(np.tanh(output) if self.is_game else np.sinh(output))


def head_of(architecture: Architecture) -> ZeroHead:
    return cast(ZeroHead, architecture.policy_head)


def zero_networks(facts: EnvFacts, config: ZeroConfig, learns_model: bool) -> Architecture:
    actions, state = facts.actions.size, config.zero.state_size if learns_model else 0

    def network(name: str, torso: Torso, **heads: int) -> Network:
        sizes = {"policy": actions, "value": 1, "state": state} | heads
        layers = (Layer(f"{name}.{h}", (size, torso.outputs)) for h, size in sizes.items() if size)
        return Network(replace(torso, is_residual=True), tuple(layers))

    hidden, activation = config.hidden, config.activation
    module = own_module("root", facts, config.torso, config.seed)
    torso = dense_torso("root", facts.inputs, hidden, activation, module)
    networks = [network("root", torso)]
    if learns_model:
        torso = dense_torso("dynamics", state + actions, hidden, activation)
        networks.append(network("dynamics", torso, reward=1, sign=1))
    head = ZeroHead(actions, task_for(facts.recipe.id).has_opponent, state)
    return Architecture(tuple(networks), head)


def initial_weights(architecture: Architecture, random: np.random.Generator) -> Tensors:
    """Each residual block starts near the identity, so that a deep network learns at once."""
    weights = orthogonal_weights(architecture, random, [HEAD_GAIN] * len(architecture.networks))
    for network in architecture.networks:
        for layer, skips in zip(network.torso.dense, network.torso.skips, strict=True):
            weights[layer.weight] *= BLOCK_GAIN if skips else 1
        for state in network.heads[2:3]:
            weights[state.weight] *= STATE_GAIN / HEAD_GAIN
    return weights


def next_state(inputs: Any, change: Any) -> Any:
    """A network's first inputs plus its state head's outputs, at a root mean square of 1.

    So the first state starts as the observation, as far as that fits. It takes NumPy or torch.
    """
    state, shared = change * 1, min(inputs.shape[1], change.shape[1])
    state[:, :shared] += inputs[:, :shared]
    return state * ((state * state).mean(-1)[..., None] + STATE_EPSILON) ** -0.5


def predict(policy: "Policy", inputs: Array) -> tuple[Array, Array]:
    logits, value, *_ = forward(policy.architecture.actor, policy.weights, inputs)
    return logits, head_of(policy.architecture).decoded(value)


def dynamics_inputs(states: Array, actions: Array, head: ZeroHead) -> Array:
    return np.concatenate([states, actions[:, None] == np.arange(head.actions)], 1, dtype="f4")


class LearnedModel:
    is_exact, starts_from_observations = False, True

    def __init__(self, policy: "Policy") -> None:
        self._policy, self._head = policy, head_of(policy.architecture)
        self._root, self._dynamics = policy.architecture.networks

    def positions(self, observations: Array, games: Sequence[Any] | None) -> None:
        return None

    def start(self, observations: Array, legal: Array, positions: Array | None) -> Prediction:
        inputs = self._policy.inputs(observations)
        logits, value, change = forward(self._root, self._policy.weights, inputs)
        logits = np.where(legal, logits, -np.inf)
        return Prediction(next_state(inputs, change), logits, self._head.decoded(value))

    def step(self, states: Array, actions: Array) -> Outcome:
        head, inputs = self._head, dynamics_inputs(states, actions, self._head)
        logits, value, change, reward, sign = forward(self._dynamics, self._policy.weights, inputs)
        prediction = Prediction(next_state(inputs, change), logits, head.decoded(value))
        return Outcome(prediction, head.decoded(reward), np.tanh(sign[:, 0]))


def unroll_steps(architecture: Architecture, config: ZeroConfig) -> int:
    return config.zero.unroll_steps if head_of(architecture).learns_model else 0
