"""PPO's update in torch: the kernels' reference, the last resort, and the `layers` backend."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal
from torch.nn import functional

from walker_tui.algorithms.ppo.data import (
    ADVANTAGE_EPSILON,
    ROLLOUT_FIELDS,
    Losses,
    MinibatchResult,
    Rollout,
    UpdateReport,
    UpdateSettings,
    explained_variance,
    minibatch_bounds,
)
from walker_tui.algorithms.ppo.networks import head_of
from walker_tui.arrays import Array, Tensors
from walker_tui.envs.actions import unpack_legal
from walker_tui.networks.in_torch import (
    TorchModel,
    TorchTensors,
    convolve,
    from_numpy,
    remember,
    to_numpy,
)
from walker_tui.networks.policy_heads import LOG_STD

FORBIDDEN_LOGIT = -1e30  # minus infinity would make the entropy NaN


def _minibatches(
    count: int, settings: UpdateSettings, random: np.random.Generator
) -> Iterator[Tensor]:
    """Of `count` sequences."""
    bounds = minibatch_bounds(count, count * settings.sequence_steps, settings.mini_batch_size)
    for _ in range(settings.epochs):
        order = torch.from_numpy(random.permutation(count))
        yield from (order[start:end] for start, end in pairwise(bounds))


def sequences_of(numbers: Tensor, steps: int) -> Tensor:
    """From [step, env] to [step, sequence]. The last sequences are filled with -1."""
    padded = functional.pad(numbers, (0, 0, 0, -len(numbers) % steps), value=-1)
    return padded.view(-1, steps, numbers.shape[1]).transpose(0, 1).flatten(1)


class TorchLearner:
    def __init__(self, model: TorchModel) -> None:
        self.model = model

    def set_rollout(self, rollout: Rollout) -> None:
        self._as_given, architecture = rollout, self.model.architecture
        floats = (name for name in ROLLOUT_FIELDS if name not in ("forbidden", "observation"))
        self._rollout = from_numpy({name: getattr(rollout, name) for name in floats})
        legal = unpack_legal(rollout.forbidden, head_of(architecture).logits)
        self._rollout["legal"] = torch.from_numpy(legal)
        self._observations = rollout.observation.reshape(-1, architecture.inputs)

    def get_rollout(self) -> Rollout:
        return self._as_given

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        samples, exists = self.samples(settings), self._as_given.weight > 0
        sequences = self._sequences_with(exists, settings)
        totals, count = np.zeros(len(Losses._fields)), 0
        for chosen in _minibatches(sequences.shape[1], settings, random):
            batch = self._batch(samples, sequences[:, chosen], exists)
            losses, gradients = self.gradients(batch, settings)
            totals, count = totals + np.array(losses) * len(chosen), count + len(chosen)
            if losses.approx_kl > settings.kl_limit:
                break
            self.model.step(gradients, settings.optimiser)
        return self._report(Losses(*(totals / count).tolist()), samples)

    def whole_gradient(self, settings: UpdateSettings) -> tuple[UpdateReport, Tensors]:
        samples = self.samples(settings)
        batch = self.batch_of(samples, self._as_given.weight > 0, settings)
        losses, gradients = self.gradients(batch, settings)
        return self._report(losses, samples), to_numpy(gradients)

    @staticmethod
    def _report(losses: Losses, samples: TorchTensors) -> UpdateReport:
        advantages, targets = (samples[n][samples["weight"] > 0] for n in ("advantage", "target"))
        variances = (float(each.var(correction=0)) for each in (advantages, targets))
        return UpdateReport(losses, explained_variance(*variances), float(targets.square().mean()))

    def step_on(self, chosen: Array, settings: UpdateSettings) -> MinibatchResult:
        samples = self.samples(settings)
        losses, gradients = self.gradients(self.batch_of(samples, chosen, settings), settings)
        advantages = samples["advantage"].numpy().reshape(chosen.shape)
        result = MinibatchResult(advantages, losses, to_numpy(gradients))
        self.model.step(gradients, settings.optimiser)
        return result

    def batch_of(
        self, samples: TorchTensors, chosen: Array, settings: UpdateSettings
    ) -> TorchTensors:
        """The `chosen` ones of [step, env]."""
        return self._batch(samples, self._sequences_with(chosen, settings), chosen)

    @staticmethod
    def _sequences_with(chosen: Array, settings: UpdateSettings) -> Tensor:
        """[step, sequence] of the samples' numbers, for the sequences that hold a chosen one."""
        numbers = sequences_of(
            torch.arange(chosen.size).view(chosen.shape), settings.sequence_steps
        )
        return numbers[:, (torch.tensor(chosen.ravel())[numbers] & (numbers >= 0)).any(0)]

    def _batch(self, samples: TorchTensors, sequences: Tensor, chosen: Array) -> TorchTensors:
        """The networks go through all of the `sequences`, but only the chosen samples count."""
        counts = torch.tensor(chosen.ravel())[sequences] & (sequences >= 0)
        inputs = self._as_given.inputs(self._observations[sequences.numpy()])
        return {name: tensor[sequences[counts]] for name, tensor in samples.items()} | {
            "observation": torch.from_numpy(inputs.astype(np.float32, copy=False)),
            "state": samples["state"][sequences[0]],
            "continues": samples["continues"][sequences],
            "counts": counts,
        }

    def advantages(self, settings: UpdateSettings) -> Tensor:
        """Generalised advantage estimates, as [step, env]."""
        rollout, gamma = self._rollout, settings.gamma
        values = rollout["horizon"] * rollout["value"]
        advantages = torch.zeros_like(values)
        advantage = next_value = torch.zeros_like(advantages[0])
        for step in reversed(range(len(advantages))):
            continues, value = rollout["continues"][step], values[step]
            next_value = rollout["bootstrap_value"][step] + continues * next_value
            delta = rollout["reward"][step] + gamma * next_value - value
            advantage = advantages[step] = delta + gamma * settings.lam * continues * advantage
            next_value = value
        return advantages

    def samples(self, settings: UpdateSettings, advantages: Tensor | None = None) -> TorchTensors:
        """The rollout as one long batch, with its advantages."""
        rollout = self._rollout
        advantages = self.advantages(settings) if advantages is None else advantages
        counted = advantages[rollout["weight"] > 0]
        std = (counted.var(correction=0) + ADVANTAGE_EPSILON).sqrt()
        standard = (advantages - counted.mean()) / std
        derived = {
            "advantage": advantages,
            "standard_advantage": standard if settings.normalises_advantages else advantages,
            "target": advantages + rollout["value"],
        }
        return {name: tensor.flatten(0, 1) for name, tensor in (rollout | derived).items()}

    def outputs(self, batch: TorchTensors) -> tuple[Tensor, Tensor, Tensor]:
        """Each sample's log-probability, entropy and value."""
        model, head = self.model, head_of(self.model.architecture)
        torso, weights, counts = model.architecture.actor.torso, model.parameters, batch["counts"]
        features = convolve(torso, weights, batch["observation"].flatten(0, 1))
        features = features.view(*counts.shape, -1)
        if torso.memory:
            features = remember(torso, weights, features, batch["state"], batch["continues"])
        features = features[counts]
        (actor,), (critic,) = (
            model.forward_dense(network, weights, features)
            for network in model.architecture.networks
        )
        # An action's parts are independent, so their terms add up.
        log_probs, entropies, action = [], [], batch["action"]
        for place, columns in enumerate(head.choice_columns):
            options = actor[:, columns].where(batch["legal"][:, columns], FORBIDDEN_LOGIT)
            options = options.log_softmax(-1)
            log_probs.append(options.gather(-1, action[:, place, None].long()))
            entropies.append(-options.exp() * options)
        if head.gaussian.size:
            mean = actor[:, head.logits :]
            mean = mean.tanh() if head.gaussian.is_squashed else mean
            normal: Any = Normal(mean, model.parameters[LOG_STD].exp(), validate_args=False)
            log_probs.append(normal.log_prob(action[:, len(head.choice_counts) :]))
            entropies.append(normal.entropy())
        return (
            torch.cat(log_probs, -1).sum(-1),
            torch.cat(entropies, -1).sum(-1),
            critic.squeeze(-1),
        )

    def gradients(
        self, batch: TorchTensors, settings: UpdateSettings
    ) -> tuple[Losses, TorchTensors]:
        log_prob, entropy, value = self.outputs(batch)
        log_ratio = log_prob - batch["log_prob"]
        ratio, advantage = log_ratio.exp(), batch["standard_advantage"]
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.minimum(advantage * ratio, advantage * clipped).mean()
        value = value.clamp(
            batch["value"] - settings.value_clip, batch["value"] + settings.value_clip
        )
        value_loss = functional.mse_loss(value, batch["target"])
        loss = policy_loss + settings.vf_coef * value_loss - settings.entropy_coef * entropy.mean()
        gradients = self.model.gradients(loss)

        approx_kl = ratio - 1 - log_ratio
        outside = ((ratio - 1).abs() > settings.clip).float()
        terms = (policy_loss, value_loss, entropy, approx_kl, outside)
        return Losses(*(term.mean().item() for term in terms)), gradients
