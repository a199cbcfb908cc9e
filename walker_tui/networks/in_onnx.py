"""A network's forward pass as ONNX nodes."""

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.networks.description import Activation, Layer, Network
from walker_tui.networks.onnx_graph import Graph


def add_network(graph: Graph, network: Network, weights: Tensors) -> list[str]:
    """Its input is the graph's last node. Returns the name of each head's output."""

    def add_linear(layer: Layer, source: str) -> str:
        weight, bias = weights[layer.weight].T, weights[layer.bias]
        return graph.add("Gemm", [source, graph.constant(weight), graph.constant(bias)])

    torso = network.torso
    if torso.image:
        graph.then("Reshape", [-1, *torso.image.shape], of=np.int64)
        graph.then("Transpose", perm=torso.image.batch_order)
        for layer in torso.convolutions:
            strides = [layer.stride, layer.stride]
            graph.then("Conv", weights[layer.weight], weights[layer.bias], strides=strides)
            _activate(graph, torso.activation)
        graph.then("Flatten")
    inputs = []
    for layer, skips in zip(torso.dense, torso.skips, strict=True):
        inputs.append(graph.last)
        add_linear(layer, graph.last)
        if skips:
            graph.add("Add", [graph.last, inputs[-2]])
        _activate(graph, torso.activation)
    torso_output = graph.last
    return [add_linear(head, torso_output) for head in network.heads]


def _activate(graph: Graph, activation: Activation) -> None:
    x = graph.last
    if activation == "silu":
        graph.add("Mul", [x, graph.then("Sigmoid")])
    elif activation == "gelu":
        graph.then("Mul", 0.5**0.5)
        graph.then("Erf")
        graph.then("Add", 1)
        graph.add("Mul", [x, graph.then("Mul", 0.5)])
    else:
        graph.then(activation.title().replace("_", ""))
