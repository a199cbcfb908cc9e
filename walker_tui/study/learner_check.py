"""The live validator's comparison with torch, over shapes that strain the kernels' tiles."""

from dataclasses import dataclass

import numpy as np

from walker_tui.cl import walker
from walker_tui.cl.device import Device
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.config.schema import Config
from walker_tui.engine.host_collector import HostCollector
from walker_tui.engine.ppo import Collector, PPOTrainer
from walker_tui.engine.validation import TOLERANCE
from walker_tui.envs.gymnasium_envs import EnvFacts
from walker_tui.model.actions import ActionBounds
from walker_tui.model.network import Architecture, Array, Tensors
from walker_tui.model.transition import Transition
from walker_tui.runs.snapshot import Platform
from walker_tui.study.finding import Finding

UPDATES = 3
EPISODE_STEPS = 20  # short, so that every rollout holds time-outs


@dataclass(frozen=True)
class Shape:
    architecture: Architecture
    envs: int
    steps: int
    on_walker: bool = False  # collect with the fused kernel instead of from noise

    def __str__(self) -> str:
        net = self.architecture
        widths = "-".join(map(str, (net.observations, *net.hidden, net.actions)))
        source = "walkers" if self.on_walker else "envs"
        return f"{widths} {net.activation}, {self.envs} {source} × {self.steps} steps"


def shapes_for(facts: EnvFacts, on_walker: bool) -> list[Shape]:
    default, sides = Config(), (facts.observations, len(facts.bounds.low))
    usual = Architecture(*sides, default.hidden, default.activation)
    return [
        Shape(usual, default.num_envs, default.rollout_steps, on_walker),
        Shape(Architecture(*sides, (50, 7, 65), "tanh"), 17, 33, on_walker),
        Shape(Architecture(1, 1, (1,), "tanh"), 1, 65),
        Shape(Architecture(7, 3, (65, 65), "tanh"), 5, 13),
        Shape(Architecture(65, 17, (256, 256), "relu"), 33, 40),
        Shape(Architecture(3, 5, (16, 32, 16, 8), "tanh"), 1000, 2),
    ]


class NoiseEnvs:
    """Envs of any size, which reward matching the first observation and end at random."""

    def __init__(self, observations: int, count: int) -> None:
        self._random = np.random.default_rng(0)
        self._observations = self._random.normal(size=(count, observations))

    def observe(self) -> Array:
        return self._observations

    def step(self, actions: Array) -> Transition:
        reward = -np.abs(actions - self._observations[:, :1]).mean(axis=1)
        final, self._observations = self._random.normal(size=(2, *self._observations.shape))
        terminated, truncated = self._random.integers(EPISODE_STEPS, size=len(actions)) == [
            [0],
            [1],
        ]
        lengths = np.ones(len(actions), int)
        return Transition(self._observations, final, reward, reward, lengths, terminated, truncated)

    def state(self) -> Tensors:
        return {"observations": self._observations}

    def load(self, state: Tensors) -> None:
        self._observations = state["observations"]


def check_learner(device: Device, shape: Shape) -> Finding:
    architecture = shape.architecture
    # A high rate and a tight clip, so that some ratios are clipped in every shape.
    config = Config(mini_batch_size=64, lr=3e-3, clip=0.05, entropy_coef=0.01)
    learner = DeviceLearner(device, architecture, shape.steps, shape.envs)
    collector: Collector
    if shape.on_walker:
        walkers = walker.Walkers(device, shape.envs, config.seed, EPISODE_STEPS)
        collector = FusedCollector(learner, walkers)
    else:
        envs = NoiseEnvs(architecture.observations, shape.envs)
        collector = HostCollector(learner, envs, shape.steps, config.seed)
    bounds = ActionBounds(-np.ones(architecture.actions), np.ones(architecture.actions))
    trainer = PPOTrainer(
        config, Platform("opencl", "opencl", device.name), bounds, learner, collector
    )

    errors: list[tuple[float, str]] = []
    for number in range(UPDATES):
        trainer.iterate(number, budget_used=0.0)
        errors += [(error, name) for name, error in trainer.prepare_check()().items()]
    worst, quantity = max(errors)
    return Finding("The learner against torch", f"{shape} (worst: {quantity})", worst, TOLERANCE)
