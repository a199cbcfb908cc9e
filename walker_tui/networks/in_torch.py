"""A network's forward pass in torch, and the optimisers: the reference for the kernels."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from walker_tui.arrays import Tensors
from walker_tui.networks.description import PLANES_ORDER, Activation, Architecture, Network, Torso
from walker_tui.networks.optimiser import (
    ADAM_BETAS,
    ADAM_EPSILON,
    MUON_EPSILON,
    MUON_POLYNOMIAL,
    MUON_ROUNDS,
    ModelState,
    OptimiserSettings,
)

TorchTensors = dict[str, Tensor]
Dense = Callable[[Tensor, Tensor, Tensor | None, Activation | None], Tensor]

# A moment above this cannot decay into a subnormal number before the next flush.
SMALLEST_MOMENT, FLUSH_INTERVAL = 1e-30, 100


def from_numpy(tensors: Tensors) -> TorchTensors:
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in tensors.items()}


def to_numpy(tensors: TorchTensors) -> Tensors:
    return {name: tensor.detach().numpy().copy() for name, tensor in tensors.items()}


def activate_in_torch(x: Tensor, activation: Activation | None) -> Tensor:
    activated: Tensor = getattr(functional, activation)(x) if activation else x
    return activated


def dense_in_torch(
    x: Tensor, weight: Tensor, bias: Tensor | None, activation: Activation | None
) -> Tensor:
    return activate_in_torch(functional.linear(x, weight, bias), activation)


def convolve(torso: Torso, weights: TorchTensors, inputs: Tensor) -> Tensor:
    """A batch of inputs, with the convolutions' output in place of any picture."""
    if not torso.image:
        return inputs
    picture = inputs[:, : torso.pixels].reshape(-1, *torso.image).permute(PLANES_ORDER)
    earlier = planes = picture.reshape(-1, *torso.image.planes)
    for layer in torso.convolutions:
        weight, bias = weights[layer.weight], weights[layer.bias]
        output = functional.conv2d(planes, weight, bias, layer.stride, layer.padding)
        output = output + earlier if layer.ends_block else output
        earlier, planes = planes, activate_in_torch(output, torso.activation)
    return torch.hstack([planes.flatten(1), inputs[:, torso.pixels :]])


def remember(
    torso: Torso, weights: TorchTensors, inputs: Tensor, state: Tensor, continues: Tensor
) -> Tensor:
    """The features along sequences, from `convolve`'s output as [step, sequence, input].

    `state` is the memory's before the first step. It is cleared wherever `continues` is 0.
    """
    assert torso.memory
    tensors = [weights[each.weight] for each in torso.memory]
    tensors += [weights[each.bias] for each in torso.memory]
    states = []
    for step_inputs, goes_on in zip(inputs, continues, strict=True):
        states.append(torch.gru_cell(step_inputs, state, *tensors))
        state = states[-1] * goes_on[:, None]
    return torch.cat([inputs, torch.stack(states)], -1)


def newton_schulz(matrix: Tensor) -> Tensor:
    """The same singular vectors, with values near 1. torch.optim.Muon's is in half precision."""
    a, b, c = MUON_POLYNOMIAL
    matrix = matrix / (matrix.norm() + MUON_EPSILON)
    for _ in range(MUON_ROUNDS):
        gram = matrix.T @ matrix
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return matrix


class TorchModel:
    """An architecture's parameters and optimiser. It has no weights until `load`."""

    def __init__(self, architecture: Architecture, dense: Dense = dense_in_torch) -> None:
        """`dense` runs each dense layer, so that it can be one of `walker_tui.nn`'s."""
        self.architecture, self._dense = architecture, dense
        self.parameters = from_numpy(architecture.zeros())
        for parameter in self.parameters.values():
            parameter.requires_grad_()

    def weights(self) -> Tensors:
        return to_numpy(self.parameters)

    @torch.no_grad()
    def set_weights(self, weights: Tensors) -> None:
        for name, weight in from_numpy(weights).items():
            self.parameters[name].copy_(weight)

    def state(self) -> ModelState:
        return ModelState(
            self.weights(), to_numpy(self._means), to_numpy(self._squares), self.steps
        )

    def load(self, state: ModelState) -> None:
        self.set_weights(state.weights)
        self._means, self._squares = from_numpy(state.adam_means), from_numpy(state.adam_squares)
        self.steps = state.adam_steps

    def forward(self, network: Network, weights: TorchTensors, inputs: Tensor) -> list[Tensor]:
        """Each head's outputs, for a batch. `weights` are `parameters`, or others like them."""
        return self.forward_dense(network, weights, convolve(network.torso, weights, inputs))

    def forward_dense(
        self, network: Network, weights: TorchTensors, features: Tensor
    ) -> list[Tensor]:
        """With memory, `features` must come from `remember`."""
        torso = network.torso
        earlier = inputs = torso.module.forward(weights, features) if torso.module else features
        for layer, skips in zip(torso.dense, torso.skips, strict=True):
            weight, bias = weights[layer.weight], weights[layer.bias]
            output = self._dense(inputs, weight, bias, None if skips else torso.activation)
            if skips:
                output = activate_in_torch(output + earlier, torso.activation)
            earlier, inputs = inputs, output
        return [
            self._dense(inputs, weights[head.weight], weights[head.bias], None)
            for head in network.heads
        ]

    def gradients(self, loss: Tensor) -> TorchTensors:
        gradients = torch.autograd.grad(
            loss, list(self.parameters.values()), materialize_grads=True
        )
        return dict(zip(self.parameters, gradients, strict=True))

    @torch.no_grad()
    def step(self, gradients: TorchTensors, settings: OptimiserSettings) -> None:
        """It clips `gradients` in place."""
        parameters = self.parameters
        muon_layers = self.architecture.hidden_layers if settings.muon_gain else []
        before = {
            layer.weight: parameters[layer.weight] * settings.decay_factor for layer in muon_layers
        }
        frozen = {name: parameters[name].clone() for name in self.architecture.frozen}
        for name, parameter in parameters.items():
            parameter.grad = gradients[name]
        torch.nn.utils.clip_grad_norm_(parameters.values(), settings.max_grad_norm)
        for parameter in parameters.values() if settings.decay_factor != 1 else ():
            parameter.mul_(settings.decay_factor)
        if settings.sgd_momentum is None:
            self._adam_step(gradients, settings)
        else:
            self._sgd_step(gradients, settings, settings.sgd_momentum)
        self.steps += 1
        # torch.set_flush_denormal would reach only this thread, and change the user's env too.
        if self.steps % FLUSH_INTERVAL == 0:
            for moment in (*self._means.values(), *self._squares.values()):
                moment.masked_fill_(moment.abs() < SMALLEST_MOMENT, 0)
        for name in self.architecture.policy_head.shapes():
            parameters[name].clamp_(min=settings.head_floor)
        for name, weight in before.items():  # in place of Adam's step
            direction = self._means[name].lerp(gradients[name], 1 - ADAM_BETAS[0])
            step = settings.lr * settings.muon_gain * newton_schulz(direction.T).T
            parameters[name].copy_(weight - step)
        for name, tensor in frozen.items():  # which decay would have moved
            parameters[name].copy_(tensor)

    def _sgd_step(
        self, gradients: TorchTensors, settings: OptimiserSettings, momentum: float
    ) -> None:
        sgd(
            list(self.parameters.values()),
            [gradients[name] for name in self.parameters],
            [self._means[name] for name in self.parameters],
            foreach=True,
            weight_decay=settings.gradient_decay,
            momentum=momentum,
            lr=settings.lr,
            dampening=0.0,
            nesterov=False,
            maximize=False,
        )

    def _adam_step(self, gradients: TorchTensors, settings: OptimiserSettings) -> None:
        names = list(self.parameters)
        # The function behind torch.optim.Adam. The class would take seconds to import a compiler.
        adam(
            [self.parameters[name] for name in names],
            [gradients[name] for name in names],
            exp_avgs=[self._means[name] for name in names],
            exp_avg_sqs=[self._squares[name] for name in names],
            max_exp_avg_sqs=[],
            state_steps=[torch.tensor(float(self.steps)) for _ in names],
            foreach=True,
            amsgrad=False,
            beta1=ADAM_BETAS[0],
            beta2=ADAM_BETAS[1],
            lr=settings.lr,
            weight_decay=settings.gradient_decay,
            eps=ADAM_EPSILON,
            maximize=False,
        )
