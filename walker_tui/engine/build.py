"""The only place that chooses an algorithm, a backend, and where the physics runs."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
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
from walker_tui.engine.equipment import Equipment, Rehearsal
from walker_tui.engine.host_collector import HostCollector, play_first_episodes
from walker_tui.engine.memory import check_fit
from walker_tui.engine.policy import Policy, architecture_for
from walker_tui.engine.ppo import Collector, PPOTrainer
from walker_tui.engine.self_play import OneSeat, SelfPlay, play_fixed_opponents
from walker_tui.engine.trainer import Trainer
from walker_tui.engine.worker_collector import WorkerCollector
from walker_tui.envs.gymnasium_envs import GymnasiumEnvs
from walker_tui.errors import DeviceError, InputError
from walker_tui.model.actions import Choices
from walker_tui.model.facts import ENDLESS_STEPS, EnvFacts
from walker_tui.model.ppo import Episode, Learner
from walker_tui.model.transition import Envs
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
        if wishes.algorithm == "rainbow" and not isinstance(self._facts.actions, Choices):
            raise InputError(
                f"algorithm is rainbow, which needs Discrete actions, but {wishes.env} has Box"
            )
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
                    f"Falling back to {trainer.equipment.platform}, which is far slower: {failure}"
                )
            return trainer
        assert failure
        raise failure

    def after(self, failed: Trainer) -> Trainer | None:
        chain = failed.config.compute_chain
        later = chain[[*map(str, chain)].index(failed.equipment.platform.backend) + 1 :]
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
        game = self._facts.recipe.game
        needs_device = backend != "torch" or config.env_backend == "opencl"
        device = self._device(config) if needs_device else None
        check_fit(config, self._facts, device)
        platform = Platform(backend, config.env_backend, device.name if device else "CPU")
        # Only PPO has a fused learner, so for Rainbow `opencl` means the layers too.
        is_fused = backend == "opencl" and config.algorithm == "ppo"
        has_layers = device and backend != "torch" and not is_fused
        layers = LayerKernels(device, config.layer_limits) if device and has_layers else None

        rehearsal: Rehearsal | None = None
        if device and self._device_env and config.env_backend == "opencl":
            stepwise = partial(_rehearse_stepwise, device, self._device_env)
            rehearsal = partial(play_fixed_opponents, game) if game else stepwise
        equipment = Equipment(platform, device, layers, rehearsal)
        build = {"ppo": self._ppo, "rainbow": self._rainbow}[config.algorithm]
        if game is None:
            return build(config, equipment, None)
        seat = OneSeat(self._stepped_envs(config, device), game)
        return SelfPlay(build(config, equipment, seat), seat, game)

    def _rainbow(self, config: Config, equipment: Equipment, envs: Envs | None) -> Trainer:
        from walker_tui.engine.rainbow.trainer import RainbowTrainer

        envs = envs or self._stepped_envs(config, equipment.device)
        return RainbowTrainer(config, equipment, self._facts, envs)

    def _ppo(self, config: Config, equipment: Equipment, envs: Envs | None) -> Trainer:
        facts, device, kind = self._facts, equipment.device, self._device_env
        architecture = architecture_for(facts, config)
        learner: Learner
        if device and equipment.platform.backend == "opencl":
            learner = DeviceLearner(device, architecture, config.rollout_steps, config.num_envs)
        else:
            from walker_tui.engine.torch_learner import TorchLearner

            learner = TorchLearner(architecture, equipment.layers)

        collector: Collector
        is_on_device = config.env_backend == "opencl"
        if not envs and is_on_device and kind and isinstance(learner, DeviceLearner):
            sizes = (config.num_envs, config.seed, config.max_steps)
            collector = fused = FusedCollector(learner, ResidentEnvs(learner.device, kind, *sizes))
            equipment = replace(equipment, rehearsal=partial(_rehearse_fused, fused))
        elif not envs and not is_on_device and config.vector == "async":
            workers = WorkerCollector(learner, facts, config, self._control.heed_stop)
            collector = self._host_envs.enter_context(closing(workers))
        else:
            acting = (facts.actions, config.rollout_steps, config.seed)
            collector = HostCollector(learner, envs or self._stepped_envs(config, device), *acting)
        return PPOTrainer(config, equipment, facts, learner, collector)

    def _stepped_envs(self, config: Config, device: Device | None) -> Envs:
        """A board game's have both seats."""
        recipe, kind = replace(self._facts.recipe, opponents=()), self._device_env
        if device and kind and config.env_backend == "opencl":
            return SteppedEnvs(device, kind, config.num_envs, config.seed, config.max_steps)
        # A rollout here can take seconds, and dropping one loses nothing that a resume keeps.
        numbers, heed_stop = range(config.num_envs), self._control.heed_stop
        envs = GymnasiumEnvs(recipe, numbers, config.seed, config.max_steps, heed_stop)
        return self._host_envs.enter_context(closing(envs))


def _rehearse_fused(fused: FusedCollector, policy: Policy, count: int, seed: int) -> list[Episode]:
    return fused.play(policy.weights, policy.normaliser, count, seed)


def _rehearse_stepwise(
    device: Device, kind: DeviceEnv, policy: Policy, count: int, seed: int
) -> list[Episode]:
    step_limit = kind.facts.step_limit or ENDLESS_STEPS
    return play_first_episodes(policy, SteppedEnvs(device, kind, count, seed, step_limit))
