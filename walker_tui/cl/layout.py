"""Where each tensor lies in the device's flat, padded parameter buffer: see network.cl."""

import numpy as np

from walker_tui.cl.shape import KernelShape
from walker_tui.model.network import LOG_STD, NETWORKS, Architecture, Array, Tensors
from walker_tui.model.ppo import mask_words

TILE_ROWS = 4


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


class Layout:
    def __init__(self, architecture: Architecture, shape: KernelShape) -> None:
        self.architecture, self._shape = architecture, shape
        tile_columns = shape.lanes * shape.tile_vectors
        self._widths = [_round_up(architecture.observations, TILE_ROWS)]
        self._widths += [_round_up(width, tile_columns) for width in architecture.hidden]
        self._padded_actions = _round_up(architecture.actions, TILE_ROWS)

        self.size = 0
        self._positions: dict[str, Array] = {}
        layers = architecture.all_layers()
        for layer in (each for each in layers if not each.is_head):
            weight = self._reserve(*self._widths[layer.depth : layer.depth + 2]).T
            self._positions[layer.weight] = weight[: layer.outputs, : layer.inputs]
        self.hidden_weights = self.size  # they come first, so that Muon's share is one run
        for layer in layers:
            outputs = self._widths[min(layer.depth + 1, len(architecture.hidden))]
            if layer.is_head:
                outputs = _round_up(layer.outputs, TILE_ROWS)
                weight = self._reserve(outputs, self._widths[-1])
                self._positions[layer.weight] = weight[: layer.outputs, : layer.inputs]
            self._positions[layer.bias] = self._reserve(outputs)[: layer.outputs]
        self._log_std_at = self.size  # last, for the floor in adam.cl
        if not architecture.is_discrete:
            self._positions[LOG_STD] = self._reserve(architecture.actions)

    def _reserve(self, *shape: int) -> Array:
        positions = self.size + np.arange(np.prod(shape)).reshape(shape)
        self.size += _round_up(positions.size, self._shape.lanes)
        return positions

    def pack(self, tensors: Tensors) -> Array:
        flat = np.zeros(self.size, np.float32)
        for name, positions in self._positions.items():
            flat[positions] = tensors[name]
        return flat

    def unpack(self, flat: Array) -> Tensors:
        return {name: np.ascontiguousarray(flat[at]) for name, at in self._positions.items()}

    def activation_floats(self, batch: int) -> int:
        """The size of `Activations`."""
        hidden = len(self.architecture.hidden) * max(self._widths[1:])
        return batch * (self._widths[0] + hidden + self._padded_actions)

    def backward_floats(self, batch: int) -> int:
        """The size of `Backward`."""
        widest = max(self._widths[1:])
        return 2 * batch * widest + len(NETWORKS) * len(self.architecture.hidden) * widest**2

    def muon_floats(self) -> int:
        """The size of `MuonWorkspace`."""
        widest = max(self._widths[1:])
        return widest * (2 * widest + max(self._widths[:-1]))

    def files(self) -> list[str]:
        """The kernels for these networks and their actions."""
        actions = "categorical" if self.architecture.is_discrete else "gaussian"
        return [
            f"ppo/{name}.cl" for name in ("product", "network", "samples", "objective", actions)
        ]

    def defines(self, batch: int) -> dict[str, object]:
        networks = [self.architecture.layers(network) for network in NETWORKS]
        start = {name: int(positions.flat[0]) for name, positions in self._positions.items()}
        return {
            "BATCH": batch,
            "TILE_ROWS": min(TILE_ROWS, batch),
            "WIDEST_INPUT": max(self._widths[:-1]),
            "TILE_VECTORS": self._shape.tile_vectors,
            "ACTIVATION": self.architecture.activation.upper(),
            "SQUASH": "TANH" if self.architecture.head == "squashed" else "IDENTITY",
            "ACTION_WIDTH": self.architecture.action_width,
            "MASK_WORDS": mask_words(self.architecture),
            "OBSERVATIONS": self.architecture.observations,
            "ACTIONS": self.architecture.actions,
            "DEPTH": len(self.architecture.hidden),
            "PADDED_OBSERVATIONS": self._widths[0],
            "PADDED_ACTIONS": self._padded_actions,
            "PADDED_WIDTHS": self._widths,
            "WIDEST": max(self._widths[1:]),
            "WEIGHT_OFFSETS": [[start[layer.weight] for layer in each] for each in networks],
            "BIAS_OFFSETS": [[start[layer.bias] for layer in each] for each in networks],
            "LOG_STD_AT": self._log_std_at,
            "PARAMETERS": self.size,
        }
