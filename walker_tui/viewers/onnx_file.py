"""A policy as one ONNX graph, from raw observations to the env's actions."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper

from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.model.actions import ActionBounds, Choices
from walker_tui.model.line_counts import PICK, LineCounts
from walker_tui.model.network import Architecture, Array, Tensors
from walker_tui.model.observations import Part
from walker_tui.model.qnetwork import QNetwork

OPSET = 13
TOLERANCE = 1e-3  # of an action's range
TEST_OBSERVATIONS = 1000
MASK = "action_mask"


class _Graph:
    """A chain of operators, each of which takes the one before as its first input."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    @property
    def last(self) -> str:
        return self.nodes[-1].output[0] if self.nodes else "obs"

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32, name: str = "") -> str:
        name = name or f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def add(self, operator: str, inputs: list[str], **attributes: Any) -> None:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))

    def then(
        self, operator: str, *operands: ArrayLike, of: DTypeLike = np.float32, **attributes: Any
    ) -> None:
        self.add(
            operator, [self.last, *(self.constant(each, of) for each in operands)], **attributes
        )


def _input_part(policy: Policy) -> Part:
    """One tensor cannot hold a dict or a tuple, so those go in flattened."""
    first, *others = policy.observations.parts
    return Part((), (policy.observations.size,)) if others or first.path else first


def to_onnx(policy: Policy, with_mask: bool = False) -> bytes:
    graph, part, architecture = _Graph(), _input_part(policy), policy.architecture
    graph.then("Flatten")
    if part.categories:
        elements, wanted = part.hot_where
        graph.then("Gather", elements, of=np.int64, axis=1)
        graph.then("Equal", wanted, of=np.int64)
        graph.then("Cast", to=TensorProto.FLOAT)
    if (game := policy.recipe.game) and game.line_counts:
        _add_line_counts(graph, game.line_counts)
    shift, scale = policy.normaliser.shift_and_scale
    graph.then("Sub", shift)
    graph.then("Mul", scale)
    graph.then("Clip", -policy.normaliser.clip, policy.normaliser.clip)
    if isinstance(architecture, QNetwork):
        _add_values(graph, architecture, policy.weights)
    else:
        _add_actor(graph, architecture, policy.weights)

    describe = helper.make_tensor_value_info
    kind = TensorProto.INT64 if part.categories else TensorProto.FLOAT
    inputs = [describe("obs", kind, ["batch", *part.shape])]
    if isinstance(policy.actions, Choices):
        if with_mask:
            inputs.append(describe(MASK, TensorProto.BOOL, ["batch", policy.actions.size]))
            graph.add("Where", [MASK, graph.last, graph.constant(-np.inf)])
        graph.then("ArgMax", axis=1, keepdims=0)
        graph.then("Add", policy.actions.first, of=np.int64)
        action = describe("action", TensorProto.INT64, ["batch"])
    else:
        kind = _scale_to_bounds(graph, policy.actions)
        action = describe("action", kind, ["batch", *policy.actions.low.shape])
    graph.nodes[-1].output[0] = "action"

    whole = helper.make_graph(graph.nodes, "policy", inputs, [action], graph.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model_gen_version(whole, opset_imports=opsets, producer_name="walker-tui")
    helper.set_model_props(model, {"env": policy.env})
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def _add_line_counts(graph: _Graph, counts: LineCounts) -> None:
    boards = graph.last

    def add_matches(matrix: Array, wanted: Array) -> None:
        graph.add("MatMul", [boards, graph.constant(matrix)])
        graph.then("Unsqueeze", range(1, wanted.ndim), of=np.int64)
        graph.then("Equal", wanted)
        graph.then("Cast", to=TensorProto.FLOAT)

    add_matches(counts.to_codes, counts.open_codes)
    graph.then("MatMul", counts.cells_of_lines)
    graph.then("Reshape", [0, 0, *counts.shape], of=np.int64)
    through = graph.last
    add_matches(counts.to_heights, counts.heights)
    graph.add("Einsum", [through, graph.last], equation=PICK)
    graph.then("Flatten")
    graph.add("Concat", [boards, graph.last], axis=1)


def _add_actor(graph: _Graph, architecture: Architecture, weights: Tensors) -> None:
    for layer in architecture.layers("actor"):
        graph.then("Gemm", weights[layer.weight].T, weights[layer.bias])
        if not layer.is_head:
            graph.then(architecture.activation.capitalize())
    if architecture.head == "squashed":
        graph.then("Tanh")


def _add_values(graph: _Graph, network: QNetwork, weights: Tensors) -> None:
    if image := network.image:
        graph.then("Reshape", [-1, *image.shape], of=np.int64)
        graph.then("Transpose", perm=[0, *(axis + 1 for axis in image.order)])
    for layer in network.convolutions:
        graph.then("Conv", weights[layer.weight], weights[layer.bias], strides=[layer.stride] * 2)
        graph.then(network.activation.capitalize())
    graph.then("Flatten")
    for layer in network.dense_layers:
        graph.then("Gemm", weights[layer.weight].T, weights[layer.bias])
        graph.then(network.activation.capitalize())
    # Joining the duelling heads is linear, so they make one layer.
    weight = network.joined([weights[head.weight].T for head in network.heads])
    bias = network.joined([weights[head.bias][None] for head in network.heads])
    graph.then("Gemm", weight.reshape(len(weight), -1), bias.ravel())
    if network.atoms > 1:
        graph.then("Reshape", [-1, network.actions, network.atoms], of=np.int64)
        graph.then("Softmax", axis=-1)
        graph.then("MatMul", network.support)


def _scale_to_bounds(graph: _Graph, bounds: ActionBounds) -> Any:
    """Returns the actions' type."""
    (centre, reach), (low, high) = bounds.centre_and_reach, bounds.limits
    graph.then("Reshape", [-1, *bounds.low.shape], of=np.int64)
    for operator, operand in {"Mul": reach, "Add": centre, "Max": low, "Min": high}.items():
        graph.then(operator, operand)
    if not bounds.is_whole:
        return TensorProto.FLOAT
    graph.then("Round")
    graph.then("Cast", to=TensorProto.INT64)
    return TensorProto.INT64


def _test_observations(policy: Policy, random: np.random.Generator) -> Array:
    """Usual ones, and ones far past the normaliser's clip."""
    part, normaliser = _input_part(policy), policy.normaliser
    if policy.recipe.game:
        holders = random.integers(5, size=(TEST_OBSERVATIONS, *part.shape[:2], 1))
        return np.asarray(holders == np.arange(2), np.float32)
    if part.categories:
        first, count = np.array(part.categories).T
        drawn = random.integers(first, first + count, (TEST_OBSERVATIONS, len(first)))
        return drawn.reshape(-1, *part.shape)
    spread = np.sqrt(normaliser.variance) * random.choice([1, 1, 30], (TEST_OBSERVATIONS, 1))
    return random.normal(normaliser.mean, spread).astype(np.float32).reshape(-1, *part.shape)


def largest_error(model: bytes, policy: Policy) -> float:
    """Runs it in onnxruntime. For choices, it is how much worse a logit the graph settles for."""
    random = np.random.default_rng(0)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    feed, space = {"obs": _test_observations(policy, random)}, policy.actions
    if len(session.get_inputs()) > 1:
        feed[MASK] = random.random((TEST_OBSERVATIONS, space.size)) < 0.5
        feed[MASK][:, -1] = True
    (actions,) = session.run(["action"], feed)
    flat = _input_part(policy).flatten(feed["obs"])
    if isinstance(space, Choices):
        logits = policy.architecture.actor_outputs(policy.weights, policy.inputs(flat))
        logits = np.where(feed.get(MASK, True), logits, -np.inf)
        errors = logits.max(axis=1) - logits[np.arange(len(logits)), actions - space.first]
        allowed = np.array(TOLERANCE)
    else:
        errors = np.abs(actions - policy.act(flat))
        allowed = 2 * TOLERANCE * space.centre_and_reach[1] + space.is_whole
    if not (errors <= allowed).all():
        raise WalkerError(
            f"the ONNX graph's actions differ from the policy's by {errors.max():.1e}"
        )
    return float(errors.max())
