"""Rainbow's network, and the action values that its outputs stand for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.arrays import Array, Tensors
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture, Layer, Network
from walker_tui.networks.distributions import Categorical, Distribution
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.noise import AnyArray
from walker_tui.networks.policy_heads import PolicyHead
from walker_tui.networks.torsos import torso_for

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph

TEMPERATURE = 0.01  # of the range of values, where actions are sampled instead of taken greedily


@dataclass(frozen=True)
class QHead(PolicyHead):
    """The first head has `atoms` logits for each action, and a duelling one has the state's."""

    actions: int
    atoms: int  # 1 is a plain value, in place of a distribution
    min_value: float
    max_value: float
    is_duelling: bool

    @cached_property
    def support(self) -> Array:
        return np.linspace(self.min_value, self.max_value, self.atoms, dtype=np.float32)

    def logits(self, outputs: list[AnyArray]) -> AnyArray:
        """[sample, action, atom], in NumPy or torch."""
        logits: AnyArray = outputs[0].reshape(-1, self.actions, self.atoms)
        if self.is_duelling:
            logits = logits + (outputs[1] - logits.mean(1))[:, None]
        return logits

    def values(self, outputs: list[Array]) -> Array:
        """Each action's expected return, for one observation or a batch."""
        values = self.logits(outputs)
        if self.atoms > 1:
            unnormalised = np.exp(values - values.max(-1, keepdims=True))
            values = unnormalised @ self.support / unnormalised.sum(-1)
        return values.reshape(*outputs[0].shape[:-1], self.actions)

    def distribution(
        self, outputs: list[Array], weights: Tensors, legal: Array | None
    ) -> Distribution:
        inverse_temperature = 1 / (TEMPERATURE * (self.max_value - self.min_value))
        return Categorical(self.values(outputs) * inverse_temperature, legal)

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        def by_action(output: str, actions: int) -> str:
            shape = graph.constant([-1, actions, self.atoms], np.int64)
            return graph.add("Reshape", [output, shape])

        logits = by_action(outputs[0], self.actions)
        if self.is_duelling:
            mean = graph.add("ReduceMean", [logits], axes=[1])
            shift = graph.add("Sub", [by_action(outputs[1], 1), mean])
            graph.add("Add", [logits, shift])
        if self.atoms == 1:
            return graph.then("Flatten")
        graph.then("Softmax", axis=-1)
        return graph.then("MatMul", self.support)


def q_head_of(architecture: Architecture) -> QHead:
    return cast(QHead, architecture.policy_head)


def q_network(facts: EnvFacts, config: RainbowConfig) -> Architecture:
    rainbow = config.rainbow
    torso = torso_for("dense", facts, config, module_name="q")
    first, *later = torso.dense
    torso = replace(
        torso, dense=(first, *(replace(each, is_noisy=rainbow.noisy) for each in later))
    )

    atoms = rainbow.atoms if rainbow.distributional else 1
    widths = {"advantage": facts.actions.size} | ({"value": 1} if rainbow.duelling else {})
    heads = tuple(
        Layer(name, (width * atoms, torso.outputs), rainbow.noisy) for name, width in widths.items()
    )
    head = QHead(facts.actions.size, atoms, rainbow.min_value, rainbow.max_value, rainbow.duelling)
    return Architecture((Network(torso, heads),), head)


def without_duelling(architecture: Architecture, weights: Tensors) -> tuple[Architecture, Tensors]:
    """The same function with one head, which is quicker to act with. Duelling is linear."""
    head, (network,) = q_head_of(architecture), architecture.networks
    first = network.heads[0]
    weight = head.logits([weights[each.weight].T for each in network.heads])
    bias = head.logits([weights[each.bias][None] for each in network.heads])
    merged = {first.weight: weight.reshape(first.fan_in, -1).T, first.bias: bias.ravel()}
    plain = Architecture((Network(network.torso, (first,)),), replace(head, is_duelling=False))
    return plain, weights | merged


def action_values(architecture: Architecture, weights: Tensors, inputs: Array) -> Array:
    return q_head_of(architecture).values(forward(architecture.actor, weights, inputs))
