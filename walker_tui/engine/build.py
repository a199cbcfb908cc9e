"""The only place that chooses a backend, and where the physics runs."""

from functools import partial
from itertools import product
from typing import Literal

from walker_tui.cl.choice import open_device
from walker_tui.cl.device import Device, device_errors
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.cl.walker import STEP_LIMIT, SteppedWalkers, Walkers
from walker_tui.config.schema import WALKER, Backend, Config
from walker_tui.engine.control import Control
from walker_tui.engine.host_collector import HostCollector, play_first_episodes
from walker_tui.engine.memory import check_fit
from walker_tui.engine.policy import Policy
from walker_tui.engine.ppo import Collector, PPOTrainer, Rehearsal
from walker_tui.engine.trainer import Trainer
from walker_tui.envs.gymnasium_envs import EnvFacts, GymnasiumEnvs
from walker_tui.errors import DeviceError, InputError
from walker_tui.model.network import Architecture
from walker_tui.model.ppo import Episode, Learner
from walker_tui.runs.snapshot import Platform

Physics = Literal["opencl", "gymnasium"]


class Chain:
    """Builds a trainer on the first backend that works, and later on the ones after it."""

    def __init__(self, control: Control, facts: EnvFacts) -> None:
        self._control, self._request, self._facts = control, control.request, facts
        self._opened: Device | DeviceError | None = None

    def first(self) -> Trainer:
        wishes = self._request.config()
        failure = None
        for backend, physics in product(wishes.compute_chain, _physics_choices(wishes)):
            config = self._request.config(host_physics=physics == "gymnasium")
            try:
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
        return self._build(failed.config, later[0]) if later else None

    def _device(self, config: Config) -> Device:
        if self._opened is None:
            try:
                self._opened = open_device(config.device, config.opencl.lanes)
            except DeviceError as error:
                self._opened = error
        if isinstance(self._opened, DeviceError):
            raise self._opened
        return self._opened

    @device_errors()
    def _build(self, config: Config, backend: Backend) -> Trainer:
        facts = self._facts
        device = self._device(config) if "opencl" in (backend, config.env_backend) else None
        architecture = Architecture(
            facts.observations, len(facts.bounds.low), config.hidden, config.activation
        )
        check_fit(config, architecture, device)
        learner: Learner
        if device and backend == "opencl":
            learner = DeviceLearner(device, architecture, config.rollout_steps, config.num_envs)
        else:
            from walker_tui.engine.torch_learner import TorchLearner

            learner = TorchLearner(architecture)
        if device and config.env_backend == "opencl":
            collector, rehearsal = _on_device(config, learner, device)
        else:
            collector, rehearsal = self._on_host(config, learner), None
        platform = Platform(backend, config.env_backend, device.name if device else "CPU")
        return PPOTrainer(config, platform, facts.bounds, learner, collector, rehearsal, device)

    def _on_host(self, config: Config, learner: Learner) -> Collector:
        shape = (config.env, config.num_envs, config.seed, config.max_steps, self._facts.bounds)
        # A rollout there can take seconds, and dropping one loses nothing that a resume keeps.
        envs = GymnasiumEnvs(*shape, before_step=self._control.heed_stop)
        return HostCollector(learner, envs, config.rollout_steps, config.seed)


def _physics_choices(config: Config) -> list[Physics]:
    if config.env_backend == "opencl" and config.env != WALKER:
        raise InputError(f"env_backend is opencl, but only {WALKER} runs there, not {config.env}")
    if config.env_backend != "auto":
        return [config.env_backend]
    return ["opencl", "gymnasium"] if config.env == WALKER else ["gymnasium"]


def _on_device(config: Config, learner: Learner, device: Device) -> tuple[Collector, Rehearsal]:
    envs = (device, config.num_envs, config.seed, config.max_steps or STEP_LIMIT)
    if isinstance(learner, DeviceLearner):
        fused = FusedCollector(learner, Walkers(*envs))
        return fused, lambda policy, *rest: fused.play(policy.weights, policy.normaliser, *rest)
    walkers = SteppedWalkers(*envs)
    collector = HostCollector(learner, walkers, config.rollout_steps, config.seed)
    return collector, partial(_rehearse_stepwise, device)


def _rehearse_stepwise(device: Device, policy: Policy, count: int, seed: int) -> list[Episode]:
    return play_first_episodes(policy, SteppedWalkers(device, count, seed, STEP_LIMIT))
