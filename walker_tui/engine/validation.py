"""Compares one step of the device's learner with torch, from identical inputs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from walker_tui.model.distributions import action_distribution
from walker_tui.model.network import NETWORKS, Architecture, Array, Tensors
from walker_tui.model.ppo import Learner, LearnerState, Rollout, Trial, UpdateSettings, unpack_legal

TOLERANCE = 5e-3
SAMPLES = 1024
STEP_FLOOR = 0.01  # a smaller step is lost in the weights' rounding
CLIP_MARGIN = 1e-3
RELU_MARGIN = 1e-5  # of a layer's largest sum
# A gradient tensor is measured against at least this share of the largest, and at least this
# size: near an optimum a gradient is a sum that cancels, and its rounding does not.
GRADIENT_SHARE, GRADIENT_FLOOR = 0.01, 0.01


@dataclass(frozen=True)
class Evidence:
    architecture: Architecture
    settings: UpdateSettings
    rollout: Rollout
    acting_weights: Tensors  # the weights that collected the rollout
    state: LearnerState  # from which the trial stepped
    chosen: Array  # [step, env]: the trial's minibatch
    trial: Trial


def gather_evidence(
    learner: Learner,
    acting_weights: Tensors,
    settings: UpdateSettings,
    random: np.random.Generator,
) -> Evidence:
    """Call it after an update, when the ratios have left 1 and some are clipped."""
    architecture, rollout, state = learner.architecture, learner.accepted(), learner.state()
    steps, envs = rollout.reward.shape
    chosen = np.zeros((steps, envs), bool)
    chosen[random.permutation(steps)[: -(-SAMPLES // envs)], :SAMPLES] = True
    smooth = _away_from_kinks(architecture, state.weights, rollout, chosen, settings.clip)
    if smooth.any():
        chosen[chosen] = smooth
    # At the real rate, most of a step would be lost in the rounding of the weights.
    settings = replace(settings, lr=1.0)
    trial = learner.trial(settings, chosen)
    return Evidence(architecture, settings, rollout, acting_weights, state, chosen, trial)


def _away_from_kinks(
    architecture: Architecture, weights: Tensors, rollout: Rollout, chosen: Array, clip: float
) -> Array:
    """At a kink of the clip or of ReLU, rounding alone can switch a gradient on or off."""
    inputs, legal = rollout.observation[chosen], None
    if architecture.is_discrete:
        legal = unpack_legal(rollout.forbidden[chosen], architecture.actions)
    chances = action_distribution(architecture, weights, inputs, legal)
    log_ratio = chances.log_prob(rollout.action[chosen]) - rollout.log_prob[chosen]
    ratio = np.exp(np.minimum(log_ratio, 50))
    smooth: Array = np.abs(np.abs(ratio - 1) - clip) > CLIP_MARGIN
    if architecture.activation == "relu":
        sums = (architecture.layer_sums(weights, network, inputs) for network in NETWORKS)
        for hidden in (layer for layers in sums for layer in layers[:-1]):
            smooth &= clear_of_relu(hidden)
    return smooth


def clear_of_relu(sums: Array) -> Array:
    return np.asarray(np.abs(sums).min(axis=1) > RELU_MARGIN * np.abs(sums).max(axis=1))


def relative_error(device: ArrayLike, reference: ArrayLike, floor: float) -> float:
    """The largest difference over the largest reference. Infinite if any value is not finite."""
    if not (np.isfinite(device).all() and np.isfinite(reference).all()):
        return np.inf
    difference = np.abs(np.subtract(device, reference)).max()
    return float(difference / max(np.abs(reference).max(), floor))


def gradient_errors(device: Tensors, references: Tensors) -> dict[str, float]:
    largest = max(np.abs(each).max() for each in references.values())
    floor = max(GRADIENT_SHARE * largest, GRADIENT_FLOOR)
    return {
        f"gradient of {name}": relative_error(device[name], reference, floor)
        for name, reference in references.items()
    }


def compare_with_torch(evidence: Evidence) -> dict[str, float]:
    """Each quantity's relative error."""
    from walker_tui.engine.torch_learner import TorchLearner, from_numpy, to_numpy

    settings, state, trial = evidence.settings, evidence.state, evidence.trial
    twin = TorchLearner(evidence.architecture)
    twin.accept(evidence.rollout)
    samples = twin.samples(settings)
    batch = {name: tensor[evidence.chosen.ravel()] for name, tensor in samples.items()}

    twin.load(replace(state, weights=evidence.acting_weights))
    log_prob, _, value = (output.detach().numpy() for output in twin.outputs(batch))
    errors = {
        "log-probability": relative_error(batch["log_prob"].numpy(), log_prob, floor=1.0),
        "value": relative_error(batch["value"].numpy(), value, floor=0.1),
        "advantages": relative_error(trial.advantages.ravel(), samples["advantage"].numpy(), 0.01),
    }

    twin.load(state)
    losses, gradients = twin.gradients(batch, settings)
    for name, loss in losses._asdict().items():
        errors[name.replace("_", " ")] = relative_error(getattr(trial.losses, name), loss, 0.01)
    errors |= gradient_errors(trial.gradients, to_numpy(gradients))

    twin.step(from_numpy(trial.gradients), settings)
    ours, theirs = _adam_outcome(state, trial.stepped), _adam_outcome(state, twin.state())
    return errors | {
        name: relative_error(ours[name], theirs[name], STEP_FLOOR if "step" in name else 1e-12)
        for name in theirs
    }


def _adam_outcome(before: LearnerState, after: LearnerState) -> Tensors:
    def joined(tensors: Tensors) -> Array:
        return np.concatenate([tensors[name].ravel() for name in before.weights])

    return {
        **{f"step of {name}": after.weights[name] - was for name, was in before.weights.items()},
        "Adam means": joined(after.adam_means),
        "Adam squares": joined(after.adam_squares),
    }
