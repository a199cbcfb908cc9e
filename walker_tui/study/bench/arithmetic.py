"""The device's peak, and how near the update and the layers come to it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from walker_tui.cl.device import Device
from walker_tui.cl.layers import LayerKernels
from walker_tui.cl.learner import DeviceLearner
from walker_tui.engine.ppo import PPOTrainer
from walker_tui.engine.schedules import update_settings
from walker_tui.engine.torch_learner import TorchLearner
from walker_tui.model.network import Architecture
from walker_tui.model.ppo import Learner, UpdateSettings
from walker_tui.nn.functions import dense, dense_in_torch
from walker_tui.study.bench.clblast import clblast_products
from walker_tui.study.bench.figures import Figure, Work, missing, race, ratio
from walker_tui.study.bench.setting import Setting

CHAINS = 12  # vector registers; a lane width above the device's own takes several for each chain
PEAK_ROUNDS = 100_000
GPU_PEAK_ITEMS_A_CORE = 2048
WIDTHS = (64, 256)
LAYER_SIZES = (512, 256, 256)  # rows, inputs, outputs
GIGA = 1e9


def peak_work(device: Device) -> Work:
    lanes, native = device.shape.lanes, device.queue.device.native_vector_width_float
    chains = max(2, CHAINS // max(1, lanes // native))
    kernel = device.build(["peak.cl"], {"CHAINS": chains})["multiply_add"]
    items = device.cores * (1 if device.is_cpu else GPU_PEAK_ITEMS_A_CORE)
    rounds = PEAK_ROUNDS * (10 if device.is_cpu else 1)
    values = device.buffer("bench", "f4", 2 + chains + items, lanes)

    def work() -> float:
        kernel(items, values, rounds)
        device.queue.finish()
        return 2 * items * rounds * chains * lanes / GIGA

    return work


def peak(setting: Setting) -> Iterator[Figure]:
    rates = race({"peak": peak_work(setting.device)}, setting.repeats)
    yield Figure("Peak, multiply-adds alone", "GFLOP/s", rates["peak"])


def flops_a_sample(architecture: Architecture) -> int:
    """Of the products that forward and backward need. The first layer's input needs no slope."""
    layers = architecture.all_layers()
    return sum(2 * each.inputs * each.outputs * (3 if each.depth else 2) for each in layers)


def update(setting: Setting) -> Iterator[Figure]:
    for width in WIDTHS:
        trainer = setting.trainer(hidden=width, optimiser="adam", epochs_per_update=2)
        trainer.iterate(0, 0.0)
        assert isinstance(trainer, PPOTrainer) and isinstance(trainer.learner, DeviceLearner)
        ours, config = trainer.learner, trainer.config
        twin = TorchLearner(ours.architecture)
        twin.load(ours.state())
        twin.accept(ours.accepted())
        settings = update_settings(config, lr=1e-6)
        with_muon = replace(settings, muon_gain=config.muon_gain)
        samples = config.rollout_steps * config.num_envs * settings.epochs
        rivals: dict[str, Work] = {
            "peak": peak_work(setting.device),
            "ours": partial(_update_once, ours, settings, samples),
            "muon": partial(_update_once, ours, with_muon, samples),
            "torch": partial(_update_once, twin, settings, samples),
        }
        rates, name = race(rivals, setting.repeats), f"Update, {width}-{width}"
        gflops = [rate * flops_a_sample(ours.architecture) / GIGA for rate in rates["ours"]]
        yield Figure(name, "samples/s", rates["ours"], "with Adam")
        yield ratio(f"{name}, share of peak", gflops, rates["peak"], "%")
        yield ratio(f"{name}, over the torch learner", rates["ours"], rates["torch"])
        yield ratio(f"{name}, Muon over Adam", rates["muon"], rates["ours"])


def _update_once(learner: Learner, settings: UpdateSettings, samples: int) -> float:
    learner.update(settings, np.random.default_rng(0))
    return samples


def layers(setting: Setting) -> Iterator[Figure]:
    rows, inputs, outputs = LAYER_SIZES
    kernels = LayerKernels(setting.device, setting.config().layer_limits)
    shapes = ((rows, inputs), (outputs, inputs), (outputs,))
    x, weight, bias = given = [torch.randn(shape, requires_grad=True) for shape in shapes]
    slope, gflop = torch.randn(rows, outputs), 6 * math.prod(LAYER_SIZES) / GIGA

    def both_ways(in_torch: bool) -> float:
        layer = dense_in_torch if in_torch else partial(dense, kernels)
        weight.data[0, 0] += 1e-3  # as in training, each pass meets new weights
        torch.autograd.grad(layer(x, weight, bias, None), given, slope)
        return gflop

    rivals: dict[str, Work] = {"ours": partial(both_ways, False), "torch": partial(both_ways, True)}
    if clblast := clblast_products(setting.device, *LAYER_SIZES):
        rivals["clblast"] = clblast
    rates = race(rivals, setting.repeats)
    name = f"nn.Linear both ways at {'×'.join(map(str, LAYER_SIZES))}"
    yield Figure(name, "GFLOP/s", rates["ours"], "copies included")
    yield ratio("nn.Linear over torch", rates["ours"], rates["torch"])
    if clblast:
        yield ratio("nn.Linear over CLBlast's products alone", rates["ours"], rates["clblast"])
    else:
        yield missing("nn.Linear over CLBlast", "Debian's package is libclblast1")
