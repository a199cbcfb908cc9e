"""The only place that chooses a backend, and where the physics runs."""

from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import Any, Literal

from walker_tui.children import Listener
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import Device, device_errors
from walker_tui.config.request import Request
from walker_tui.config.schema import Backend, Config
from walker_tui.engine.training.memory import check_fit
from walker_tui.engine.training.physics import doubt_about, kernel_for
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Trainer
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import DeviceError, TwinMismatch
from walker_tui.networks.description import AUTOMATIC, DENSE
from walker_tui.plugins import all_algorithms, task_for

Physics = Literal["opencl", "gymnasium"]
Opener = Callable[[DeviceWish], Device]


class BackendChain:
    """Builds a trainer on the first backend that works, and later on the ones after it.

    Each device is tried before a slower backend is.
    """

    def __init__(
        self,
        request: Request,
        facts: EnvFacts,
        opener: Opener,
        while_playing: Callable[[], None] = lambda: None,
        listener: Listener | None = None,
    ) -> None:
        self._request, self._facts, self._listener = request, facts, listener
        self._open_device, self._while_playing = opener, while_playing
        self._algorithm = all_algorithms()[request.config().algorithm]
        self._opened: list[Device] = []  # the best first
        self._no_more: DeviceError | None = None
        self._mismatches: dict[Device, TwinMismatch | None] = {}
        self._resources: Resources | None = None
        self._kernel: DeviceEnv | None = None
        self.remark: str | None = None  # on where `first` put the envs
        self.first_failure: DeviceError | None = None  # why `first` had to pass over a backend

    def first(self) -> Trainer[Any]:
        asked = self._request.config()
        self._algorithm.check_env(self._facts)
        self._kernel, self.remark = kernel_for(self._facts, asked, self._is_kernel_required)
        for backend, physics in product(asked.backends, self._physics_choices(asked)):
            needs_device = backend != "torch" or physics == "opencl"
            for device in self._devices() if needs_device else [None]:
                try:
                    return self._first_on(device, backend, physics)
                except TwinMismatch as mismatch:
                    self.first_failure = self.first_failure or mismatch
                    if device and device.is_cpu:  # then the kernel is at fault, and not a driver
                        break
                except DeviceError as error:
                    if asked.device is not None:
                        raise
                    self.first_failure = self.first_failure or error
            if self._no_more and not self._opened and asked.device is not None:
                raise self._no_more
            self.first_failure = self.first_failure or self._no_more
        assert self.first_failure
        raise self.first_failure

    def _first_on(self, device: Device | None, backend: Backend, physics: Physics) -> Trainer[Any]:
        on_gpu = physics == "opencl" and device is not None and not device.is_cpu
        config = self._request.config(physics == "gymnasium", on_gpu, self._is_compiled)
        chosen: dict[str, str] = {"env_backend": physics}
        # A checkpoint keeps no bounds, so this choice must be in its config.
        if config.torso == AUTOMATIC and not config.convolutions and self._facts.observes_table:
            chosen["torso"] = DENSE
        return self.build(config.model_copy(update=chosen), backend, device)

    def after(self, failed: Trainer[Any]) -> Trainer[Any] | None:
        config, backend, device = failed.config, failed.resources.backend, failed.resources.device
        if device:
            for other in islice(self._devices(), self._opened.index(device) + 1, None):
                try:
                    return self.build(config, backend, other)
                except DeviceError as error:
                    if self._listener:
                        self._listener.warn(f"{other.name} cannot take the run over: {error}")
        later = config.backends[config.backends.index(backend) + 1 :]
        if not later:
            return None
        needs_device = later[0] != "torch" or config.env_backend == "opencl"
        best = next(self._devices(), None) if needs_device else None
        return None if needs_device and not best else self.build(config, later[0], best)

    def close(self) -> None:
        if self._resources:
            self._resources.close()

    def on_the_host(self, failed: Trainer[Any]) -> Trainer[Any]:
        """The same trainer, with Gymnasium's envs in place of a kernel."""
        config = failed.config.model_copy(update={"env_backend": "gymnasium"})
        return self.build(config, failed.resources.backend, failed.resources.device)

    @property
    def _is_compiled(self) -> bool:
        return self._kernel is not None and self._kernel.is_compiled

    @property
    def _is_kernel_required(self) -> bool:
        """A resumed run says where it trained, but its env may since have been edited."""
        setting = self._request.settings.get("env_backend")
        return setting is not None and setting.value == "opencl" and not setting.is_inherited

    def _physics_choices(self, config: Config) -> list[Physics]:
        is_written = self._kernel is not None and not self._is_compiled
        if config.env_backend == "opencl" and not (is_written or self._is_kernel_required):
            return ["opencl", "gymnasium"] if self._kernel else ["gymnasium"]
        if config.env_backend != "auto":
            return [config.env_backend]
        return ["opencl", "gymnasium"] if self._kernel else ["gymnasium"]

    @device_errors()
    def _twin_mismatch(self, device: Device) -> TwinMismatch | None:
        assert self._kernel
        try:
            doubt = doubt_about(device, self._kernel)
        except TwinMismatch as mismatch:
            return mismatch
        if doubt and self._listener:
            self._listener.warn(doubt)
        return None

    def _devices(self) -> Iterator[Device]:
        """Each is opened when the ones before it have failed. A named device has no successor."""
        config = self._request.config()
        # A compiled env has a check of its own, which is quicker than the trial of the walker.
        for_physics = "opencl" in self._physics_choices(config) and not self._is_compiled
        yield from list(self._opened)
        while not (self._no_more or (self._opened and config.device is not None)):
            passed_over = tuple(device.index for device in self._opened)
            wish = DeviceWish(config.device, config.opencl.lanes, passed_over, for_physics)
            try:
                device = self._open_device(wish)
            except DeviceError as error:
                self._no_more = error
            else:
                if device.index in passed_over:  # the caller has only this one
                    return
                self._opened.append(device)
                yield device

    @device_errors()
    def build(self, config: Config, backend: Backend, device: Device | None) -> Trainer[Any]:
        self.close()
        is_on_device = device is not None and config.env_backend == "opencl"
        if device and is_on_device and not self._is_compiled:
            self._vouch_for_kernel(device)
        self._resources = resources = Resources(
            config,
            self._facts,
            backend,
            device,
            kernel=self._kernel,
            while_playing=self._while_playing,
            listener=self._listener,
        )
        check_fit(self._algorithm, resources)
        trainer = task_for(config.env).trainer(self._algorithm, config, resources)
        if device and is_on_device:  # a compiled env's check uses the program that was just built
            self._vouch_for_kernel(device)
        return trainer

    def _vouch_for_kernel(self, device: Device) -> None:
        if device not in self._mismatches:
            self._mismatches[device] = self._twin_mismatch(device)
        if mismatch := self._mismatches[device]:
            raise mismatch
