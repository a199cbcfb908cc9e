"""The device's peak, and how near the update and the layers come to it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from walker_tui.algorithms.ppo.data import Learner, UpdateSettings
from walker_tui.algorithms.ppo.device_learner import DeviceLearner
from walker_tui.algorithms.ppo.torch_learner import TorchLearner
from walker_tui.algorithms.ppo.trainer import PPOTrainer, update_settings
from walker_tui.bench.clblast import clblast_products
from walker_tui.bench.figures import Figure, Work, missing, ratio, time_in_turns
from walker_tui.bench.setting import Setting
from walker_tui.cl.device import Device
from walker_tui.engine.training.trainer import Trainer
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_torch import TorchModel, dense_in_torch
from walker_tui.nn.functions import dense
from walker_tui.nn.kernels import layer_kernels

CHAINS = 12  # vector registers; a lane width above the device's own takes several for each chain
PEAK_ROUNDS = 100_000
GPU_PEAK_ITEMS_PER_CORE = 2048
WIDTHS = (64, 256)
LAYER_SIZES = (512, 256, 256)  # rows, inputs, outputs
GIGA = 1e9


def peak_work(device: Device) -> Work:
    lanes, native = device.shape.lanes, device.queue.device.native_vector_width_float
    chains = max(2, CHAINS // max(1, lanes // native))
    kernel = device.build([Path(__file__).with_name("peak.cl")], {"CHAINS": chains})["multiply_add"]
    items = device.cores * (1 if device.is_cpu else GPU_PEAK_ITEMS_PER_CORE)
    rounds = PEAK_ROUNDS * (10 if device.is_cpu else 1)
    values = device.buffer("bench", "f4", 2 + chains + items, lanes)

    def work() -> float:
        kernel(items, values, rounds)
        device.queue.finish()
        return 2 * items * rounds * chains * lanes / GIGA

    return work


def peak(setting: Setting) -> Iterator[Figure]:
    rates = time_in_turns({"peak": peak_work(setting.device)}, setting.repeats)
    yield Figure("Peak, multiply-adds alone", "GFLOP/s", rates["peak"])


def flops_per_sample(architecture: Architecture) -> int:
    """Of the products that forward and backward need. The first layer's input needs no gradient."""
    products = 0
    for network in architecture.networks:
        first, *later = (math.prod(each.shape) for each in (*network.torso.dense, *network.heads))
        products += (3 if network.torso.image else 2) * first + 3 * sum(later)
    if (torso := architecture.actor.torso).image:
        products += (
            3 * torso.convolution_products - torso.convolutions[0].fan_in * torso.maps[1].size
        )
    return 2 * products


def update(setting: Setting) -> Iterator[Figure]:
    for width in WIDTHS:
        trainer = setting.trainer(hidden=width, optimiser="adam", epochs_per_update=2)
        yield from update_figures(setting, trainer, f"Update, {width}-{width}")


def update_figures(setting: Setting, trainer: Trainer[Any], name: str) -> Iterator[Figure]:
    trainer.iterate(0, 0.0)
    assert isinstance(trainer, PPOTrainer) and isinstance(trainer.learner, DeviceLearner)
    ours, config = trainer.learner, trainer.config
    twin = TorchLearner(TorchModel(ours.model.architecture))
    twin.model.load(ours.model.state())
    twin.set_rollout(ours.get_rollout())
    settings = update_settings(config, lr=1e-6)
    muon = replace(settings.optimiser, muon_gain=config.muon_gain)
    with_muon = replace(settings, optimiser=muon)
    samples = config.rollout_steps * config.num_envs * settings.epochs
    contenders: dict[str, Work] = {
        "peak": peak_work(setting.device),
        "ours": partial(_update_once, ours, settings, samples),
        "muon": partial(_update_once, ours, with_muon, samples),
        "torch": partial(_update_once, twin, settings, samples),
    }
    rates = time_in_turns(contenders, setting.repeats)
    gflops = [rate * flops_per_sample(ours.model.architecture) / GIGA for rate in rates["ours"]]
    yield Figure(name, "samples/s", rates["ours"], "with Adam")
    yield ratio(f"{name}, share of peak", gflops, rates["peak"], "%")
    yield ratio(f"{name}, over the torch learner", rates["ours"], rates["torch"])
    yield ratio(f"{name}, Muon over Adam", rates["muon"], rates["ours"])


def _update_once(learner: Learner, settings: UpdateSettings, samples: int) -> float:
    learner.update(settings, np.random.default_rng(0))
    return samples


def layers(setting: Setting) -> Iterator[Figure]:
    rows, inputs, outputs = LAYER_SIZES
    kernels = layer_kernels(setting.device, setting.config())
    shapes = ((rows, inputs), (outputs, inputs), (outputs,))
    x, weight, bias = given = [torch.randn(shape, requires_grad=True) for shape in shapes]
    gradient, gflop = torch.randn(rows, outputs), 6 * math.prod(LAYER_SIZES) / GIGA

    def both_ways(in_torch: bool) -> float:
        layer = dense_in_torch if in_torch else partial(dense, kernels)
        weight.data[0, 0] += 1e-3  # as in training, each pass meets new weights
        torch.autograd.grad(layer(x, weight, bias, None), given, gradient)
        return gflop

    contenders: dict[str, Work] = {
        "ours": partial(both_ways, False),
        "torch": partial(both_ways, True),
    }
    if clblast := clblast_products(setting.device, *LAYER_SIZES):
        contenders["clblast"] = clblast
    rates = time_in_turns(contenders, setting.repeats)
    name = f"nn.Linear both ways at {'×'.join(map(str, LAYER_SIZES))}"
    yield Figure(name, "GFLOP/s", rates["ours"], "copies included")
    yield ratio("nn.Linear over torch", rates["ours"], rates["torch"])
    if clblast:
        yield ratio("nn.Linear over CLBlast's products alone", rates["ours"], rates["clblast"])
    else:
        yield missing("nn.Linear over CLBlast", "Debian's package is libclblast1")
