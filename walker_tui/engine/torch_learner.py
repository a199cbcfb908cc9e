"""PPO's update in torch: the kernels' reference, the last resort, and the `layers` backend."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Normal
from torch.nn import functional
from torch.optim.adam import adam

from walker_tui.model.network import LOG_STD, NETWORKS, Architecture, Array, Tensors
from walker_tui.model.ppo import (
    ADAM_BETAS,
    ADAM_EPSILON,
    ADVANTAGE_EPSILON,
    MUON_EPSILON,
    MUON_POLYNOMIAL,
    MUON_ROUNDS,
    ROLLOUT_FIELDS,
    LearnerState,
    Losses,
    Rollout,
    Trial,
    UpdateReport,
    UpdateSettings,
    explained_variance,
    minibatch_bounds,
    unpack_legal,
)
from walker_tui.nn.functions import dense, dense_in_torch

if TYPE_CHECKING:
    from walker_tui.cl.layers import LayerKernels

Batch = dict[str, Tensor]

FORBIDDEN_LOGIT = -1e30  # minus infinity would make the entropy NaN
# A moment above this cannot decay into a subnormal number before the next flush.
SMALLEST_MOMENT, FLUSH_INTERVAL = 1e-30, 100


def from_numpy(tensors: Tensors) -> Batch:
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in tensors.items()}


def to_numpy(tensors: Batch) -> Tensors:
    return {name: tensor.detach().numpy().copy() for name, tensor in tensors.items()}


def evened_out(matrix: Tensor) -> Tensor:
    """The same singular vectors, with values near 1. torch.optim.Muon's is in half precision."""
    (a, b, c), matrix = MUON_POLYNOMIAL, matrix / (matrix.norm() + MUON_EPSILON)
    for _ in range(MUON_ROUNDS):
        gram = matrix.T @ matrix
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return matrix


def clipped_adam_step(
    parameters: Batch,
    gradients: Batch,
    moments: tuple[Batch, Batch, int],
    lr: float,
    max_norm: float,
) -> None:
    """`moments` are the means, the squares and the steps so far. It clips `gradients` in place."""
    means, squares, steps = moments
    for name, parameter in parameters.items():
        parameter.grad = gradients[name]
    torch.nn.utils.clip_grad_norm_(parameters.values(), max_norm)
    # The function behind torch.optim.Adam. The class would take seconds to import a compiler.
    adam(
        list(parameters.values()),
        [gradients[name] for name in parameters],
        exp_avgs=[means[name] for name in parameters],
        exp_avg_sqs=[squares[name] for name in parameters],
        max_exp_avg_sqs=[],
        state_steps=[torch.tensor(float(steps)) for _ in parameters],
        foreach=True,
        amsgrad=False,
        beta1=ADAM_BETAS[0],
        beta2=ADAM_BETAS[1],
        lr=lr,
        weight_decay=0.0,
        eps=ADAM_EPSILON,
        maximize=False,
    )
    # torch.set_flush_denormal would reach only this thread, and would change the user's env too.
    if (steps + 1) % FLUSH_INTERVAL == 0:
        for moment in (*means.values(), *squares.values()):
            moment.masked_fill_(moment.abs() < SMALLEST_MOMENT, 0)


class TorchLearner:
    def __init__(self, architecture: Architecture, layers: "LayerKernels | None" = None) -> None:
        self.architecture = architecture
        self._dense = partial(dense, layers) if layers else dense_in_torch
        self._parameters = from_numpy(architecture.zeros())
        for parameter in self._parameters.values():
            parameter.requires_grad_()

    def weights(self) -> Tensors:
        return to_numpy(self._parameters)

    def state(self) -> LearnerState:
        means, squares = to_numpy(self._adam_means), to_numpy(self._adam_squares)
        return LearnerState(self.weights(), means, squares, self._adam_steps)

    @torch.no_grad()
    def set_weights(self, weights: Tensors) -> None:
        for name, weight in from_numpy(weights).items():
            self._parameters[name].copy_(weight)

    def load(self, state: LearnerState) -> None:
        self.set_weights(state.weights)
        self._adam_means = from_numpy(state.adam_means)
        self._adam_squares = from_numpy(state.adam_squares)
        self._adam_steps = state.adam_steps

    def accept(self, rollout: Rollout) -> None:
        self._accepted = rollout
        floats = (name for name in ROLLOUT_FIELDS if name != "forbidden")
        self._rollout = from_numpy({name: getattr(rollout, name) for name in floats})
        if self.architecture.is_discrete:
            legal = unpack_legal(rollout.forbidden, self.architecture.actions)
            self._rollout["legal"] = torch.from_numpy(legal)

    def accepted(self) -> Rollout:
        return self._accepted

    def update(self, settings: UpdateSettings, random: np.random.Generator) -> UpdateReport:
        samples = self.samples(settings)
        count = len(samples["value"])
        totals = np.zeros(len(Losses._fields))
        for _ in range(settings.epochs):
            order = torch.from_numpy(random.permutation(count))
            for start, end in pairwise(minibatch_bounds(count, count, settings.mini_batch_size)):
                batch = {name: tensor[order[start:end]] for name, tensor in samples.items()}
                losses, gradients = self.gradients(batch, settings)
                self.step(gradients, settings)
                totals += np.array(losses) * (end - start)
        variances = (float(samples[name].var(correction=0)) for name in ("advantage", "target"))
        losses = Losses(*(totals / (count * settings.epochs)).tolist())
        target_mean_square = float(samples["target"].square().mean())
        return UpdateReport(losses, explained_variance(*variances), target_mean_square)

    def trial(self, settings: UpdateSettings, chosen: Array) -> Trial:
        before, samples = self.state(), self.samples(settings)
        batch = {name: tensor[chosen.ravel()] for name, tensor in samples.items()}
        losses, gradients = self.gradients(batch, settings)
        unclipped = to_numpy(gradients)
        self.step(gradients, settings)
        advantages = samples["advantage"].numpy().reshape(chosen.shape)
        trial = Trial(advantages, losses, unclipped, self.state())
        self.load(before)
        return trial

    def samples(self, settings: UpdateSettings) -> Batch:
        """The rollout as one long batch, with its advantages (GAE)."""
        rollout = self._rollout
        advantages = torch.zeros_like(rollout["value"])
        advantage = next_value = torch.zeros_like(advantages[0])
        for step in reversed(range(len(advantages))):
            carried = rollout["carries_on"][step] * (next_value + settings.lam * advantage)
            ahead, next_value = rollout["tail_value"][step] + carried, rollout["value"][step]
            advantage = rollout["reward"][step] + settings.gamma * ahead - next_value
            advantages[step] = advantage
        spread = (advantages.var(correction=0) + ADVANTAGE_EPSILON).sqrt()
        derived = {
            "advantage": advantages,
            "standard_advantage": (advantages - advantages.mean()) / spread,
            "target": advantages + rollout["value"],
        }
        return {name: tensor.flatten(0, 1) for name, tensor in (rollout | derived).items()}

    def _forward(self, network: str, inputs: Tensor) -> Tensor:
        for layer in self.architecture.layers(network):
            weight, bias = self._parameters[layer.weight], self._parameters[layer.bias]
            activation = None if layer.is_head else self.architecture.activation
            inputs = self._dense(inputs, weight, bias, activation)
        return inputs

    def outputs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each sample's log-probability, entropy and value."""
        actor, critic = (self._forward(name, batch["observation"]) for name in NETWORKS)
        if self.architecture.is_discrete:
            log_probs = actor.where(batch["legal"], FORBIDDEN_LOGIT).log_softmax(-1)
            log_prob = log_probs.gather(-1, batch["action"].long())
            entropy = -log_probs.exp() * log_probs
        else:
            mean = actor.tanh() if self.architecture.head == "squashed" else actor
            actions: Any = Normal(mean, self._parameters[LOG_STD].exp(), validate_args=False)
            log_prob, entropy = actions.log_prob(batch["action"]), actions.entropy()
        return log_prob.sum(-1), entropy.sum(-1), critic.squeeze(-1)

    def gradients(self, batch: Batch, settings: UpdateSettings) -> tuple[Losses, Batch]:
        log_prob, entropy, value = self.outputs(batch)
        log_ratio = log_prob - batch["log_prob"]
        ratio, advantage = log_ratio.exp(), batch["standard_advantage"]
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.minimum(advantage * ratio, advantage * clipped).mean()
        value_loss = functional.mse_loss(value, batch["target"])
        loss = policy_loss + settings.vf_coef * value_loss - settings.entropy_coef * entropy.mean()
        gradients = torch.autograd.grad(loss, list(self._parameters.values()))

        approx_kl = ratio - 1 - log_ratio
        outside = ((ratio - 1).abs() > settings.clip).float()
        terms = (policy_loss, value_loss, entropy, approx_kl, outside)
        losses = Losses(*(term.mean().item() for term in terms))
        return losses, dict(zip(self._parameters, gradients, strict=True))

    @torch.no_grad()
    def step(self, gradients: Batch, settings: UpdateSettings) -> None:
        hidden = (layer.weight for layer in self.architecture.all_layers() if not layer.is_head)
        for_muon = {name: self._parameters[name].clone() for name in hidden if settings.muon_gain}
        moments = (self._adam_means, self._adam_squares, self._adam_steps)
        clipped_adam_step(self._parameters, gradients, moments, settings.lr, settings.max_grad_norm)
        self._adam_steps += 1
        if LOG_STD in self._parameters:
            self._parameters[LOG_STD].clamp_(min=settings.min_log_std)
        for name, before in for_muon.items():  # in place of Adam's step
            heading = self._adam_means[name].lerp(gradients[name], 1 - ADAM_BETAS[0])
            step = settings.lr * settings.muon_gain * evened_out(heading.T).T
            self._parameters[name].copy_(before - step)
