"""The update in torch, which is the kernels' reference."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from walker_tui.algorithms.zero.config import LossWeights
from walker_tui.algorithms.zero.data import Samples, Statistics
from walker_tui.algorithms.zero.networks import head_of
from walker_tui.arrays import Tensors
from walker_tui.networks.in_torch import TorchModel, to_numpy
from walker_tui.networks.optimiser import OptimiserSettings
from walker_tui.search.gumbel import NO_MOVE


def tanh_loss(output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """A cross-entropy to minimise, and the squared error to report."""
    loss = functional.binary_cross_entropy_with_logits(
        2 * output, (1 + target) / 2, reduction="none"
    )
    return loss, (output.tanh() - target) ** 2


def sinh_loss(output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    squared = (output - target.asinh()) ** 2
    return squared / 2, squared


def policy_loss(logits: Tensor, children: Tensor, target: Tensor, is_masked: bool) -> Tensor:
    """The KL divergence, with the softmax over the children alone if `is_masked`."""
    is_move, kept = children != NO_MOVE, logits.gather(1, children.clamp(min=0))
    total = (kept.where(is_move, -torch.inf) if is_masked else logits).logsumexp(1, keepdim=True)
    return (target.xlogy(target) - target * (kept - total)).sum(1)


class TorchLearner:
    def __init__(self, model: TorchModel) -> None:
        self.model, self._head = model, head_of(model.architecture)
        self._statistics: list[list[float]] = []

    def learn(
        self, samples: Samples, settings: OptimiserSettings, loss_weights: LossWeights
    ) -> None:
        model, head = self.model, self._head
        given = {
            name: torch.tensor(a, dtype=torch.float32) for name, a in samples._asdict().items()
        }
        scalar_loss = tanh_loss if head.is_game else sinh_loss
        loss, statistics = torch.zeros(()), torch.zeros(len(Statistics._fields))
        actor, *dynamics = model.architecture.networks
        states, terms = given["input"][:, 0], []
        for step in range(samples.value.shape[1]):
            now = {name: tensor[:, step] for name, tensor in given.items()}
            if step:
                action = functional.one_hot(now["action"].long(), head.actions)
                inputs = torch.cat([states, action], dim=1)
                *terms, change = model.forward(dynamics[0], model.parameters, inputs)
                states = states + change
            logits, value, *of_move = model.forward(actor, model.parameters, states)
            divergence = policy_loss(logits, now["children"].long(), now["policy"], not step)
            value_loss, value_error = scalar_loss(value[:, 0], now["value"])
            loss = loss + (now["weight"] * (divergence + loss_weights.value * value_loss)).mean()
            statistics[:2] += (now["weight"] * torch.stack([divergence, value_error])).mean(1)
            if step:
                reward, sign = ((a + b)[:, 0] for a, b in zip(terms, of_move, strict=True))
                reward_loss, reward_error = scalar_loss(reward, now["reward"])
                sign_loss, sign_error = tanh_loss(sign, now["sign"])
                model_loss = (now["move_weight"] * (reward_loss + sign_loss)).mean()
                state_error = (now["weight"] * (states - now["input"]).square().sum(1)).mean()
                loss = loss + loss_weights.model * model_loss + loss_weights.state * state_error / 2
                statistics[2] += (now["move_weight"] * (reward_error + sign_error)).mean()
                statistics[3] += state_error / states.shape[1]
        gradients = model.gradients(loss)
        self._last_gradients = to_numpy(gradients)
        model.step(gradients, settings)
        self._statistics.append(statistics.tolist())

    def take_statistics(self) -> Statistics:
        means, self._statistics = np.mean(self._statistics, axis=0), []
        return Statistics(*means.tolist())

    def last_gradients(self) -> Tensors:
        return self._last_gradients
