"""Compares one step of a learner with plain torch, from identical live inputs."""

from dataclasses import dataclass

import numpy as np

from walker_tui.algorithms.sac.data import Learner, LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.sac.networks import LOG_STD_RANGE
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.replay import Experience
from walker_tui.engine.validation.comparison import (
    convolutions_clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
    target_errors,
    torso_clear_of_relu,
)
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import encode, forward_dense
from walker_tui.networks.optimiser import ModelState

MARGIN = 1e-5  # of the largest value, between the two critics' values


@dataclass(frozen=True)
class RecordedStep:
    architecture: Architecture
    settings: LearningSettings
    batch: Minibatches  # of one
    before: ModelState
    target_before: Tensors
    statistics: Statistics
    gradients: Tensors
    after: ModelState
    target_after: Tensors


def record_step(learner: Learner, batch: Minibatches, settings: LearningSettings) -> RecordedStep:
    """Takes a step on one minibatch, and undoes it."""
    model, architecture = learner.model, learner.model.architecture
    before, target = model.state(), learner.target_weights()
    smooth = _away_from_kinks(architecture, before.weights, batch)
    if smooth.any():
        experience = Experience(*(field[:, smooth] for field in batch.experience))
        noises = batch.noise[:, smooth], batch.next_noise[:, smooth]
        batch = Minibatches(experience, *noises, batch.normaliser)
    learner.learn(batch, settings)
    step = RecordedStep(
        architecture=architecture,
        settings=settings,
        batch=batch,
        before=before,
        target_before=target,
        statistics=learner.take_statistics(),
        gradients=learner.last_gradients(),
        after=model.state(),
        target_after=learner.target_weights(),
    )
    model.load(before)
    learner.set_target_weights(target)
    return step


def _away_from_kinks(architecture: Architecture, weights: Tensors, batch: Minibatches) -> Array:
    """Rounding alone can switch a ReLU, or change which critic's value is the less."""
    samples = Experience(*(field[0] for field in batch.experience.normalised(batch.normaliser)))
    actor, *critics = architecture.networks
    features = encode(actor.torso, weights, samples.observation)
    is_clear = convolutions_clear_of_relu(actor.torso, weights, samples.observation)
    is_clear &= torso_clear_of_relu(actor.torso, weights, features)
    mean, log_std = forward_dense(actor, weights, features)
    action = np.tanh(mean + np.exp(log_std.clip(*LOG_STD_RANGE)) * batch.noise[0])
    replayed, new = (np.hstack([features, each]) for each in (samples.action, action))
    for critic in critics:
        for inputs in (replayed, new):
            is_clear &= torso_clear_of_relu(critic.torso, weights, inputs)
    first, second = (forward_dense(critic, weights, new)[0][:, 0] for critic in critics)
    return np.asarray(is_clear & (np.abs(first - second) > MARGIN * np.abs(first).max()))


def compare_with_torch(step: RecordedStep) -> dict[str, float]:
    """Each quantity's relative error."""
    from walker_tui.algorithms.sac.torch_learner import TorchLearner
    from walker_tui.networks.in_torch import TorchModel

    twin, settings = TorchLearner(TorchModel(step.architecture)), step.settings
    twin.model.load(step.before)
    twin.set_target_weights(step.target_before)
    twin.learn(step.batch, settings)
    both = zip(Statistics._fields, step.statistics, twin.take_statistics(), strict=True)
    errors = {name.replace("_", " "): relative_error(a, b, floor=0.1) for name, a, b in both}
    errors |= gradient_errors(step.gradients, twin.last_gradients())
    errors |= target_errors(
        step.target_before, step.after.weights, settings.target_tau, step.target_after
    )
    return errors | optimiser_errors(
        twin.model, step.before, step.gradients, settings.optimiser, step.after
    )
