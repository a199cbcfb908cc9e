"""What the device's learners with a target network share."""

from walker_tui.arrays import Tensors
from walker_tui.cl.nn.model import DeviceModel


class DeviceTargetLearner:
    def __init__(self, model: DeviceModel) -> None:
        self.model = model
        self._target = model.device.buffer("weights", "f4", model.layout.learned_size)

    def target_weights(self) -> Tensors:
        return self.model.layout.unpack(self._target.read())

    def set_target_weights(self, weights: Tensors) -> None:
        self._target.write(self.model.layout.pack(weights))

    def last_gradients(self) -> Tensors:
        return self.model.last_gradients()
