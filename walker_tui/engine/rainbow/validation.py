"""Compares a pass of Rainbow on our layers with plain torch, from identical live inputs."""

from dataclasses import dataclass

import numpy as np
import torch

from walker_tui.engine.rainbow.learner import QLearner
from walker_tui.engine.rainbow.replay import Experience
from walker_tui.engine.torch_learner import from_numpy, to_numpy
from walker_tui.engine.validation import clear_of_relu, gradient_errors, relative_error
from walker_tui.model.network import Array, Tensors
from walker_tui.model.qnetwork import QNetwork


@dataclass(frozen=True)
class Question:
    network: QNetwork
    weights: Tensors  # with their noise in them
    batch: Experience
    targets: Array  # given to both sides, since rounding alone can change the best next action
    importance: Array

    def answered_by(self, learner: QLearner) -> tuple[Tensors, Tensors]:
        """Outputs and losses, and gradients."""
        weights = {name: each.requires_grad_() for name, each in from_numpy(self.weights).items()}
        outputs = learner.outputs(weights, self.batch.observation)
        losses, _ = learner.losses(outputs, self.batch.action, torch.from_numpy(self.targets))
        loss = (losses * torch.from_numpy(self.importance)).mean()
        slopes = dict(zip(weights, torch.autograd.grad(loss, [*weights.values()]), strict=True))
        return to_numpy({"outputs": outputs, "losses": losses}), to_numpy(slopes)


def pose_question(learner: QLearner, weights: Tensors, batch: Experience) -> Question:
    network = learner.network
    targets, _ = learner.targets(batch, from_numpy(weights), None)
    smooth = np.ones(len(batch.action), np.float32)
    if network.activation == "relu":
        for sums in network.hidden_sums(weights, batch.observation)[len(network.convolutions) :]:
            smooth *= clear_of_relu(sums)
    return Question(network, weights, batch, targets.numpy(), smooth)


def compare_with_torch(question: Question, answer: tuple[Tensors, Tensors]) -> dict[str, float]:
    results, gradients = question.answered_by(QLearner(question.network))
    errors = {name: relative_error(answer[0][name], each, 0.1) for name, each in results.items()}
    return errors | gradient_errors(answer[1], gradients)
