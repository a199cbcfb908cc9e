"""A policy as one ONNX graph, from raw observations to the env's actions."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.actions import ActionBounds, Choices
from walker_tui.envs.observations import Part
from walker_tui.errors import WalkerError
from walker_tui.networks.distributions import Categorical
from walker_tui.networks.in_numpy import action_distribution
from walker_tui.networks.in_onnx import add_network
from walker_tui.networks.onnx_graph import INPUT, Graph

OPSET = 13
TOLERANCE = 1e-3  # of an action's range
TEST_OBSERVATIONS = 1000
MASK = "action_mask"


def _input_part(policy: Policy) -> Part:
    """One tensor cannot hold a dict or a tuple, so those go in flattened."""
    first, *others = policy.observations.parts
    return Part((), (policy.observations.size,)) if others or first.path else first


def _mask_columns(policy: Policy) -> list[int]:
    """Those of a flat observation that say which choices are legal. Most have none."""
    layout = policy.observations
    columns = list(range(layout.size)[layout.mask_columns or slice(0)])
    return columns if len(columns) == policy.actions.size else []


def _heed_observed_mask(graph: Graph, columns: list[int]) -> None:
    logits = graph.last
    graph.add("Gather", [INPUT, graph.constant(columns, np.int64)], axis=1)
    graph.then("Abs")
    ones = graph.then("Sign")
    # Where no action is legal, all equal the largest, and so all are allowed.
    legal = graph.add("Equal", [ones, graph.then("ReduceMax", axes=[1])])
    graph.add("Where", [legal, logits, graph.constant(-np.inf)])


def to_onnx(policy: Policy, with_mask: bool = False) -> bytes:
    graph, part, architecture = Graph(), _input_part(policy), policy.architecture
    graph.then("Flatten")
    if part.categories:
        elements, wanted = part.hot_where
        graph.then("Gather", elements, of=np.int64, axis=1)
        graph.then_equal(wanted, of=np.int64)
    if policy.features:
        policy.features.add_to_onnx(graph)
    shift, scale = policy.normaliser.shift_and_scale
    graph.then("Sub", shift)
    graph.then("Mul", scale)
    graph.then("Clip", -policy.normaliser.clip, policy.normaliser.clip)
    outputs = add_network(graph, architecture.actor, policy.weights)
    # The head may name an earlier node, and the nodes that follow read the last.
    graph.add("Identity", [architecture.policy_head.add_to_onnx(graph, outputs)])

    describe = helper.make_tensor_value_info
    kind = TensorProto.INT64 if part.categories else TensorProto.FLOAT
    inputs = [describe(INPUT, kind, ["batch", *part.shape])]
    if isinstance(policy.actions, Choices):
        if with_mask:
            inputs.append(describe(MASK, TensorProto.BOOL, ["batch", policy.actions.size]))
            graph.add("Where", [MASK, graph.last, graph.constant(-np.inf)])
        elif columns := _mask_columns(policy):
            _heed_observed_mask(graph, columns)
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


def _scale_to_bounds(graph: Graph, bounds: ActionBounds) -> Any:
    """Returns the actions' type."""
    (centre, half_range), (low, high) = bounds.centre_and_half_range, bounds.limits
    graph.then("Reshape", [-1, *bounds.low.shape], of=np.int64)
    graph.then("Mul", half_range)
    graph.then("Add", centre)
    graph.then("Max", low)
    graph.then("Min", high)
    if not bounds.is_whole:
        return TensorProto.FLOAT
    graph.then("Round")
    graph.then("Cast", to=TensorProto.INT64)
    return TensorProto.INT64


def _test_observations(policy: Policy, random: np.random.Generator) -> Array:
    """Usual ones, and ones far past the normaliser's clip."""
    part, normaliser = _input_part(policy), policy.normaliser
    if policy.features:
        flat = policy.features.sample_observations(TEST_OBSERVATIONS, random)
        return flat.astype(np.float32).reshape(-1, *part.shape)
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
    feed, space = {INPUT: _test_observations(policy, random)}, policy.actions
    if len(session.get_inputs()) > 1:
        feed[MASK] = random.random((TEST_OBSERVATIONS, space.size)) < 0.5
        feed[MASK][:, -1] = True
    legal = feed.get(MASK)
    if legal is None and isinstance(space, Choices) and (columns := _mask_columns(policy)):
        legal = random.random((TEST_OBSERVATIONS, space.size)) < 0.5
        feed[INPUT][:, columns] = legal
        legal |= ~legal.any(axis=1, keepdims=True)
    (actions,) = session.run(["action"], feed)
    flat = _input_part(policy).flatten(feed[INPUT])
    if isinstance(space, Choices):
        inputs = policy.inputs(flat)
        distribution = action_distribution(policy.architecture, policy.weights, inputs, legal)
        assert isinstance(distribution, Categorical)
        errors = np.abs(distribution.logit(actions[:, None] - space.first))
        allowed = np.array(TOLERANCE)
    else:
        errors = np.abs(actions - policy.act(flat))
        rounding = 1 if space.is_whole else 0
        allowed = 2 * TOLERANCE * space.centre_and_half_range[1] + rounding
    if not (errors <= allowed).all():
        raise WalkerError(
            f"the ONNX graph's actions differ from the policy's by {errors.max():.1e}"
        )
    return float(errors.max())
