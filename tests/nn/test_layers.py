"""`walker_tui.nn` against torch."""

import copy
from functools import partial

import numpy as np
import pyopencl
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from walker_tui import nn
from walker_tui.cl.caches import ScratchPool
from walker_tui.cl.layers import LayerKernels, LayerLimits
from walker_tui.errors import InputError

TWINS = {nn.Linear: lambda y: y, nn.LinearReLU: torch.relu, nn.LinearTanh: torch.tanh}


@pytest.fixture(autouse=True)
def fresh_layers(monkeypatch):
    monkeypatch.setattr(nn, "_shared", [])
    torch.manual_seed(0)


@pytest.fixture
def poisoned(any_device, monkeypatch):
    """Every buffer, new or reused, starts as NaN."""

    def poisoning(make, size_of):
        def made(*arguments):
            buffer, nan = make(*arguments), np.float32("nan")
            pyopencl.enqueue_fill_buffer(any_device.queue, buffer, nan, 0, size_of(arguments))
            return buffer

        return made

    nn._shared.append(LayerKernels(any_device, LayerLimits(0, 256, 128)))
    monkeypatch.setattr(ScratchPool, "lend", poisoning(ScratchPool.lend, lambda given: given[1]))
    monkeypatch.setattr(pyopencl, "Buffer", poisoning(pyopencl.Buffer, lambda given: given[2]))


def in_torch(layer):
    return lambda x: TWINS[type(layer)](torch.nn.functional.linear(x, layer.weight, layer.bias))


def assert_alike(ours, theirs, x, parameters=()):
    upstream, results = torch.randn(theirs(x).shape), []
    for function in (ours, theirs):
        y = function(x)
        results.append([y, *torch.autograd.grad(y, [x, *parameters], upstream)])
    for got, expected in zip(*results, strict=True):
        torch.testing.assert_close(
            got, expected, rtol=1e-4, atol=2e-5 * expected.abs().max().item()
        )


@pytest.mark.usefixtures("poisoned")
@pytest.mark.parametrize("kind", TWINS)
def test_dense_layers_match_torch_in_values_and_gradients(kind):
    sizes = [(1, 1, 1), (7, 65, 1), (65, 1, 7), (1, 1000, 65), (1000, 7, 65), (67, 65, 1000)]
    for rows, inputs, outputs in sizes:
        layer, x = kind(inputs, outputs), torch.randn(rows, inputs, requires_grad=True)
        assert_alike(layer, in_torch(layer), x, [*layer.parameters()])
    layer = kind(7, 65, bias=False)
    for x in (
        torch.randn(7),
        torch.randn(7, 3, 2, 5).permute(3, 1, 2, 0),
        torch.randn(4, 14)[:, ::2],
    ):
        assert_alike(layer, in_torch(layer), x.requires_grad_(), [layer.weight])
    assert (nn.stats().opencl_calls, nn.stats().torch_calls) == (9, 0)


@pytest.mark.usefixtures("poisoned")
def test_activations_match_torch():
    for shape in [(), (1,), (7, 65), (3, 1000, 2)]:
        x = (3 * torch.randn(shape)).mT if len(shape) > 1 else 0.1 + torch.rand(shape)
        assert_alike(nn.ReLU(), torch.relu, x.requires_grad_())
        assert_alike(lambda x: nn.ReLU(inplace=True)(x * 1), torch.relu, x)
        assert_alike(nn.Tanh(), torch.tanh, x)
    odd = torch.tensor([np.nan, np.inf, -np.inf])
    for ours, theirs in ((nn.ReLU(), torch.relu), (nn.Tanh(), torch.tanh)):
        torch.testing.assert_close(ours(odd), theirs(odd), equal_nan=True)
    assert nn.stats().torch_calls == 0


def test_a_saturated_tanh_passes_no_gradient():
    nn.configure(opencl_min_elements=0)
    x = torch.linspace(9, 50, 64, requires_grad=True)
    nn.Tanh()(x).sum().backward()
    assert x.grad.abs().max() < 1e-6 and nn.stats().torch_calls == 0


def test_a_gradient_can_be_differentiated_again():
    nn.configure(opencl_min_elements=0)
    layer, x = nn.LinearTanh(5, 3), torch.randn(4, 5, requires_grad=True)

    def derivative(function):
        return lambda x: torch.autograd.grad(function(x).sum(), x, create_graph=True)[0]

    ours, theirs = (lambda x: nn.Tanh()(layer(x))), (lambda x: in_torch(layer)(x).tanh())
    assert_alike(derivative(ours), derivative(theirs), x, [*layer.parameters()])


def test_a_changed_weight_is_never_served_stale():
    layer, x = nn.Linear(65, 65), torch.randn(7, 65, requires_grad=True)

    def optimise():
        layer(x).sum().backward()
        torch.optim.SGD(layer.parameters(), 0.1).step()

    changes = [
        optimise,
        lambda: layer.load_state_dict(torch.nn.Linear(65, 65).state_dict()),
        lambda: layer.weight.data[64, 64].add_(1),
        lambda: layer.bias.data.mul_(2),
        lambda: layer.weight.detach().numpy().put(7, 5.0),
        lambda: setattr(layer.weight, "data", torch.randn(65, 65).T),
    ]
    for change in changes:
        layer(x)
        before = nn.stats().weights
        layer(x)
        assert (nn.stats().weights.hits, nn.stats().weights.misses) == (
            before.hits + 2,
            before.misses,
        )
        change()
        assert_alike(layer, in_torch(layer), x, [*layer.parameters()])


def test_the_caches_keep_within_their_limits():
    nn.configure(opencl={"max_param_cache_mb": 0.2, "max_buf_cache_mb": 0.1})
    layers = [nn.Linear(100, 100) for _ in range(4)] + [nn.Linear(100, 1000)]
    for rows in (10, 10, 400):
        for layer in layers:
            assert_alike(layer, in_torch(layer), torch.randn(rows, 100, requires_grad=True))
            assert nn.stats().weights.bytes <= 200_000 and nn.stats().scratch.bytes <= 100_000
    weights, scratch = nn.stats().weights, nn.stats().scratch
    assert min(weights.hits, weights.evictions, scratch.hits, scratch.evictions) > 0


def test_what_the_kernels_do_not_suit_goes_to_torch_and_is_counted():
    layer = nn.Linear(64, 64)
    layer(torch.ones(2, 64))
    assert layer(torch.ones(1, 64)).shape == (1, 64) and layer(torch.ones(0, 64)).shape == (0, 64)
    assert copy.deepcopy(layer).double()(torch.ones(9, 64).double()).dtype == torch.float64
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        layer(torch.ones(9, 65))
    assert (nn.stats().opencl_calls, nn.stats().torch_calls) == (1, 4)
    with pytest.raises(InputError, match="nearest is opencl_min_elements"):
        nn.configure(min_elements=0)


@pytest.mark.slow
def test_stable_baselines3_learns_on_our_layers(monkeypatch):
    monkeypatch.setattr(torch.nn, "Linear", nn.Linear)
    settings = {"n_steps": 64, "batch_size": 256, "learning_rate": 2e-3, "gamma": 0.98, "seed": 0}
    model = PPO("MlpPolicy", make_vec_env("CartPole-v1", 8, seed=0), **settings).learn(8000)
    # With sampled actions, since an untrained policy's likeliest ones may balance by luck.
    envs = make_vec_env("CartPole-v1", 4, seed=9)
    score, _ = evaluate_policy(model, envs, 12, deterministic=False)
    assert score > 50  # over ten seeds: untrained 17 to 29, trained 94 to 340
    assert nn.stats().opencl_calls > 1000


@pytest.mark.slow
@pytest.mark.usefixtures("poisoned")
def test_a_convolution_matches_torch_in_values_and_gradients():
    ours = nn.Conv2d(3, 20, (3, 4), stride=2, padding=(1, 0))
    theirs = partial(torch.nn.Conv2d.forward, ours)
    assert_alike(ours, theirs, torch.randn(5, 3, 12, 17, requires_grad=True), [*ours.parameters()])
    assert (nn.stats().opencl_calls, nn.stats().torch_calls) == (1, 0)

    grouped, x = nn.Conv2d(4, 4, 3, groups=2), torch.randn(2, 4, 9, 9)
    assert torch.equal(grouped(x), torch.nn.Conv2d.forward(grouped, x))
    assert nn.stats().torch_calls == 1
