"""SAC's update in torch: the reference for the kernels."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from walker_tui.algorithms.sac.data import LearningSettings, Minibatches, Statistics
from walker_tui.algorithms.sac.networks import LOG_STD_RANGE, LOG_TEMPERATURE
from walker_tui.arrays import Array
from walker_tui.engine.data.replay import Experience
from walker_tui.networks.in_torch import TorchModel, TorchTensors, convolve, to_numpy
from walker_tui.networks.torch_target import TorchTargetLearner


class TorchLearner(TorchTargetLearner):
    def __init__(self, model: TorchModel) -> None:
        super().__init__(model)
        self._actor, *self._critics = model.architecture.networks
        self._statistics: list[Statistics] = []

    def learn(self, batches: Minibatches, settings: LearningSettings) -> None:
        model, experience = self.model, batches.experience.normalised(batches.normaliser)
        for index, noises in enumerate(zip(batches.noise, batches.next_noise, strict=True)):
            batch = Experience(*(field[index] for field in experience))
            gradients = model.gradients(self._loss(batch, *noises, settings.target_entropy))
            if index == len(batches.noise) - 1:
                self._last_gradients = to_numpy(gradients)
            model.step(gradients, settings.optimiser)
            self.soft_update(settings.target_tau)

    def take_statistics(self) -> Statistics:
        steps, self._statistics = self._statistics, []
        return Statistics(*np.mean(steps, axis=0).tolist())

    def _loss(
        self, batch: Experience, noise: Array, next_noise: Array, target_entropy: float
    ) -> Tensor:
        """The sum of three, each of which reaches only its own weights."""
        weights = self.model.parameters
        fixed = {name: weight.detach() for name, weight in weights.items()}
        temperature = fixed[LOG_TEMPERATURE].exp()

        action, log_prob = self._sample(self._features(fixed, batch.next_observation), next_noise)
        next_features = self._features(self._target, batch.next_observation)
        next_value = self._values(self._target, next_features, action).amin(0)
        reward, discount = torch.from_numpy(batch.reward), torch.from_numpy(batch.discount)
        target = (reward + discount * (next_value - temperature * log_prob)).detach()

        features = self._features(weights, batch.observation)
        values = self._values(weights, features, torch.from_numpy(batch.action))
        critic_loss = 0.5 * ((values - target) ** 2).sum(0).mean()

        action, log_prob = self._sample(features.detach(), noise)
        value = self._values(fixed, features.detach(), action).amin(0)
        actor_loss = (temperature * log_prob - value).mean()

        entropy = -log_prob.detach().mean()
        temperature_loss = weights[LOG_TEMPERATURE][0] * (entropy - target_entropy)
        figures = critic_loss, actor_loss, target.mean(), entropy
        self._statistics.append(Statistics(*(each.item() for each in figures)))
        return critic_loss + actor_loss + temperature_loss

    def _features(self, weights: TorchTensors, observations: Array) -> Tensor:
        return convolve(self._actor.torso, weights, torch.from_numpy(observations))

    def _sample(self, features: Tensor, noise: Array) -> tuple[Tensor, Tensor]:
        """The actor's actions, and their log-probabilities."""
        mean, log_std = self.model.forward_dense(self._actor, self.model.parameters, features)
        log_std, normal = log_std.clamp(*LOG_STD_RANGE), torch.from_numpy(noise)
        unsquashed = mean + log_std.exp() * normal
        gaussian = -0.5 * normal**2 - log_std - 0.5 * math.log(2 * math.pi)
        # log(1 - tanh(x)^2), in a form that stays finite
        squashing = 2 * (math.log(2) - unsquashed - functional.softplus(-2 * unsquashed))
        return unsquashed.tanh(), (gaussian - squashing).sum(1)

    def _values(self, weights: TorchTensors, features: Tensor, action: Tensor) -> Tensor:
        """[critic, sample]"""
        inputs, forward = torch.hstack([features, action]), self.model.forward_dense
        return torch.stack([forward(each, weights, inputs)[0][:, 0] for each in self._critics])
