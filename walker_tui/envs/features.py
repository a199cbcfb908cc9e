"""Features, which a task may append to every observation."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from walker_tui.arrays import Array

if TYPE_CHECKING:
    from walker_tui.networks.onnx_graph import Graph


class Features(Protocol):
    size: int

    def append_to(self, observations: Array) -> Array:
        """Flat observations, each followed by its features."""

    def add_to_onnx(self, graph: "Graph") -> None:
        """The same, for the observations that the graph's last node gives."""

    def sample_observations(self, count: int, random: np.random.Generator) -> Array:
        """Flat ones for which the features are defined, to test an exported graph with."""
