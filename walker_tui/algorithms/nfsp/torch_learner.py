"""The update in torch, which is the kernels' reference."""

import numpy as np
import torch
from torch.nn import functional

from walker_tui.algorithms.nfsp.data import Losses, Packing, Samples
from walker_tui.arrays import Array, Tensors
from walker_tui.networks.description import Network
from walker_tui.networks.in_torch import TorchModel, TorchTensors, from_numpy, to_numpy
from walker_tui.networks.optimiser import OptimiserSettings


class TorchLearner:
    def __init__(self, model: TorchModel, packing: Packing) -> None:
        self.model, self._packing = model, packing

    def _outputs(self, network: Network, weights: TorchTensors, positions: Array) -> torch.Tensor:
        """Minus infinity for a move that is not legal."""
        inputs, legal = map(torch.from_numpy, self._packing.unpack(np.ascontiguousarray(positions)))
        return self.model.forward(network, weights, inputs)[0].where(legal, -torch.inf)

    def learn(self, samples: Samples, mini_batch_size: int, settings: OptimiserSettings) -> Losses:
        model, losses = self.model, []
        (average, response), target_weights = (
            model.architecture.networks,
            from_numpy(model.weights()),
        )
        for first in range(0, len(samples.action), mini_batch_size):
            batch = Samples(*(each[first : first + mini_batch_size] for each in samples))
            next_value = self._outputs(response, target_weights, batch.next_position).amax(1)
            target = torch.tensor(batch.reward) + torch.tensor(batch.discount) * next_value
            values = self._outputs(response, model.parameters, batch.position)
            taken = values.gather(1, torch.tensor(batch.action).long()[:, None])[:, 0]
            response_loss = functional.mse_loss(taken, target)

            logits = self._outputs(average, model.parameters, batch.remembered[:, :-1])
            made = torch.from_numpy(batch.remembered[:, -1].astype(np.int64))
            average_loss = functional.cross_entropy(logits, made)

            gradients = model.gradients(average_loss + response_loss)
            self._last_gradients = to_numpy(gradients)
            model.step(gradients, settings)
            losses.append((average_loss.item(), response_loss.item()))
        return Losses(*np.mean(losses, axis=0).tolist())

    def last_gradients(self) -> Tensors:
        return self._last_gradients
