"""A policy as one ONNX graph, from raw observations to the env's actions."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.model.network import Array
from walker_tui.model.normaliser import OBSERVATION_CLIP

OPSET = 13
TOLERANCE = 1e-3  # of an action's range
TEST_OBSERVATIONS = 1000


def to_onnx(policy: Policy) -> bytes:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def then(operator: str, *operands: Array | float) -> None:
        number = len(nodes)
        names = [f"{operator}{number}_{index}" for index in range(len(operands))]
        for name, operand in zip(names, operands, strict=True):
            constants.append(numpy_helper.from_array(np.asarray(operand, np.float32), name))
        source = nodes[-1].output[0] if nodes else "obs"
        nodes.append(helper.make_node(operator, [source, *names], [f"{operator}{number}"]))

    architecture, low, high = policy.architecture, policy.bounds.low, policy.bounds.high
    shift, scale = policy.normaliser.shift_and_scale
    then("Sub", shift)
    then("Mul", scale)
    then("Clip", -OBSERVATION_CLIP, OBSERVATION_CLIP)
    for layer in architecture.layers("actor"):
        then("Gemm", policy.weights[layer.weight].T, policy.weights[layer.bias])
        if not layer.is_head:
            then(architecture.activation.capitalize())
    then("Mul", (high - low) / 2)
    then("Add", (high + low) / 2)
    then("Max", low)
    then("Min", high)
    nodes[-1].output[0] = "action"

    sides = {"obs": architecture.observations, "action": architecture.actions}
    obs, action = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", width])
        for name, width in sides.items()
    )
    graph = helper.make_graph(nodes, "policy", [obs], [action], constants)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model_gen_version(graph, opset_imports=opsets, producer_name="walker-tui")
    helper.set_model_props(model, {"env": policy.env})
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def largest_error(model: bytes, policy: Policy) -> float:
    """Runs it in onnxruntime, on usual observations and on ones far past the clip."""
    random, normaliser = np.random.default_rng(0), policy.normaliser
    spread = np.sqrt(normaliser.variance) * random.choice([1, 1, 30], (TEST_OBSERVATIONS, 1))
    observations = random.normal(normaliser.mean, spread).astype(np.float32)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    (actions,) = session.run(["action"], {"obs": observations})
    errors = np.abs(actions - policy.predict(observations)[0])
    if not (errors <= TOLERANCE * (policy.bounds.high - policy.bounds.low)).all():
        raise WalkerError(
            f"the ONNX graph's actions differ from the policy's by {errors.max():.1e}"
        )
    return float(errors.max())
