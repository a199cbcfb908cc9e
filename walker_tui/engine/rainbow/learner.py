"""Rainbow's targets, loss and step, in torch. Dense layers may run on our kernels."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from walker_tui.engine.rainbow.replay import Experience
from walker_tui.engine.torch_learner import Batch, clipped_adam_step, from_numpy, to_numpy
from walker_tui.model.network import Array, Tensors
from walker_tui.model.ppo import LearnerState
from walker_tui.model.qnetwork import QNetwork, with_noise
from walker_tui.nn.functions import activate_in_torch, dense, dense_in_torch

if TYPE_CHECKING:
    from walker_tui.cl.layers import LayerKernels


class StepSettings(NamedTuple):
    lr: float
    max_grad_norm: float
    is_double: bool
    target_interval: int
    target_tau: float


class StepReport(NamedTuple):
    errors: Array  # each sample's, for its priority
    loss: float
    mean_value: float
    beyond_range: float  # the share of the targets that lay outside the support


def projected(chances: Tensor, returns: Tensor, support: Tensor) -> Tensor:
    """Moves each return's chance onto the two atoms around it, by their nearness."""
    last = len(support) - 1
    place = ((returns - support[0]) * (last / (support[-1] - support[0]))).clamp(0, last)
    below = place.floor().clamp(max=last - 1)
    upper, index = chances * (place - below), below.long()
    target = torch.zeros_like(chances).scatter_add_(1, index, chances - upper)
    return target.scatter_add_(1, index + 1, upper)


def _tensors(arrays: Tensors) -> Batch:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


class QLearner:
    """It has no weights until `load`. Observations come normalised."""

    def __init__(self, network: QNetwork, layers: "LayerKernels | None" = None) -> None:
        self.network = network
        self._dense = partial(dense, layers) if layers else dense_in_torch
        self._support = torch.from_numpy(network.support)

    def weights(self) -> Tensors:
        return to_numpy(self._online)

    def state(self) -> tuple[LearnerState, Tensors]:
        """The second part is the target network."""
        moments = to_numpy(self._adam_means), to_numpy(self._adam_squares)
        return LearnerState(self.weights(), *moments, self._steps), to_numpy(self._target)

    def load(self, state: LearnerState, target: Tensors) -> None:
        parts = (state.weights, target, state.adam_means, state.adam_squares)
        self._online, self._target, self._adam_means, self._adam_squares = (
            from_numpy({name: part[name] for name in self.network.shapes()}) for part in parts
        )
        self._steps = state.adam_steps
        for weight in self._online.values():
            weight.requires_grad_()

    def outputs(self, weights: Batch, observations: Array) -> Tensor:
        """[sample, action, atom]"""
        network, inputs = self.network, torch.from_numpy(observations)
        if image := network.image:
            inputs = inputs.reshape(-1, *image.shape).permute(
                0, *(axis + 1 for axis in image.order)
            )
        for layer in network.convolutions:
            sums = functional.conv2d(
                inputs, weights[layer.weight], weights[layer.bias], layer.stride
            )
            inputs = activate_in_torch(sums, network.activation)
        inputs = inputs.flatten(1)
        for layer in network.dense_layers:
            inputs = self._dense(
                inputs, weights[layer.weight], weights[layer.bias], network.activation
            )
        return network.joined(
            [self._dense(inputs, weights[h.weight], weights[h.bias], None) for h in network.heads]
        )

    def _values(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(-1) @ self._support if self.network.atoms > 1 else outputs[..., 0]

    @torch.no_grad()
    def targets(
        self, batch: Experience, target: Batch, chooser: Batch | None
    ) -> tuple[Tensor, float]:
        """[sample, atom], and their share beyond the support. A `chooser` makes it double Q."""
        ahead = self.outputs(target, batch.next_observation)
        values = self._values(self.outputs(chooser, batch.next_observation) if chooser else ahead)
        best = values.where(torch.from_numpy(batch.next_legal), -torch.inf).argmax(1)
        ahead = ahead[torch.arange(len(best)), best]
        reward, discount = (
            torch.from_numpy(each)[:, None] for each in (batch.reward, batch.discount)
        )
        if self.network.atoms == 1:
            return reward + discount * ahead, 0.0
        chances, returns = ahead.softmax(-1), reward + discount * self._support
        is_beyond = (returns < self._support[0]) | (returns > self._support[-1])
        return projected(chances, returns, self._support), float(
            (chances * is_beyond).sum(1).mean()
        )

    def losses(self, outputs: Tensor, action: Array, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Each sample's loss, and its error: the KL divergence, or else the distance."""
        taken = outputs[torch.arange(len(action)), torch.from_numpy(action)]
        if self.network.atoms == 1:
            losses = functional.huber_loss(taken, targets, reduction="none")[:, 0]
            return losses, (taken - targets).abs()[:, 0]
        divergence = functional.kl_div(taken.log_softmax(-1), targets, reduction="none").sum(1)
        return divergence, divergence

    def step(
        self,
        batch: Experience,
        importance: Array,
        settings: StepSettings,
        random: np.random.Generator,
    ) -> StepReport:
        online, target = (
            with_noise(weights, _tensors(self.network.draw_noise(random)))
            for weights in (self._online, self._target)
        )
        targets, beyond_range = self.targets(batch, target, online if settings.is_double else None)
        losses, errors = self.losses(self.outputs(online, batch.observation), batch.action, targets)
        loss = (losses * torch.from_numpy(importance)).mean()
        slopes = torch.autograd.grad(loss, list(self._online.values()))
        with torch.no_grad():
            clipped_adam_step(
                self._online,
                dict(zip(self._online, slopes, strict=True)),
                (self._adam_means, self._adam_squares, self._steps),
                settings.lr,
                settings.max_grad_norm,
            )
            self._steps += 1
            if self._steps % settings.target_interval == 0:
                for name, weight in self._target.items():
                    weight.lerp_(self._online[name], settings.target_tau)
        values = targets @ self._support if self.network.atoms > 1 else targets
        return StepReport(errors.detach().numpy(), loss.item(), float(values.mean()), beyond_range)
