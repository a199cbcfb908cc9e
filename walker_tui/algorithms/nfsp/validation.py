"""Compares one step of the learner with torch, and the collector's choices with NumPy's."""

from dataclasses import dataclass, replace

import numpy as np

from walker_tui.algorithms.nfsp.data import NO_MOVE, Learner, Losses, Moves, Packing, Samples
from walker_tui.arrays import Tensors
from walker_tui.engine.validation.comparison import (
    clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
)
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.optimiser import ModelState, OptimiserSettings

CHECKED_SAMPLES = 512


@dataclass(frozen=True)
class RecordedStep:
    architecture: Architecture
    packing: Packing
    samples: Samples
    settings: OptimiserSettings
    before: ModelState
    losses: Losses
    gradients: Tensors
    after: ModelState


def record_step(
    learner: Learner, packing: Packing, samples: Samples, settings: OptimiserSettings
) -> RecordedStep:
    """Takes a step on one minibatch, and undoes it."""
    model, architecture = learner.model, learner.model.architecture
    before, is_smooth = model.state(), np.ones(len(samples.action), bool)
    inputs = (samples.remembered[:, :-1].copy(), samples.position)
    for network, positions in zip(architecture.networks, inputs, strict=True):
        alone = replace(architecture, networks=(network,))
        is_smooth &= clear_of_relu(alone, before.weights, packing.unpack(positions)[0])
    if is_smooth.any():
        samples = Samples(*(each[is_smooth] for each in samples))
    losses = learner.learn(samples, len(samples.action), settings)
    results = losses, learner.last_gradients(), model.state()
    model.load(before)
    return RecordedStep(architecture, packing, samples, settings, before, *results)


def compare(step: RecordedStep, moves: Moves, acting_weights: Tensors) -> dict[str, float]:
    """Each quantity's relative error."""
    from walker_tui.algorithms.nfsp.torch_learner import TorchLearner
    from walker_tui.networks.in_torch import TorchModel

    twin = TorchLearner(TorchModel(step.architecture), step.packing)
    twin.model.load(step.before)
    theirs = twin.learn(step.samples, len(step.samples.action), step.settings)
    losses = zip(Losses._fields, step.losses, theirs, strict=True)
    errors = {name.replace("_", " "): relative_error(a, b, 0.01) for name, a, b in losses}
    errors |= gradient_errors(step.gradients, twin.last_gradients())
    errors |= optimiser_errors(twin.model, step.before, step.gradients, step.settings, step.after)
    return errors | _choice_errors(step, moves, acting_weights)


def _choice_errors(step: RecordedStep, moves: Moves, weights: Tensors) -> dict[str, float]:
    """By how much a chosen move falls short of the best, so that a near tie does not count."""
    if not (is_best := moves.best_action != NO_MOVE).any():
        return {}
    inputs, legal = step.packing.unpack(moves.position[is_best])
    (values,) = forward(step.architecture.networks[1], weights, inputs)
    values = np.where(legal, values, -np.inf)
    chosen = values[np.arange(len(values)), moves.best_action[is_best]]
    return {"the best response's moves": relative_error(chosen, values.max(axis=1), 0.01)}
