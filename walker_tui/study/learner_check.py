"""The live validator's comparison with torch, over shapes that strain the kernels' tiles."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.envs import ResidentEnvs
from walker_tui.cl.layers import LayerKernels
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.config.schema import Config
from walker_tui.device_envs.base import DeviceEnv, device_env_for
from walker_tui.engine.equipment import Equipment
from walker_tui.engine.host_collector import HostCollector
from walker_tui.engine.policy import head_for
from walker_tui.engine.ppo import Collector, PPOTrainer
from walker_tui.engine.torch_learner import TorchLearner
from walker_tui.engine.validation import TOLERANCE
from walker_tui.model.actions import ActionBounds, Choices
from walker_tui.model.facts import EnvFacts
from walker_tui.model.network import Architecture, Array, Tensors
from walker_tui.model.observations import ObservationLayout
from walker_tui.model.ppo import Learner
from walker_tui.model.recipe import EnvRecipe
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
    device_env: DeviceEnv | None = None  # to collect with the fused kernel, instead of from noise
    backend: str = "opencl"
    optimiser: Literal["adam", "muon"] = "muon"

    def __str__(self) -> str:
        net = self.architecture
        widths = "-".join(map(str, (net.observations, *net.hidden, net.actions)))
        source = f"{self.envs} {'device envs' if self.device_env else 'envs'} × {self.steps} steps"
        return f"{self.backend} {widths} {net.activation} {net.head} {self.optimiser}, {source}"


def shapes_for(facts: EnvFacts) -> list[Shape]:
    default, sides = Config(), (facts.observations.size, facts.actions.size)
    head, kind = head_for(facts.actions, default), device_env_for(facts)
    usual = Architecture(*sides, default.hidden, default.activation, head)
    kind = None if facts.recipe.game else kind  # its opponent moves on the host
    return [
        Shape(usual, default.num_envs if kind else 16, default.rollout_steps, kind),
        Shape(Architecture(*sides, (50, 7, 65), "tanh", head), 17, 33, kind),
        Shape(Architecture(1, 1, (1,), "tanh"), 1, 65),
        Shape(Architecture(7, 3, (65, 65), "tanh", "squashed"), 5, 13, optimiser="adam"),
        Shape(Architecture(65, 17, (256, 256), "relu"), 33, 40),
        Shape(Architecture(3, 70, (16, 32, 16, 8), "tanh", "categorical"), 1000, 2),
        Shape(Architecture(7, 3, (65, 130), "relu"), 5, 13, backend="layers"),
    ]


class NoiseEnvs:
    """Envs of any size, which reward matching the first observation and end at random."""

    def __init__(self, architecture: Architecture, count: int) -> None:
        self._architecture, self._random = architecture, np.random.default_rng(0)
        self._observations = self._random.normal(size=(count, architecture.observations))

    def observe(self) -> Array:
        return self._observations

    def legal(self, is_final: bool = False) -> Array | None:
        if not self._architecture.is_discrete:
            return None
        draws = self._random.random((len(self._observations), self._architecture.actions))
        return np.asarray(draws <= np.maximum(draws.min(axis=1, keepdims=True), 0.5))

    def step(self, actions: Array) -> Transition:
        count = len(actions)
        reward = -np.abs(np.cos(actions).reshape(count, -1) - self._observations[:, :1]).mean(1)
        final, self._observations = self._random.normal(size=(2, *self._observations.shape))
        draws = self._random.integers(EPISODE_STEPS, size=count)
        endings = (draws == 0, draws == 1, np.zeros(count, bool))
        so_far = (reward, np.ones(count, int))
        return Transition(self._observations, final, reward, *so_far, *endings, np.zeros(count))

    def state(self) -> Tensors:
        return {"observations": self._observations}

    def load(self, state: Tensors) -> None:
        self._observations = state["observations"]


def _noise_facts(architecture: Architecture) -> EnvFacts:
    ones = np.ones(architecture.actions)
    actions = Choices(len(ones)) if architecture.is_discrete else ActionBounds(-ones, ones)
    return EnvFacts(EnvRecipe("noise"), ObservationLayout.flat(architecture.observations), actions)


def check_learner(device: Device, shape: Shape) -> Finding:
    architecture = shape.architecture
    # A high rate and a tight clip, so that some ratios are clipped in every shape.
    config = Config(
        mini_batch_size=64, lr=3e-3, clip=0.05, entropy_coef=0.01, optimiser=shape.optimiser
    )
    learner: Learner
    if shape.backend == "layers":
        limits = config.layer_limits._replace(min_elements=0)
        learner = TorchLearner(architecture, LayerKernels(device, limits))
    else:
        learner = DeviceLearner(device, architecture, shape.steps, shape.envs)
    facts = _noise_facts(architecture)
    collector: Collector
    if shape.device_env and isinstance(learner, DeviceLearner):
        resident = ResidentEnvs(device, shape.device_env, shape.envs, config.seed, EPISODE_STEPS)
        collector = FusedCollector(learner, resident)
    else:
        envs = NoiseEnvs(architecture, shape.envs)
        collector = HostCollector(learner, envs, facts.actions, shape.steps, config.seed)
    platform = Platform(shape.backend, "opencl", device.name)
    trainer = PPOTrainer(config, Equipment(platform), facts, learner, collector)

    errors: list[tuple[float, str]] = []
    for number in range(UPDATES):
        trainer.iterate(number, budget_used=0.0)
        errors += [(error, name) for name, error in trainer.prepare_check()().items()]
    worst, quantity = max(errors)
    return Finding("The learner against torch", f"{shape} (worst: {quantity})", worst, TOLERANCE)
