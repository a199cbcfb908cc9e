"""What the acting network's outputs mean. An algorithm may define a head of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from walker_tui.arrays import Array, Tensors
from walker_tui.networks.distributions import Categorical, Distribution, Gaussian, Product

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
        return {LOG_STD: (self.size,)} if self.size else {}

    def distribution(self, outputs: list[Array], weights: Tensors, legal: Array | None) -> Gaussian:
        mean = np.tanh(outputs[0]) if self.is_squashed else outputs[0]
        return Gaussian(mean, weights[LOG_STD] if self.size else mean)

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        return graph.add("Tanh", outputs[:1]) if self.is_squashed else outputs[0]


@dataclass(frozen=True)
class ProductHead(PolicyHead):
    """The first head's outputs are the logits of each choice in turn, and then the means."""

    choice_counts: tuple[int, ...]
    gaussian: GaussianHead

    @property
    def logits(self) -> int:
        return sum(self.choice_counts)

    @property
    def choice_columns(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *accumulate(self.choice_counts)])]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self.gaussian.shapes()

    def distribution(self, outputs: list[Array], weights: Tensors, legal: Array | None) -> Product:
        choices = [
            Categorical(outputs[0][..., columns], None if legal is None else legal[..., columns])
            for columns in self.choice_columns
        ]
        means = outputs[0][..., self.logits :]
        return Product(choices, self.gaussian.distribution([means], weights, None))

    def add_to_onnx(self, graph: "Graph", outputs: list[str]) -> str:
        is_logit = np.arange(self.logits + self.gaussian.size) < self.logits
        squashed = self.gaussian.add_to_onnx(graph, outputs)
        return graph.add("Where", [graph.constant(is_logit, bool), outputs[0], squashed])


def as_product(head: PolicyHead, outputs: int) -> ProductHead:
    """The general form, of which the two simpler heads are cases."""
    if isinstance(head, ProductHead):
        return head
    if isinstance(head, GaussianHead):
        return ProductHead((), head)
    return ProductHead((outputs,), GaussianHead(0))
