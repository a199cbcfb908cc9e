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
    convolutions_clear_of_relu,
    dense_clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
)
from walker_tui.envs.actions import unpack_legal
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_numpy import distribution_from, encode, forward_dense, state_in
from walker_tui.networks.optimiser import ModelState

SAMPLES = 1024
FEWEST_SAMPLES, MOST_NUMBERS = 128, 2**22  # for large observations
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
    chosen = _some_sequences(rollout, settings.sequence_steps, random)
    smooth = _away_from_kinks(model.architecture, before.weights, rollout, chosen, settings)
    chosen = smooth if smooth.any() else chosen
    result = learner.step_on(chosen, settings)
    after = model.state()
    model.load(before)
    return RecordedStep(
        model.architecture, settings, rollout, acting_weights, chosen, before, result, after
    )


def _some_sequences(rollout: Rollout, length: int, random: np.random.Generator) -> Array:
    """[step, env], with about as many samples as can be checked quickly."""
    steps, envs, inputs = rollout.observation.shape
    wanted = max(1, min(SAMPLES, max(MOST_NUMBERS // inputs, FEWEST_SAMPLES)) // length)
    exists = rollout.weight > 0
    starts = exists[::length]
    chosen, order = np.zeros(starts.shape, bool), random.permutation(len(starts))
    chosen[order[starts[order].any(axis=1)][: -(-wanted // envs)]] = True
    chosen &= starts & (starts.cumsum(axis=1) <= wanted)
    return np.asarray(chosen.repeat(length, axis=0)[:steps] & exists)


def _away_from_kinks(
    architecture: Architecture,
    weights: Tensors,
    rollout: Rollout,
    chosen: Array,
    settings: UpdateSettings,
) -> Array:
    """At a kink of a clip or of ReLU, rounding alone can switch a gradient on or off."""
    torso, length = architecture.actor.torso, settings.sequence_steps
    smooth, state, is_clear = np.zeros_like(chosen), rollout.state.copy(), chosen.copy()
    for step in range(length):
        now = chosen & (np.arange(len(chosen)) % length == step)[:, None]
        if not now.any():
            break
        inputs = rollout.inputs(rollout.observation[now])
        features = encode(torso, weights, inputs, state[now])
        is_clear[now] &= convolutions_clear_of_relu(torso, weights, inputs)
        smooth[now] = (
            is_clear[now]
            & dense_clear_of_relu(architecture, weights, features)
            & _clear_of_clips(architecture, weights, rollout, now, features, settings)
        )
        # Later steps' gradients pass through this one's memory and convolutions.
        if step + 1 < length:
            after = np.zeros_like(state)
            after[now] = state_in(torso, features) * rollout.continues[now][:, None]
            state[1:][now[:-1]], is_clear[1:][now[:-1]] = (
                after[:-1][now[:-1]],
                is_clear[:-1][now[:-1]],
            )
    return smooth


def _clear_of_clips(
    architecture: Architecture,
    weights: Tensors,
    rollout: Rollout,
    chosen: Array,
    features: Array,
    settings: UpdateSettings,
) -> Array:
    legal = unpack_legal(rollout.forbidden[chosen], head_of(architecture).logits)
    distribution = distribution_from(architecture, weights, features, legal)
    log_ratio = distribution.log_prob(rollout.action[chosen]) - rollout.log_prob[chosen]
    ratio = np.exp(np.minimum(log_ratio, 50))
    is_clear: Array = np.abs(np.abs(ratio - 1) - settings.clip) > CLIP_MARGIN
    (values,) = forward_dense(critic_of(architecture), weights, features)
    change = np.abs(values[:, 0] - rollout.value[chosen])
    return np.asarray(is_clear & (np.abs(change - settings.value_clip) > CLIP_MARGIN))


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
    batch = twin.batch_of(samples, step.chosen, settings)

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
