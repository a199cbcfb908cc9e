"""Rainbow's update in torch: the kernels' reference, and the learner for a user's torso."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from walker_tui.algorithms.rainbow.data import LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.rainbow.network import q_head_of
from walker_tui.arrays import Array
from walker_tui.engine.data.replay import Experience
from walker_tui.networks.in_torch import TorchModel, TorchTensors, to_numpy
from walker_tui.networks.noise import with_noise
from walker_tui.networks.torch_target import TorchTargetLearner


def projected(probabilities: Tensor, returns: Tensor, support: Tensor) -> Tensor:
    """Moves each return's probability onto the two atoms around it, by their nearness."""
    last = len(support) - 1
    place = ((returns - support[0]) * (last / (support[-1] - support[0]))).clamp(0, last)
    below = place.floor().clamp(max=last - 1)
    upper, index = probabilities * (place - below), below.long()
    target = torch.zeros_like(probabilities).scatter_add_(1, index, probabilities - upper)
    return target.scatter_add_(1, index + 1, upper)


class TorchLearner(TorchTargetLearner):
    def __init__(self, model: TorchModel, is_double: bool) -> None:
        super().__init__(model)
        self._is_double = is_double
        self._head = q_head_of(model.architecture)
        self._support = torch.from_numpy(self._head.support)
        self._results: list[tuple[Array, Statistics]] = []

    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        model, experience = self.model, batches.normalised()
        for index, (importance, noise) in enumerate(
            zip(batches.importance, batches.noise, strict=True)
        ):
            batch = Experience(*(field[index] for field in experience))
            online = with_noise(model.architecture, model.parameters, torch.from_numpy(noise[0]))
            target = with_noise(model.architecture, self._target, torch.from_numpy(noise[1]))
            targets, beyond_range = self.targets(batch, online, target)
            losses, error = self.losses(
                self.logits(online, batch.observation), batch.action, targets
            )
            loss = (losses * torch.from_numpy(importance)).mean()
            gradients = model.gradients(loss)
            if index == len(batches.importance) - 1:
                self._last_gradients = to_numpy(gradients)
            model.step(gradients, settings.optimiser)
            if model.steps % settings.target_interval == 0:
                self.soft_update(settings.target_tau)

            values = targets @ self._support if self._head.atoms > 1 else targets
            statistics = Statistics(loss.item(), float(values.mean()), beyond_range)
            self._results.append((error.detach().numpy(), statistics))

    def take_results(self) -> tuple[Array, Statistics]:
        errors, statistics = zip(*self._results, strict=True)
        self._results = []
        return np.array(errors), Statistics(*np.mean(statistics, axis=0).tolist())

    def logits(self, weights: TorchTensors, observations: Array) -> Tensor:
        """[sample, action, atom]"""
        network, inputs = self.model.architecture.actor, torch.from_numpy(observations)
        return self._head.logits(self.model.forward(network, weights, inputs))

    def _values(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1) @ self._support if self._head.atoms > 1 else logits[..., 0]

    @torch.no_grad()
    def targets(
        self, batch: Experience, online: TorchTensors, target: TorchTensors
    ) -> tuple[Tensor, float]:
        """[sample, atom], and the share of them that lay beyond the support."""
        next_logits = self.logits(target, batch.next_observation)
        choosing = self.logits(online, batch.next_observation) if self._is_double else next_logits
        values = self._values(choosing).where(torch.from_numpy(batch.next_legal), -torch.inf)
        best = next_logits[torch.arange(len(values)), values.argmax(1)]
        reward = torch.from_numpy(batch.reward)[:, None]
        discount = torch.from_numpy(batch.discount)[:, None]
        if self._head.atoms == 1:
            return reward + discount * best, 0.0
        probabilities, returns = best.softmax(-1), reward + discount * self._support
        is_beyond = (returns < self._support[0]) | (returns > self._support[-1])
        beyond_range = float(probabilities.where(is_beyond, 0).sum(1).mean())
        return projected(probabilities, returns, self._support), beyond_range

    def losses(self, logits: Tensor, action: Array, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Each sample's loss, and its error: the KL divergence, or else the distance."""
        taken = logits[torch.arange(len(action)), torch.from_numpy(action)]
        if self._head.atoms == 1:
            losses = functional.huber_loss(taken, targets, reduction="none")[:, 0]
            return losses, (taken - targets).abs()[:, 0]
        divergence = functional.kl_div(taken.log_softmax(-1), targets, reduction="none").sum(1)
        return divergence, divergence
