"""The update in torch, which is the kernels' reference."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from walker_tui.algorithms.zero.data import Samples, Statistics
from walker_tui.algorithms.zero.networks import head_of, next_state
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

    def learn(self, samples: Samples, settings: OptimiserSettings, vf_coef: float) -> None:
        model, head = self.model, self._head
        given = {
            name: torch.tensor(a, dtype=torch.float32) for name, a in samples._asdict().items()
        }
        scalar_loss = tanh_loss if head.is_game else sinh_loss
        loss, statistics = torch.zeros(()), torch.zeros(len(Statistics._fields))
        inputs, states = given.pop("input"), torch.zeros(())
        for step in range(samples.value.shape[1]):
            now = {name: tensor[:, step] for name, tensor in given.items()}
            if step:
                action = functional.one_hot(now["action"].long(), head.actions)
                inputs = torch.cat([states, action], dim=1)
            network = model.architecture.networks[min(step, 1)]
            logits, value, *of_model = model.forward(network, model.parameters, inputs)
            divergence = policy_loss(logits, now["children"].long(), now["policy"], not step)
            value_loss, value_error = scalar_loss(value[:, 0], now["value"])
            loss = loss + (now["weight"] * (divergence + vf_coef * value_loss)).mean()
            statistics[:2] += (now["weight"] * torch.stack([divergence, value_error])).mean(1)
            if of_model:
                states = next_state(inputs, of_model[0])
            if step:
                reward_loss, reward_error = scalar_loss(of_model[1][:, 0], now["reward"])
                sign_loss, sign_error = tanh_loss(of_model[2][:, 0], now["sign"])
                loss = loss + (now["move_weight"] * (reward_loss + sign_loss)).mean()
                statistics[2] += (now["move_weight"] * (reward_error + sign_error)).mean()
        gradients = model.gradients(loss)
        self._last_gradients = to_numpy(gradients)
        model.step(gradients, settings)
        self._statistics.append(statistics.tolist())

    def take_statistics(self) -> Statistics:
        means, self._statistics = np.mean(self._statistics, axis=0), []
        return Statistics(*means.tolist())

    def last_gradients(self) -> Tensors:
        return self._last_gradients
