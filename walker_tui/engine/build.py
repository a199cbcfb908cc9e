"""The only place that chooses a backend, and where the physics runs."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from itertools import product
from typing import Literal

from walker_tui.cl.choice import open_device
from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.envs import ResidentEnvs, SteppedEnvs
from walker_tui.cl.layers import LayerKernels
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.config.schema import Backend, Config
from walker_tui.device_envs.base import DeviceEnv, device_env_for, twins
from walker_tui.engine.control import Control
from walker_tui.engine.host_collector import HostCollector, play_first_episodes
from walker_tui.engine.memory import check_fit
from walker_tui.engine.policy import Policy, head_for
from walker_tui.engine.ppo import Collector, PPOTrainer, Rehearsal
from walker_tui.engine.trainer import Trainer
from walker_tui.engine.worker_collector import WorkerCollector
from walker_tui.envs.gymnasium_envs import GymnasiumEnvs
from walker_tui.errors import DeviceError, InputError
from walker_tui.model.facts import ENDLESS_STEPS, EnvFacts
from walker_tui.model.network import Architecture
from walker_tui.model.ppo import Episode, Learner
from walker_tui.runs.snapshot import Platform

Physics = Literal["opencl", "gymnasium"]
Opener = Callable[[str | None, int | None], Device]


class Chain:
    """Builds a trainer on the first backend that works, and later on the ones after it."""

    def __init__(self, control: Control, facts: EnvFacts, opener: Opener = open_device) -> None:
        self._control, self._request, self._facts = control, control.request, facts
        self._device_env = device_env_for(facts)
        self._open_device = opener
        self._opened: Device | DeviceError | None = None
        self._host_envs = ExitStack()

    def first(self) -> Trainer:
        wishes = self._request.config()
        failure = None
        for backend, physics in product(wishes.compute_chain, self._physics_choices(wishes)):
            try:
                on_gpu = physics == "opencl" and not self._device(wishes).is_cpu
                config = self._request.config(physics == "gymnasium", on_gpu)
                trainer = self._build(config.model_copy(update={"env_backend": physics}), backend)
            except DeviceError as error:
                if wishes.device is not None:
                    raise
                failure = failure or error
                continue
            if failure:
                self._control.warn(
                    f"Falling back to {trainer.platform}, which is far slower: {failure}"
                )
            return trainer
        assert failure
        raise failure

    def after(self, failed: Trainer) -> Trainer | None:
        chain = failed.config.compute_chain
        later = chain[[*map(str, chain)].index(failed.platform.backend) + 1 :]
        self.close()
        return self._build(failed.config, later[0]) if later else None

    def close(self) -> None:
        self._host_envs.close()

    def _physics_choices(self, config: Config) -> list[Physics]:
        if config.env_backend == "opencl" and not self._device_env:
            raise InputError(
                f"env_backend is opencl, but only {', '.join(twins())} run there, "
                f"and with no env_kwargs: not {config.env}"
            )
        if config.env_backend != "auto":
            return [config.env_backend]
        return ["opencl", "gymnasium"] if self._device_env else ["gymnasium"]

    def _device(self, config: Config) -> Device:
        if self._opened is None:
            try:
                self._opened = self._open_device(config.device, config.opencl.lanes)
            except DeviceError as error:
                self._opened = error
        if isinstance(self._opened, DeviceError):
            raise self._opened
        return self._opened

    @device_errors()
    def _build(self, config: Config, backend: Backend) -> Trainer:
        facts = self._facts
        needs_device = backend != "torch" or config.env_backend == "opencl"
        device = self._device(config) if needs_device else None
        sides, head = (facts.observations.size, facts.actions.size), head_for(facts.actions, config)
        architecture = Architecture(*sides, config.hidden, config.activation, head)
        check_fit(config, architecture, device)
        learner: Learner
        layers = None
        if device and backend == "opencl":
            learner = DeviceLearner(device, architecture, config.rollout_steps, config.num_envs)
        else:
            from walker_tui.engine.torch_learner import TorchLearner

            if device and backend == "layers":
                layers = LayerKernels(device, config.layer_limits)
            learner = TorchLearner(architecture, layers)
        if device and self._device_env and config.env_backend == "opencl":
            collector, rehearsal = _on_device(config, learner, device, self._device_env)
        else:
            collector, rehearsal = self._on_host(config, learner), None
        platform = Platform(backend, config.env_backend, device.name if device else "CPU")
        return PPOTrainer(config, platform, facts, learner, collector, rehearsal, device, layers)

    def _on_host(self, config: Config, learner: Learner) -> Collector:
        # A rollout there can take seconds, and dropping one loses nothing that a resume keeps.
        facts, heed_stop = self._facts, self._control.heed_stop
        if config.vector == "async":
            workers = WorkerCollector(learner, facts, config, heed_stop)
            return self._host_envs.enter_context(closing(workers))
        numbers = range(config.num_envs)
        envs = GymnasiumEnvs(facts.recipe, numbers, config.seed, config.max_steps, heed_stop)
        self._host_envs.enter_context(closing(envs))
        return HostCollector(learner, envs, facts.actions, config.rollout_steps, config.seed)


def _on_device(
    config: Config, learner: Learner, device: Device, kind: DeviceEnv
) -> tuple[Collector, Rehearsal]:
    envs = (device, kind, config.num_envs, config.seed, config.max_steps)
    if isinstance(learner, DeviceLearner):
        fused = FusedCollector(learner, ResidentEnvs(*envs))
        return fused, lambda policy, *rest: fused.play(policy.weights, policy.normaliser, *rest)
    acting = (kind.facts.actions, config.rollout_steps, config.seed)
    collector = HostCollector(learner, SteppedEnvs(*envs), *acting)
    return collector, partial(_rehearse_stepwise, device, kind)


def _rehearse_stepwise(
    device: Device, kind: DeviceEnv, policy: Policy, count: int, seed: int
) -> list[Episode]:
    step_limit = kind.facts.step_limit or ENDLESS_STEPS
    return play_first_episodes(policy, SteppedEnvs(device, kind, count, seed, step_limit))
