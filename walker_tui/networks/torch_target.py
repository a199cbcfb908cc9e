"""What torch's learners with a target network share."""

from walker_tui.arrays import Tensors
from walker_tui.networks.in_torch import TorchModel, from_numpy, to_numpy


class TorchTargetLearner:
    _last_gradients: Tensors  # a subclass keeps them as it learns

    def __init__(self, model: TorchModel) -> None:
        self.model = model

    def target_weights(self) -> Tensors:
        return to_numpy(self._target)

    def set_target_weights(self, weights: Tensors) -> None:
        self._target = from_numpy(weights)

    def last_gradients(self) -> Tensors:
        return self._last_gradients

    def soft_update(self, tau: float) -> None:
        """Moves the target network a share `tau` of the way to the learning one."""
        for name, weight in self._target.items():
            weight.lerp_(self.model.parameters[name].detach(), tau)
