"""What the acting network's outputs mean. An algorithm may define a head of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.distributions import Categorical, Distribution, Gaussian

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph

LOG_STD = "log_std"


class PolicyHead(ABC):
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Tensors that it learns itself, outside any layer."""
        return {}

    @abstractmethod
    def distribution(
        self, outputs: list[Array], weights: Tensors, legal: Array | None
    ) -> Distribution:
        """`outputs` are those of the network's heads."""

    @abstractmethod
    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        """Returns the node that holds the mean action, or a score for each choice."""


@dataclass(frozen=True)
class CategoricalHead(PolicyHead):
    """The first head's outputs are logits."""

    def distribution(
        self, outputs: list[Array], weights: Tensors, legal: Array | None
    ) -> Distribution:
        return Categorical(outputs[0], legal)

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        return outputs[0]


@dataclass(frozen=True)
class GaussianHead(PolicyHead):
    """The first head's outputs are means. The standard deviations are the same in every state."""

    size: int
    is_squashed: bool = False  # the means pass through a tanh

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {LOG_STD: (self.size,)}

    def distribution(
        self, outputs: list[Array], weights: Tensors, legal: Array | None
    ) -> Distribution:
        mean = np.tanh(outputs[0]) if self.is_squashed else outputs[0]
        return Gaussian(mean, weights[LOG_STD])

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        return graph.add("Tanh", outputs[:1]) if self.is_squashed else outputs[0]
