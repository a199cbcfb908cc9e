"""NumPy, torch, ONNX and OpenCL make the same network of one description."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import opened
from onnx import TensorProto, helper

from walker_tui.cl.device import Device
from walker_tui.cl.lanes import from_lanes, to_lanes
from walker_tui.cl.nn.layout import MANY_OUTPUTS
from walker_tui.cl.nn.model import DeviceModel, LossProgram
from walker_tui.cl.nn.noise import DeviceNoise
from walker_tui.cl.runtime import all_devices
from walker_tui.cl.shape import BATCH
from walker_tui.engine.validation.comparison import relative_error
from walker_tui.networks.description import SIGMA, Architecture, Image, Layer, Network
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.in_onnx import add_network
from walker_tui.networks.in_torch import TorchModel
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.noise import draw_factors, with_noise
from walker_tui.networks.onnx_graph import INPUT, Graph
from walker_tui.networks.optimiser import ModelState
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import convolutional_torso, dense_torso, mlp

SAMPLES = 80  # whole blocks at any lane width, but not whole batches


def with_heads(torso, *widths, is_noisy=False):
    heads = (Layer(f"head.{n}", (width, torso.outputs), is_noisy) for n, width in enumerate(widths))
    return Architecture((Network(torso, tuple(heads)),), CategoricalHead())


def noisy(torso):
    return replace(torso, dense=tuple(replace(layer, is_noisy=True) for layer in torso.dense))


DENSE = {
    "two networks": Architecture(
        (mlp("a", 7, (50, 9), 3, "tanh"), mlp("b", 7, (50, 9), 1, "tanh")), CategoricalHead()
    ),
    "noisy, with many outputs": with_heads(
        noisy(dense_torso("dense", 5, (20, 70), "relu")), MANY_OUTPUTS + 3, 7, is_noisy=True
    ),
    **{
        name: with_heads(dense_torso("dense", 5, (20, 9), name), 3)
        for name in ("leaky_relu", "elu", "sigmoid", "silu", "gelu")
    },
    "just enough for many outputs": Architecture(
        (mlp("a", 3, (65,), MANY_OUTPUTS, "tanh"), mlp("b", 3, (65,), 1, "tanh")), CategoricalHead()
    ),
}
RESIDUAL = ("5x3/2 padded", "residual", "40x2", "residual")
ALL = DENSE | {
    "small picture": with_heads(
        convolutional_torso("dense", Image(1, 9, 12, 3), (6, 5), "sigmoid"), 14, 7
    ),
    "large picture": with_heads(convolutional_torso("dense", Image(2, 40, 37, 1), (6,), "relu"), 2),
    "residual, on frames in colour and more": with_heads(
        convolutional_torso("dense", Image(2, 13, 9, 3), (6,), "silu", RESIDUAL, other_inputs=3), 2
    ),
}


def sample(architecture):
    """Weights, a draw of noise, and inputs."""
    random = np.random.default_rng(0)
    weights = uniform_weights(architecture, random, noise=0.5)
    for name in weights:
        weights[name] *= random.uniform(1, 3, weights[name].shape)  # so that the sigmas differ
    inputs = random.standard_normal((SAMPLES, architecture.inputs), np.float32)
    return weights, draw_factors(architecture, random), inputs


def in_torch(architecture, weights, factors, inputs):
    """The model, and each network's heads side by side."""
    model = TorchModel(architecture)
    model.set_weights(weights)
    in_use = with_noise(architecture, model.parameters, torch.from_numpy(factors))
    return model, [
        torch.hstack(model.forward(network, in_use, torch.from_numpy(inputs)))
        for network in architecture.networks
    ]


def in_onnx(network, weights, inputs):
    graph = Graph()
    names = add_network(graph, network, weights)
    given, *made = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (INPUT, *names)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "test", [given], made, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {INPUT: inputs})


def on_the_device(device, architecture, weights, factors, inputs, coefficients):
    """The outputs, and the gradient of their mean weighted sum. See weighted_outputs.cl."""
    lanes, blocks = device.shape.lanes, device.shape.blocks(SAMPLES)
    program = LossProgram([Path(__file__).with_name("weighted_outputs.cl")], {}, ())
    model = DeviceModel(device, architecture, program, blocks)
    model.load(ModelState.fresh(weights))
    in_use = model.parameters
    if architecture.noisy_layers:
        noise, in_use = DeviceNoise(model), device.buffer("weights", "f4", model.layout.size)
        noise.upload(np.array([-factors, factors]))
        noise.add(1, model.parameters, in_use)

    def uploaded(array):
        buffer = device.buffer("scratch", "f4", *array.shape)
        buffer.write(array)
        return buffer

    width = model.layout.defines(BATCH)["PADDED_OUTPUTS"]
    padded = np.array([np.pad(each, [(0, 0), (0, width - each.shape[1])]) for each in coefficients])
    by_lane = to_lanes(padded, lanes, axis=1)
    outputs = uploaded(np.zeros_like(by_lane))
    arguments = (uploaded(to_lanes(inputs, lanes)), uploaded(by_lane), outputs)
    model.compute_gradient(
        model.kernels["weighted_outputs"], range(blocks), *arguments, weights=in_use
    )
    return from_lanes(outputs.read(), SAMPLES, axis=1), model.last_gradients()


@pytest.mark.parametrize("name", ALL)
def test_numpy_and_onnx_agree_with_torch(name):
    architecture = ALL[name]
    weights, factors, inputs = sample(architecture)
    _, references = in_torch(architecture, weights, factors, inputs)
    in_use = with_noise(architecture, weights, factors)
    for network, reference in zip(architecture.networks, references, strict=True):
        for interpreter in (forward, in_onnx):
            heads = interpreter(network, in_use, inputs)
            assert [each.shape[1] for each in heads] == [head.outputs for head in network.heads]
            assert relative_error(np.hstack(heads), reference.detach().numpy(), 0) < 1e-5
        alone = np.hstack(forward(network, in_use, inputs[3]))
        assert relative_error(alone, reference[3].detach().numpy(), 0) < 1e-5


@pytest.mark.parametrize(
    "name",
    [
        "two networks",
        "noisy, with many outputs",
        pytest.param("just enough for many outputs", marks=pytest.mark.slow),
        pytest.param("residual, on frames in colour and more", marks=pytest.mark.slow),
        pytest.param("small picture", marks=pytest.mark.exhaustive),
        pytest.param("large picture", marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.parametrize(
    "lanes",
    [pytest.param(None, id="vectors"), pytest.param(1, id="scalars", marks=pytest.mark.slow)],
)
def test_opencl_agrees_with_torch_forward_and_backward(lanes, name):
    """On one runtime: the algorithms' tests take the same kernels to the others."""
    architecture, random = ALL[name], np.random.default_rng(1)
    given = sample(architecture)
    model, references = in_torch(architecture, *given)
    coefficients = [random.standard_normal(each.shape, np.float32) for each in references]
    outputs, gradients = on_the_device(opened(0, lanes), architecture, *given, coefficients)
    for ours, reference in zip(outputs, references, strict=True):
        assert relative_error(ours[:, : reference.shape[1]], reference.detach().numpy(), 0) < 1e-4
    loss = (torch.hstack(references) * torch.from_numpy(np.hstack(coefficients))).sum() / SAMPLES
    for tensor, reference in model.gradients(loss).items():
        assert relative_error(gradients[tensor], reference.numpy(), 0) < 1e-4, tensor


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lanes", "tile_vectors"),
    [
        (16, 1),
        (16, 4),
        *(pytest.param(*each, marks=pytest.mark.exhaustive) for each in [(4, 4), (8, 2), (8, 4)]),
    ],
)
def test_skipping_zeros_changes_no_result(lanes, tile_vectors, plant_fault):
    """In AVX2's and AVX-512's shapes on any CPU. The sizes end inside a mask and a band."""
    torso = replace(dense_torso("dense", 70, (384, 384, 384), "relu"), is_residual=True)
    architecture, random = with_heads(torso, 3), np.random.default_rng(1)
    weights, factors, inputs = sample(architecture)
    inputs[:BATCH] *= random.random((BATCH, architecture.inputs)) < 0.3
    inputs[5] = 0
    coefficients = [random.standard_normal((SAMPLES, 3), np.float32)]

    def results():
        device = Device(all_devices()[0], lanes)
        device.shape = replace(device.shape, tile_vectors=tile_vectors)
        return on_the_device(device, architecture, weights, factors, inputs, coefficients)

    plant_fault("<= SPARSE_UP_TO * count", "<= INFINITY * count")
    outputs, gradients = results()
    plant_fault("<= INFINITY * count", "<= -INFINITY * count")
    dense_outputs, dense_gradients = results()
    # Exactly, or a sample's outputs would depend on the others in its batch.
    assert (outputs == dense_outputs).all()
    for name, reference in dense_gradients.items():
        assert relative_error(gradients[name], reference, 0) < 1e-5, name
    # This shows only if the product chooses to skip zeros by itself.
    plant_fault("<= -INFINITY * count", "<= SPARSE_UP_TO * count")
    plant_fault("ulong marks, __global", "uint marks, __global")
    assert not np.allclose(results()[0], outputs, atol=1e-3)


def test_a_weights_noise_is_the_product_of_two_factors():
    architecture = with_heads(dense_torso("dense", 1, (3,), "relu"), 2, is_noisy=True)
    weights = {
        name: np.full(shape, 2 if name.startswith(SIGMA) else 1)
        for name, shape in architecture.shapes().items()
    }
    in_use = with_noise(architecture, weights, np.array([1, -1, 10, 20, 30]))
    assert in_use["head.0.weight"].tolist() == [[21, 41, 61], [-19, -39, -59]]
    assert in_use["head.0.bias"].tolist() == [3, -1]
    assert (in_use["dense.0.weight"] == 1).all()
