"""A policy as one ONNX graph, from raw observations to the env's actions."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, cast

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.actions import (
    ActionBounds,
    ActionPart,
    ChoiceArray,
    Choices,
    CompositeActions,
    has_no_option,
)
from walker_tui.envs.observations import Part
from walker_tui.errors import InputError, WalkerError
from walker_tui.networks.distributions import Categorical, Product
from walker_tui.networks.in_numpy import distribution_from, encode, state_in
from walker_tui.networks.in_onnx import NEXT_STATE, STATE, add_network
from walker_tui.networks.onnx_graph import INPUT, Graph

OPSET = 13
TOLERANCE = 1e-3  # of an action's range
TEST_OBSERVATIONS = 1000
MASK = "action_mask"
BARE_NETWORK = "This is the bare network, without the search that the policy was trained with."


def _input_part(policy: Policy) -> Part:
    """One tensor cannot hold a dict or a tuple, so those go in flattened."""
    first, *others = policy.observations.parts
    return Part((), (policy.observations.size,)) if others or first.path else first


def _mask_columns(policy: Policy) -> list[int]:
    """Those of a flat observation that say which choices are legal. Most have none."""
    layout = policy.observations
    columns = list(range(layout.size)[layout.mask_columns or slice(0)])
    return columns if len(columns) == sum(policy.actions.choice_counts) else []


def _as_composite(policy: Policy) -> CompositeActions:
    space = policy.actions
    if isinstance(space, CompositeActions):
        return space
    if isinstance(space, Choices):
        return CompositeActions(
            (ActionPart((), ChoiceArray(np.array(space.size), np.array(space.first))),)
        )
    return CompositeActions((ActionPart((), space),))


def _take(graph: Graph, source: str, columns: Sequence[int]) -> str:
    return graph.add("Gather", [source, graph.constant(columns, np.int64)], axis=1)


def _observed_mask(graph: Graph, columns: list[int]) -> str:
    _take(graph, INPUT, columns)
    graph.then("Abs")
    ones = graph.then("Sign")
    # Where no option is legal, all equal the largest, and so all are allowed.
    return graph.add("Equal", [ones, graph.then("ReduceMax", axes=[1])])


def _add_choices(graph: Graph, policy: Policy, outputs: str, with_mask: bool) -> list[str]:
    """A node for each choice, with its index as [batch, 1]."""
    counts, observed, nodes = policy.actions.choice_counts, _mask_columns(policy), []
    for count, end in zip(counts, accumulate(counts), strict=True):
        options = range(end - count, end)
        logits = _take(graph, outputs, options)
        if with_mask or observed:
            legal = (
                _take(graph, MASK, options)
                if with_mask
                else _observed_mask(graph, observed[end - count : end])
            )
            graph.add("Where", [legal, logits, graph.constant(-np.inf)])
        nodes.append(graph.then("ArgMax", axis=1))
    return nodes


def _add_actions(
    graph: Graph, policy: Policy, outputs: str, with_mask: bool
) -> list[onnx.ValueInfoProto]:
    """One output for each array of the action."""
    space, results = _as_composite(policy), {}
    choices = _add_choices(graph, policy, outputs, with_mask)
    output_columns = range(space.size - space.width, space.size)  # right for the means
    for part, columns in space.columns:
        if isinstance(part.space, ChoiceArray):
            graph.add("Concat", choices[columns], axis=1)
            graph.then("Reshape", [-1, *part.example.shape], of=np.int64)
            graph.then("Add", part.space.first, of=np.int64)
            kind = TensorProto.INT64
        else:
            _take(graph, outputs, output_columns[columns])
            kind = _scale_to_bounds(graph, part.space)
        graph.nodes[-1].output[0] = part.name
        results[part.name] = helper.make_tensor_value_info(
            part.name, kind, ["batch", *part.example.shape]
        )
    return [results[part.name] for part in space.parts]


def to_onnx(policy: Policy, with_mask: bool = False) -> bytes:
    graph, part, architecture = Graph(), _input_part(policy), policy.architecture
    if architecture.actor.torso.module:
        raise InputError("a policy with a torso of your own cannot be written as ONNX")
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
    scores = architecture.policy_head.add_to_onnx(graph, outputs)
    actions = _add_actions(graph, policy, scores, with_mask)

    describe = helper.make_tensor_value_info
    kind = TensorProto.INT64 if part.categories else TensorProto.FLOAT
    inputs = [describe(INPUT, kind, ["batch", *part.shape])]
    if with_mask:
        inputs.append(
            describe(MASK, TensorProto.BOOL, ["batch", sum(policy.actions.choice_counts)])
        )
    if width := architecture.memory_width:
        inputs.append(describe(STATE, TensorProto.FLOAT, ["batch", width]))
        actions.append(describe(NEXT_STATE, TensorProto.FLOAT, ["batch", width]))
    whole = helper.make_graph(graph.nodes, "policy", inputs, actions, graph.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model_gen_version(whole, opset_imports=opsets, producer_name="walker-tui")
    remark = {"search": BARE_NETWORK} if policy.search.is_trained_with else {}
    helper.set_model_props(model, {"env": policy.env, **remark})
    model.doc_string = remark.get("search", "")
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
    feed, space = {INPUT: _test_observations(policy, random)}, _as_composite(policy)
    counts, legal = space.choice_counts, None
    takes_mask = MASK in [each.name for each in session.get_inputs()]
    if takes_mask or _mask_columns(policy):
        drawn = random.random((TEST_OBSERVATIONS, sum(counts))) < 0.5
        legal = drawn | has_no_option(drawn, counts)
        if takes_mask:
            feed[MASK] = legal
        else:
            feed[INPUT][:, _mask_columns(policy)] = drawn
    torso = policy.architecture.actor.torso
    if torso.memory:
        feed[STATE] = random.uniform(-1, 1, (TEST_OBSERVATIONS, torso.memory.width)).astype("f4")
    actions = session.run([part.name for part, _ in space.columns], feed)
    inputs = policy.inputs(_input_part(policy).flatten(feed[INPUT]))
    features = encode(torso, policy.weights, inputs, feed.get(STATE))
    if torso.memory:
        error = np.abs(session.run([NEXT_STATE], feed)[0] - state_in(torso, features)).max()
        if not error <= TOLERANCE:
            raise WalkerError(f"the ONNX graph's state differs from the policy's by {error:.1e}")
    distribution = distribution_from(policy.architecture, policy.weights, features, legal)
    choices = distribution.choices if isinstance(distribution, Product) else [distribution]
    worst = 0.0
    for (part, columns), theirs in zip(space.columns, actions, strict=True):
        if isinstance(part.space, ChoiceArray):
            indices = (theirs - part.space.first).reshape(TEST_OBSERVATIONS, -1, 1)
            own = cast(Sequence[Categorical], choices[columns])
            errors = np.abs([each.logit(indices[:, place]) for place, each in enumerate(own)])
            allowed = np.array(TOLERANCE)
        else:
            errors = np.abs(theirs - part.space.to_env(distribution.mode()[:, columns]))
            rounding = 1 if part.space.is_whole else 0
            allowed = 2 * TOLERANCE * part.space.centre_and_half_range[1] + rounding
        if not (errors <= allowed).all():
            raise WalkerError(
                f"the ONNX graph's actions differ from the policy's by {errors.max():.1e}"
            )
        worst = max(worst, float(errors.max()))
    return worst
