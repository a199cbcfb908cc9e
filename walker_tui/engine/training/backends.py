"""The only place that chooses a backend, and where the physics runs."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any, Literal

from walker_tui.children import Listener
from walker_tui.cl.choice import open_device
from walker_tui.cl.device import Device, device_errors
from walker_tui.config.request import Request
from walker_tui.config.schema import Backend, Config
from walker_tui.engine.training.memory import check_fit
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Trainer
from walker_tui.engine.validation.twin import vouch_for
from walker_tui.envs.actions import Choices
from walker_tui.envs.device_env import device_env_for, twins
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import DeviceError, InputError, TwinMismatch
from walker_tui.plugins import all_algorithms, task_for

Physics = Literal["opencl", "gymnasium"]
Opener = Callable[[str | None, int | None], Device]


class BackendChain:
    """Builds a trainer on the first backend that works, and later on the ones after it."""

    def __init__(
        self,
        request: Request,
        facts: EnvFacts,
        opener: Opener = open_device,
        while_playing: Callable[[], None] = lambda: None,
        listener: Listener | None = None,
    ) -> None:
        self._request, self._facts, self._listener = request, facts, listener
        self._open_device, self._while_playing = opener, while_playing
        self._algorithm = all_algorithms()[request.config().algorithm]
        self._opened: Device | DeviceError | None = None
        self._resources: Resources | None = None
        self.first_failure: DeviceError | None = None  # why `first` had to pass over a backend

    def first(self) -> Trainer[Any]:
        asked, algorithm = self._request.config(), self._algorithm
        if algorithm.needs_discrete_actions and not isinstance(self._facts.actions, Choices):
            raise InputError(
                f"algorithm is {algorithm.name}, which needs Discrete actions, "
                f"but {asked.env} has Box"
            )
        for backend, physics in product(asked.backends, self._physics_choices(asked)):
            try:
                on_gpu = physics == "opencl" and not self._device(asked).is_cpu
                config = self._request.config(physics == "gymnasium", on_gpu)
                if physics == "opencl" and self._twin_mismatch:
                    raise self._twin_mismatch
                return self.build(config.model_copy(update={"env_backend": physics}), backend)
            except DeviceError as error:
                if asked.device is not None and not isinstance(error, TwinMismatch):
                    raise
                self.first_failure = self.first_failure or error
        assert self.first_failure
        raise self.first_failure

    def after(self, failed: Trainer[Any]) -> Trainer[Any] | None:
        backends = failed.config.backends
        later = backends[backends.index(failed.resources.backend) + 1 :]
        return self.build(failed.config, later[0]) if later else None

    def close(self) -> None:
        if self._resources:
            self._resources.close()

    def _physics_choices(self, config: Config) -> list[Physics]:
        has_kernel = device_env_for(self._facts) is not None
        if config.env_backend == "opencl" and not has_kernel:
            raise InputError(
                f"env_backend is opencl, but only {', '.join(twins())} run there, "
                f"and with no env_kwargs or options that their kernel lacks: not {config.env}"
            )
        if config.env_backend != "auto":
            return [config.env_backend]
        return ["opencl", "gymnasium"] if has_kernel else ["gymnasium"]

    @cached_property
    @device_errors()
    def _twin_mismatch(self) -> TwinMismatch | None:
        """A task's own kernels have `check` and the tests, which take too long for every start."""
        config, kind = self._request.config(), device_env_for(self._facts)
        if kind is None or type(kind) in task_for(config.env).device_envs:
            return None
        try:
            doubt = vouch_for(self._device(config), kind)
        except TwinMismatch as mismatch:
            return mismatch
        if doubt and self._listener:
            self._listener.warn(doubt)
        return None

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
    def build(self, config: Config, backend: Backend) -> Trainer[Any]:
        self.close()
        needs_device = backend != "torch" or config.env_backend == "opencl"
        device = self._device(config) if needs_device else None
        self._resources = resources = Resources(
            config,
            self._facts,
            backend,
            device,
            while_playing=self._while_playing,
            listener=self._listener,
        )
        check_fit(self._algorithm, resources)
        return task_for(config.env).trainer(self._algorithm, config, resources)
