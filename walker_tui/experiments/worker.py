"""Runs in a child process that stays warm between them, and a set of those on this machine."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol

from walker_tui.children import Child
from walker_tui.cl.choice import DeviceWish
from walker_tui.config.request import Request
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.run.control import Control
from walker_tui.engine.run.helpers import Helpers
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import BackendFault, Diverged, InputError, WalkerError
from walker_tui.experiments.faults import classified
from walker_tui.experiments.seed_folder import has_begun
from walker_tui.machine import core_limits, usable_cores
from walker_tui.runs.commands import Command
from walker_tui.runs.snapshot import Snapshot

LOOK_SECONDS = 0.2
CORES_PER_RUN = 8  # at most, by default: the usual minibatch is too small to keep more busy

# Sees a run now and then, the last time after its end, and says whether it should stop.
Watcher = Callable[[Snapshot], bool]


@dataclass(frozen=True)
class Job:
    """If the directory holds a run already, that run goes on."""

    request: Request
    run_dir: Path


class Runner(Protocol):
    """Somewhere to train. As many threads as it has slots may call `run` at once."""

    slots: int

    def run(self, job: Job, watch: Watcher) -> Summary:
        """Raises `Stopped` if the run is stopped before it begins."""

    def close(self) -> None: ...


class _WorkerProcess:
    """The child's side. Its calls are short, so that it notices if the parent dies."""

    control: Control
    helpers = Helpers()

    @classmethod
    def begin(cls, job: Job) -> None:
        resume = job.run_dir if has_begun(job.run_dir) else None
        config = job.request.config()
        if config.device and config.backends != ["torch"]:  # if there is none, no trial is to blame
            cls.helpers.open_device(DeviceWish(config.device, for_physics=False))
        cls.control = Control(job.request, job.run_dir, resume, cls.helpers)
        gc.collect()  # so that the last run's buffers go back to the pool
        cls.control.start()

    @classmethod
    def look(cls, stop: bool) -> tuple[Snapshot, bool]:
        control = cls.control
        assert control.outcome
        if stop:
            control.send(Command("stop"))
        wait([control.outcome], LOOK_SECONDS)
        has_ended = control.has_ended
        return control.snapshot, has_ended

    @classmethod
    def is_sound(cls) -> bool:
        """Not if the session is still starting, or if a helper or the device has failed."""
        outcome = cls.control.outcome
        if not (outcome and outcome.done()):
            return False
        if (cause := outcome.exception()) is None:
            return {*outcome.result()["warnings"]} <= cls._harmless_warnings()
        while cause.__cause__:
            cause = cause.__cause__
        return isinstance(cause, Diverged | BackendFault)

    @classmethod
    def _harmless_warnings(cls) -> set[str]:
        """Those about the config, and those from before the run was resumed."""
        plan = cls.control.plan
        earlier = plan.resumption.checkpoint.progress.get("warnings", ()) if plan.resumption else ()
        return {*earlier, *(text for text, _ in plan.request.remarks())}

    @classmethod
    def end(cls) -> Summary:
        try:
            return cls.control.stop()
        except WalkerError as error:
            raise classified(error) from None


class Worker:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._child: Child | None = None

    def run(self, job: Job, watch: Watcher) -> Summary:
        child = self._child = self._child or Child(core_limits(self._cores))
        stop = has_ended = is_sound = False
        try:
            child.call(_WorkerProcess.begin, job)
            while not has_ended:
                snapshot, has_ended = child.call(_WorkerProcess.look, stop)
                stop = watch(snapshot)
            is_sound = child.call(_WorkerProcess.is_sound)
            return child.call(_WorkerProcess.end)
        finally:
            if not is_sound:
                self.close()

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None


@cache
def warm_worker(cores: int) -> Worker:
    """This process's own, which ends with it."""
    return Worker(cores)


class LocalRunner:
    """Shares this machine's cores among runs, which take the devices in turn."""

    def __init__(self, cores: int | None, devices: Sequence[str] = ()) -> None:
        available = usable_cores()
        if cores and cores > available:
            raise InputError(f"--cores is {cores}, but this machine has {available}")
        parts = max(len(devices), -(-available // CORES_PER_RUN))
        cores = cores or max(1, available // parts)
        self.slots = available // cores
        if self.slots < len(devices):
            raise InputError(f"{available} cores cannot serve {len(devices)} devices, {cores} each")
        self._idle: SimpleQueue[tuple[Worker, str | None]] = SimpleQueue()
        for slot in range(self.slots):
            self._idle.put((Worker(cores), devices[slot % len(devices)] if devices else None))

    def run(self, job: Job, watch: Watcher) -> Summary:
        worker, device = slot = self._idle.get()
        chosen = {"device": Setting(device, "--devices")} if device else {}
        request = replace(job.request, settings=job.request.settings | chosen)
        try:
            return worker.run(Job(request, job.run_dir), watch)
        finally:
            self._idle.put(slot)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get()[0].close()
