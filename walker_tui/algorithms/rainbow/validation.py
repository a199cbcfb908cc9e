"""Compares one step of a learner with plain torch, from identical live inputs."""

from dataclasses import dataclass

import numpy as np

from walker_tui.algorithms.rainbow.data import Learner, LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.rainbow.network import action_values, q_head_of
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.replay import Experience
from walker_tui.engine.validation.comparison import (
    CHECKING_LR,
    CHECKING_TAU,
    clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
    target_errors,
)
from walker_tui.networks.description import Architecture
from walker_tui.networks.noise import with_noise
from walker_tui.networks.optimiser import ModelState, OptimiserSettings

TIE_MARGIN = 1e-4  # of the largest value, or of the support's range


@dataclass(frozen=True)
class RecordedStep:
    architecture: Architecture
    is_double: bool
    settings: LearningSettings
    batch: Minibatches  # of one
    before: ModelState
    target_before: Tensors
    errors: Array
    statistics: Statistics
    gradients: Tensors
    after: ModelState
    target_after: Tensors


def record_step(
    learner: Learner, batch: Minibatches, is_double: bool, max_grad_norm: float
) -> RecordedStep:
    """Takes a step on one minibatch, and undoes it."""
    model, architecture = learner.model, learner.model.architecture
    before, target = model.state(), learner.target_weights()
    smooth = _away_from_kinks(architecture, before.weights, target, batch, is_double)
    if smooth.any():
        experience = Experience(*(field[:, smooth] for field in batch.experience))
        batch = batch._replace(experience=experience, importance=batch.importance[:, smooth])
    optimiser = OptimiserSettings(CHECKING_LR, max_grad_norm)
    settings = LearningSettings(optimiser, target_interval=1, target_tau=CHECKING_TAU)
    learner.learn(batch, settings)
    errors, statistics = learner.take_results()
    step = RecordedStep(
        architecture=architecture,
        is_double=is_double,
        settings=settings,
        batch=batch,
        before=before,
        target_before=target,
        errors=errors,
        statistics=statistics,
        gradients=learner.last_gradients(),
        after=model.state(),
        target_after=learner.target_weights(),
    )
    model.load(before)
    learner.set_target_weights(target)
    return step


def _away_from_kinks(
    architecture: Architecture,
    online: Tensors,
    target: Tensors,
    batch: Minibatches,
    is_double: bool,
) -> Array:
    """Rounding alone can switch a ReLU, or change the best of two next actions that nearly tie."""
    samples, head = Experience(*(field[0] for field in batch.normalised())), q_head_of(architecture)
    online = with_noise(architecture, online, batch.noise[0, 0])
    chooser = online if is_double else with_noise(architecture, target, batch.noise[0, 1])
    values = action_values(architecture, chooser, samples.next_observation)
    scale = head.max_value - head.min_value if head.atoms > 1 else np.abs(values).max()
    legal_values = np.where(samples.next_legal, values, -np.inf)
    is_nearly_best = legal_values >= legal_values.max(axis=1, keepdims=True) - TIE_MARGIN * scale
    has_clear_target: Array = (is_nearly_best.sum(axis=1) == 1) | (samples.discount == 0)
    return has_clear_target & clear_of_relu(architecture, online, samples.observation)


def compare_with_torch(step: RecordedStep) -> dict[str, float]:
    """Each quantity's relative error."""
    from walker_tui.algorithms.rainbow.torch_learner import TorchLearner
    from walker_tui.networks.in_torch import TorchModel

    twin = TorchLearner(TorchModel(step.architecture), step.is_double)
    twin.model.load(step.before)
    twin.set_target_weights(step.target_before)
    twin.learn(step.batch, step.settings)
    sample_errors, statistics = twin.take_results()
    errors = {
        "priorities": relative_error(step.errors, sample_errors, floor=0.1),
        "value loss": relative_error(step.statistics.value_loss, statistics.value_loss, 0.01),
        "mean value": relative_error(step.statistics.mean_value, statistics.mean_value, 0.1),
    }
    errors |= gradient_errors(step.gradients, twin.last_gradients())
    errors |= target_errors(step.target_before, step.after.weights, CHECKING_TAU, step.target_after)
    return errors | optimiser_errors(
        twin.model, step.before, step.gradients, step.settings.optimiser, step.after
    )
