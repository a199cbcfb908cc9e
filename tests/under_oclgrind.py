"""Every kernel in a GPU's shape, at tiny sizes. test_gpu_shape.py runs this under Oclgrind."""

import sys
from types import SimpleNamespace

import pyopencl
from helpers import on_device

from walker_tui.cl import device as device_module
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.cl.runtime import all_devices
from walker_tui.model.network import Architecture
from walker_tui.model.normaliser import Normaliser
from walker_tui.study import learner_check
from walker_tui.study.learner_check import Shape, check_learner

part, *fault = sys.argv[1:]
if fault:
    source = device_module.kernel_source
    device_module.kernel_source = lambda file: source(file).replace(*fault)
learner_check.UPDATES = 1

(handle,) = (each for each in all_devices() if "Oclgrind" in each.name)
device = device_module.Device(handle, lanes=1)
# The pool rounds sizes up, which would hide a small overrun.
device.pool = SimpleNamespace(
    held_blocks=0, allocate=lambda size: pyopencl.Buffer(device.context, 1, size)
)
cartpole = Architecture(4, 2, (5,), "relu", "categorical")
shapes = {
    "walker": Shape(Architecture(24, 4, (5, 3), "tanh"), 2, 2, on_device()),
    "cartpole": Shape(cartpole, 3, 2, on_device("CartPole-v1"), optimiser="adam"),
    "layers": Shape(Architecture(3, 2, (5,), "tanh"), 2, 3, backend="layers"),
}
if part == "play":
    envs = ResidentEnvs(device, on_device("CartPole-v1"), 2, 1)
    collector = FusedCollector(DeviceLearner(device, cartpole, 1, 2), envs)
    print(len(collector.play(cartpole.zeros(), Normaliser.identity(4), 2, 1)) == 2)
else:
    print(check_learner(device, shapes[part]).passed)
