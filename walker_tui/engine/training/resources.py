"""What a trainer is given: the device, torch's layers, and the envs, as the run's config asks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from walker_tui.children import Listener
from walker_tui.cl.agent_envs import AgentEnvs
from walker_tui.cl.device import Device
from walker_tui.cl.envs import ResidentEnvs, SteppedEnvs
from walker_tui.cl.layers import LayerKernels
from walker_tui.cl.usage import DeviceUsage
from walker_tui.config.schema import Backend, Config
from walker_tui.engine.data.env_groups import EnvGroups, LocalEnvs, WorkerEnvs, host_envs
from walker_tui.envs.device_env import DeviceEnv, device_env_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.transition import Envs
from walker_tui.networks.description import Architecture
from walker_tui.runs.snapshot import Platform

if TYPE_CHECKING:
    from walker_tui.networks.in_torch import TorchModel

T = TypeVar("T")


@dataclass
class Resources:
    config: Config  # its `env_backend` is no longer "auto"
    facts: EnvFacts
    backend: Backend
    device: Device | None = None  # if the learner or the physics uses one
    task_envs: Envs | None = None  # a task may supply the envs that are trained on
    # Called while host envs play, since a rollout there can take seconds. It may raise `Stopped`.
    while_playing: Callable[[], None] = lambda: None
    listener: Listener | None = None  # of the envs' workers
    kernel: DeviceEnv | None = None  # for the envs, in place of the one that was written for them
    layers: LayerKernels | None = field(default=None, init=False)  # once `torch_model` uses them
    env_closers: list[Callable[[], None]] = field(default_factory=list, init=False)
    _opened: ExitStack = field(default_factory=ExitStack, init=False)

    @property
    def platform(self) -> Platform:
        name = self.device.name if self.device else "CPU"
        return Platform(self.backend, self.config.env_backend, name)

    @property
    def needs_validation(self) -> bool:
        return self.backend != "torch"

    # For the learner

    @property
    def learner_device(self) -> Device | None:
        """The device, if the whole update should run there as kernels."""
        return self.device if self.backend == "opencl" else None

    def torch_model(self, architecture: Architecture) -> "TorchModel":
        """Its dense layers run on the device, unless the backend is `torch`."""
        from walker_tui.networks.in_torch import TorchModel
        from walker_tui.nn.functions import dense
        from walker_tui.nn.kernels import layer_kernels

        if not self.device or self.backend == "torch":
            return TorchModel(architecture)
        self.layers = self.layers or layer_kernels(self.device, self.config)
        return TorchModel(architecture, partial(dense, self.layers))

    # For the collector

    @property
    def device_env(self) -> DeviceEnv | None:
        """None if the physics runs on the host."""
        is_on_device = self.config.env_backend == "opencl"
        return self.kernel or device_env_for(self.facts) if is_on_device else None

    def resident_envs(self) -> ResidentEnvs | None:
        """Envs for a kernel to step, if the run's are such."""
        config, kind = self.config, self.device_env
        if self.task_envs or not (self.device and kind):
            return None
        return ResidentEnvs(self.device, kind, config.num_envs, config.seed, config.max_steps)

    def envs(self, recipe: EnvRecipe | None = None) -> Envs:
        """All the run's envs, to step in this process. `recipe` replaces the run's own."""
        config, kind = self.config, self.device_env
        if self.task_envs:
            return self.task_envs
        if self.device and kind:
            stepped = AgentEnvs if self.facts.agents else SteppedEnvs
            return stepped(self.device, kind, config.num_envs, config.seed, config.max_steps)
        envs = host_envs(
            recipe or self.facts.recipe,
            range(config.num_envs),
            config.seed,
            config.max_steps,
            self.while_playing,
        )
        self.env_closers.append(envs.close)
        return self.opened(closing(envs))

    def env_groups(self) -> EnvGroups:
        """The same envs, in worker processes where the config allows that."""
        stays_here = self.config.vector == "sync" or self.facts.recipe.code.stays_in_process
        if self.task_envs or self.device_env or stays_here:
            return LocalEnvs(self.envs())
        workers = WorkerEnvs(self.facts.recipe, self.config, self.while_playing, self.listener)
        self.env_closers.append(workers.close_envs)
        return self.opened(closing(workers))

    def opened(self, thing: AbstractContextManager[T]) -> T:
        """It is closed when the trainer is done with."""
        return self._opened.enter_context(thing)

    # For the run

    def usage(self) -> DeviceUsage | None:
        layers = self.layers.usage() if self.layers else None
        return replace(self.device.usage(), layers=layers) if self.device else None

    def end_update(self) -> None:
        if self.layers and self.config.opencl.drop_scratch_each_update:
            self.layers.scratch.drop()

    def drop_caches(self) -> None:
        if self.device:
            self.device.pool.free_held()
        if self.layers:
            self.layers.drop_caches()

    def close_envs(self) -> None:
        """Until the next rollout, for an env that allows only so many copies."""
        for close in self.env_closers:
            close()

    def close(self) -> None:
        self._opened.close()
