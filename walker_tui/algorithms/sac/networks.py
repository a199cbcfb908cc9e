"""SAC's actor and its two critics, which share any convolutions."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from walker_tui.algorithms.sac.config import SACConfig
from walker_tui.arrays import Array, Tensors
from walker_tui.envs.facts import EnvFacts
from walker_tui.networks.description import Architecture, Layer, Network
from walker_tui.networks.distributions import SquashedGaussian
from walker_tui.networks.policy_heads import PolicyHead
from walker_tui.networks.torsos import dense_torso, torso_for, with_head

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph

LOG_TEMPERATURE = "log_temperature"
LOG_STD_RANGE = (-20.0, 2.0)


@dataclass(frozen=True)
class SquashedHead(PolicyHead):
    """The two heads are a Gaussian's means and log standard deviations, before a tanh."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {LOG_TEMPERATURE: (1,)}

    def distribution(
        self, outputs: list[Array], weights: Tensors, legal: Array | None
    ) -> SquashedGaussian:
        mean, log_std = outputs
        return SquashedGaussian(mean, np.clip(log_std, *LOG_STD_RANGE))

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        return graph.add("Tanh", outputs[:1])


def actor_and_critics(facts: EnvFacts, config: SACConfig) -> Architecture:
    """A critic's dense layers read the actor's features, and then the action."""
    torso, actions = torso_for("actor", facts, config), facts.actions.width
    heads = (Layer(f"actor.{name}", (actions, torso.outputs)) for name in ("mean", "log_std"))

    def critic(name: str) -> Network:
        features = torso.dense[0].fan_in + actions
        dense = dense_torso(name, features, config.hidden, config.activation).dense
        return with_head(name, replace(torso, inputs=torso.inputs + actions, dense=dense), 1)

    actor = Network(torso, tuple(heads))
    return Architecture((actor, critic("first_critic"), critic("second_critic")), SquashedHead())


def action_count(architecture: Architecture) -> int:
    return architecture.actor.heads[0].outputs
