"""A network's forward pass as ONNX nodes."""

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.networks.description import PLANES_ORDER, Activation, Layer, Memory, Network, Torso
from walker_tui.networks.onnx_graph import Graph

STATE, NEXT_STATE = "state", "next_state"  # the graph's input and output, if it has memory


def add_network(graph: Graph, network: Network, weights: Tensors) -> list[str]:
    """Its input is the graph's last node. Returns the name of each head's output."""
    torso = network.torso
    if torso.image:
        _add_convolutions(graph, torso, weights)
    if torso.memory:
        _add_memory(graph, torso.memory, weights)
    inputs = []
    for layer, skips in zip(torso.dense, torso.skips, strict=True):
        inputs.append(graph.last)
        _add_linear(graph, layer, weights, graph.last)
        if skips:
            graph.add("Add", [graph.last, inputs[-2]])
        _activate(graph, torso.activation)
    torso_output = graph.last
    return [_add_linear(graph, head, weights, torso_output) for head in network.heads]


def _add_linear(graph: Graph, layer: Layer, weights: Tensors, source: str) -> str:
    weight, bias = weights[layer.weight].T, weights[layer.bias]
    return graph.add("Gemm", [source, graph.constant(weight), graph.constant(bias)])


def _add_columns(graph: Graph, source: str, start: int, end: int) -> str:
    bounds = [graph.constant([each], np.int64) for each in (start, end, 1)]
    return graph.add("Slice", [source, *bounds])


def _add_convolutions(graph: Graph, torso: Torso, weights: Tensors) -> None:
    source, image, inputs = graph.last, torso.maps[0], []
    _add_columns(graph, source, 0, image.size)
    graph.then("Reshape", [-1, *image], of=np.int64)
    graph.then("Transpose", perm=PLANES_ORDER)
    graph.then("Reshape", [-1, *image.planes], of=np.int64)
    for layer in torso.convolutions:
        inputs.append(graph.last)
        geometry = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
        graph.then("Conv", weights[layer.weight], weights[layer.bias], of=np.float32, **geometry)
        if layer.ends_block:
            graph.add("Add", [graph.last, inputs[-2]])
        _activate(graph, torso.activation)
    flat = graph.then("Flatten")
    if torso.inputs > image.size:
        graph.add("Concat", [flat, _add_columns(graph, source, image.size, torso.inputs)], axis=1)


def _add_memory(graph: Graph, memory: Memory, weights: Tensors) -> None:
    def thirds(layer: Layer, source: str) -> list[str]:
        whole, width = _add_linear(graph, layer, weights, source), memory.width
        return [_add_columns(graph, whole, part * width, (part + 1) * width) for part in range(3)]

    source = graph.last
    new, old = thirds(memory.from_input, source), thirds(memory.from_state, STATE)
    reset, update = (graph.add("Sigmoid", [graph.add("Add", [new[n], old[n]])]) for n in (0, 1))
    graph.add("Add", [new[2], graph.add("Mul", [reset, old[2]])])
    candidate = graph.then("Tanh")
    kept = graph.add("Mul", [update, graph.add("Sub", [STATE, candidate])])
    graph.add("Add", [candidate, kept])
    graph.nodes[-1].output[0] = NEXT_STATE
    graph.add("Concat", [source, NEXT_STATE], axis=1)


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
