"""Compares the learner with torch and the search with NumPy's, from identical live inputs."""

from dataclasses import dataclass, replace

import numpy as np

from walker_tui.algorithms.zero.config import LossWeights
from walker_tui.algorithms.zero.data import Learner, Samples, Statistics
from walker_tui.algorithms.zero.host_search import model_of
from walker_tui.algorithms.zero.networks import dynamics_inputs, head_of
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.policy import Policy
from walker_tui.engine.validation.comparison import (
    clear_of_relu,
    gradient_errors,
    optimiser_errors,
    relative_error,
)
from walker_tui.networks.description import Architecture, Network
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.optimiser import ModelState, OptimiserSettings
from walker_tui.search.gumbel import Nodes, SearchSettings
from walker_tui.search.trees import search

CHECKED_TREES, CHECKED_SAMPLES = 64, 256
# Rounding can turn a choice between two moves that nearly tie, and then a tree grows differently.
SHARE_THAT_MUST_AGREE = 0.9


@dataclass(frozen=True)
class RecordedStep:
    architecture: Architecture
    samples: Samples
    settings: OptimiserSettings
    loss_weights: LossWeights
    before: ModelState
    statistics: Statistics
    gradients: Tensors
    after: ModelState


@dataclass(frozen=True)
class RecordedSearch:
    policy: Policy
    settings: SearchSettings
    observations: Array
    legal: Array
    positions: Array | None
    noise: Array
    roots: Nodes


def record_step(
    learner: Learner, samples: Samples, settings: OptimiserSettings, loss_weights: LossWeights
) -> RecordedStep:
    """Takes a step on one minibatch, and undoes it."""
    model = learner.model
    before = model.state()
    if (smooth := _away_from_kinks(model.architecture, before.weights, samples)).any():
        samples = Samples(*(array[smooth] for array in samples))
    learner.learn(samples, settings, loss_weights)
    results = learner.take_statistics(), learner.last_gradients(), model.state()
    model.load(before)
    return RecordedStep(model.architecture, samples, settings, loss_weights, before, *results)


def _away_from_kinks(architecture: Architecture, weights: Tensors, samples: Samples) -> Array:
    def clear(network: Network, inputs: Array) -> Array:
        return clear_of_relu(replace(architecture, networks=(network,)), weights, inputs)

    states = samples.input[:, 0]
    is_clear = clear(architecture.actor, states)
    for actions in samples.action.T[1:]:
        dynamics = architecture.networks[1]
        inputs = dynamics_inputs(states, actions, head_of(architecture))
        states = states + forward(dynamics, weights, inputs)[-1]
        is_clear &= clear(dynamics, inputs) & clear(architecture.actor, states)
    return is_clear


def compare(step: RecordedStep, searched: RecordedSearch | None) -> dict[str, float]:
    """Each quantity's relative error."""
    from walker_tui.algorithms.zero.torch_learner import TorchLearner
    from walker_tui.networks.in_torch import TorchModel

    twin = TorchLearner(TorchModel(step.architecture))
    twin.model.load(step.before)
    twin.learn(step.samples, step.settings, step.loss_weights)
    losses = zip(Statistics._fields, step.statistics, twin.take_statistics(), strict=True)
    errors = {name.replace("_", " "): relative_error(a, b, 0.01) for name, a, b in losses}
    errors |= gradient_errors(step.gradients, twin.last_gradients())
    errors |= optimiser_errors(twin.model, step.before, step.gradients, step.settings, step.after)
    return errors | ({"the search": search_error(searched)} if searched else {})


def search_error(recorded: RecordedSearch) -> float:
    """A tree's is 1 if its root's moves, visits or proofs differ, and else that of its values."""
    model, ours = model_of(recorded.policy), recorded.roots
    start = model.start(recorded.observations, recorded.legal, recorded.positions)
    theirs = search(model, start, recorded.noise, recorded.settings)
    is_same = (ours.action == theirs.action) & (ours.visits == theirs.visits)
    is_same &= ours.is_proven == theirs.is_proven
    gaps = np.abs(ours.q - theirs.q) / max(1.0, np.abs(theirs.q).max())
    gaps = np.maximum(gaps, np.abs(np.exp(ours.logit) - np.exp(theirs.logit)))
    errors = np.where(is_same, np.nan_to_num(gaps, nan=1), 1).max(axis=1)
    return float(np.quantile(errors, SHARE_THAT_MUST_AGREE, method="lower"))
