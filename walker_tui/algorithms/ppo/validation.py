"""Compares one step of a learner with plain torch, from identical live inputs."""

from dataclasses import dataclass

import numpy as np

from walker_tui.algorithms.ppo.data import (
    Learner,
    MinibatchResult,
    Rollout,
    UpdateSettings,
)
from walker_tui.algorithms.ppo.networks import critic_of, head_of
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.validation.comparison import (
    clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
)
from walker_tui.envs.actions import unpack_legal
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import action_distribution, forward
from walker_tui.networks.optimiser import ModelState

SAMPLES = 1024
CLIP_MARGIN = 1e-3


@dataclass(frozen=True)
class RecordedStep:
    architecture: Architecture
    settings: UpdateSettings
    rollout: Rollout
    acting_weights: Tensors  # the weights that collected the rollout
    chosen: Array  # [step, env]: the minibatch
    before: ModelState
    result: MinibatchResult
    after: ModelState


def record_step(
    learner: Learner,
    acting_weights: Tensors,
    settings: UpdateSettings,
    random: np.random.Generator,
) -> RecordedStep:
    """Takes a step and undoes it. Call it after an update, when some ratios are clipped."""
    model, rollout = learner.model, learner.get_rollout()
    before = model.state()
    steps, envs = rollout.reward.shape
    chosen, exists, order = (
        np.zeros((steps, envs), bool),
        rollout.weight > 0,
        random.permutation(steps),
    )
    chosen[order[exists[order].any(axis=1)][: -(-SAMPLES // envs)]] = True
    chosen &= exists & (exists.cumsum(axis=1) <= SAMPLES)
    smooth = _away_from_kinks(model.architecture, before.weights, rollout, chosen, settings)
    if smooth.any():
        chosen[chosen] = smooth
    result = learner.step_on(chosen, settings)
    after = model.state()
    model.load(before)
    return RecordedStep(
        model.architecture, settings, rollout, acting_weights, chosen, before, result, after
    )


def _away_from_kinks(
    architecture: Architecture,
    weights: Tensors,
    rollout: Rollout,
    chosen: Array,
    settings: UpdateSettings,
) -> Array:
    """At a kink of a clip or of ReLU, rounding alone can switch a gradient on or off."""
    inputs = rollout.observation[chosen]
    legal = unpack_legal(rollout.forbidden[chosen], head_of(architecture).logits)
    distribution = action_distribution(architecture, weights, inputs, legal)
    log_ratio = distribution.log_prob(rollout.action[chosen]) - rollout.log_prob[chosen]
    ratio = np.exp(np.minimum(log_ratio, 50))
    is_clear_of_clip: Array = np.abs(np.abs(ratio - 1) - settings.clip) > CLIP_MARGIN
    (values,) = forward(critic_of(architecture), weights, inputs)
    change = np.abs(values[:, 0] - rollout.value[chosen])
    is_clear_of_clip &= np.abs(change - settings.value_clip) > CLIP_MARGIN
    return is_clear_of_clip & clear_of_relu(architecture, weights, inputs)


def compare_with_torch(step: RecordedStep) -> dict[str, float]:
    """Each quantity's relative error."""
    import torch

    from walker_tui.algorithms.ppo.torch_learner import TorchLearner
    from walker_tui.networks.in_torch import TorchModel, to_numpy

    settings, result = step.settings, step.result
    twin = TorchLearner(TorchModel(step.architecture))
    twin.set_rollout(step.rollout)
    # Where returns are nearly all alike, standardising magnifies the advantages' rounding.
    # So the losses take the learner's own advantages, which are compared by themselves.
    samples = twin.samples(settings, torch.tensor(result.advantages))
    batch = {name: tensor[step.chosen.ravel()] for name, tensor in samples.items()}

    twin.model.set_weights(step.acting_weights)
    log_prob, _, value = (output.detach().numpy() for output in twin.outputs(batch))
    # An advantage is a difference of values, and has their rounding.
    advantage_floor = max(0.01, 1e-3 * float(np.abs(step.rollout.value).max()))
    errors = {
        "log-probability": relative_error(batch["log_prob"].numpy(), log_prob, floor=1.0),
        "value": relative_error(batch["value"].numpy(), value, floor=0.1),
        "advantages": relative_error(
            result.advantages, twin.advantages(settings).numpy(), advantage_floor
        ),
    }

    twin.model.set_weights(step.before.weights)
    losses, gradients = twin.gradients(batch, settings)
    for name, loss in losses._asdict().items():
        errors[name.replace("_", " ")] = relative_error(getattr(result.losses, name), loss, 0.01)
    errors |= gradient_errors(result.gradients, to_numpy(gradients))
    return errors | optimiser_errors(
        twin.model, step.before, result.gradients, settings.optimiser, step.after
    )
