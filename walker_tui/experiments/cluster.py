"""Runs as tasks on a Ray cluster. A run's directory travels with its task, and comes back."""

import json
import logging
import socket
import tempfile
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray

from walker_tui.cl.choice import DeviceWish, choose_device
from walker_tui.config.schema import Config
from walker_tui.engine.run.summary import Summary
from walker_tui.engine.training.device_trial import updates_per_second
from walker_tui.engine.training.physics import may_compile
from walker_tui.envs.device_env import twins
from walker_tui.errors import ClusterError, DeviceError, InputError, Stopped, WalkerError
from walker_tui.experiments.worker import CORES_PER_RUN, Job, Watcher, warm_worker
from walker_tui.runs.directory import LOCK, SUMMARY
from walker_tui.runs.files import to_json, write_atomically
from walker_tui.runs.folder import Folder
from walker_tui.runs.history import HISTORY, history_files
from walker_tui.runs.snapshot import Snapshot

CONNECT_SECONDS = 10
LOOK_SECONDS = 0.3
RETRIES = 5
ON_HEAD_NODE = {"node:__internal_head__": 0.001}  # whose loss ends the cluster anyway

Files = dict[str, bytes]


class Mailbox:
    """Carries snapshots from the tasks to the caller, and requests to stop back."""

    def __init__(self) -> None:
        self._snapshots: dict[str, Snapshot] = {}
        self._stopping: set[str] = set()

    def post(self, ticket: str, snapshot: Snapshot) -> bool:
        self._snapshots[ticket] = snapshot
        return ticket in self._stopping

    def collect(self, ticket: str, stop: bool) -> Snapshot | None:
        if stop:
            self._stopping.add(ticket)
        return self._snapshots.pop(ticket, None)


@dataclass(frozen=True)
class TaskResult:
    files: Files
    error: WalkerError | Stopped | None


def _pack(directory: Path) -> Files:
    files = (each for each in directory.glob("*") if each.is_file() and each.name != LOCK)
    every = (*files, *history_files(directory))
    return {file.relative_to(directory).as_posix(): file.read_bytes() for file in every}


def _unpack(files: Files, directory: Path) -> None:
    for name in sorted(files, key=lambda name: name == SUMMARY):  # the summary marks it whole
        folder = directory / HISTORY if name.startswith(f"{HISTORY}/") else directory
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / Path(name).name, files[name])


def _train(
    job: Job, files: Files, cores: int, mailbox: Any, ticket: str, version: str
) -> TaskResult:
    if (own := metadata.version("walker-tui")) != version:
        mismatch = f"{socket.gethostname()} has walker-tui {own}, not {version}"
        return TaskResult({}, InputError(mismatch))
    with tempfile.TemporaryDirectory() as scratch:
        directory, error = Path(scratch), None
        _unpack(files, directory)
        try:
            warm_worker(cores).run(
                Job(job.request, directory),
                lambda snapshot: bool(ray.get(mailbox.post.remote(ticket, snapshot))),
            )
        except (WalkerError, Stopped) as failure:
            error = type(failure)(str(failure).replace(scratch, str(job.run_dir)))
        return TaskResult(_pack(directory), error)


def _opens_device(config: Config) -> bool:
    has_kernel = config.env_backend != "gymnasium" and config.recipe(True).name in twins()
    return has_kernel or may_compile(config) or config.backends[0] != "torch"


def _chooses_gpu(wanted: str | None) -> bool:
    try:
        return not choose_device(DeviceWish(wanted), updates_per_second).is_cpu
    except (DeviceError, InputError):  # the run will say so itself
        return False


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray would try a closed port for minutes
            place = urlsplit(address if "://" in address else f"//{address}")
            if not (place.hostname and place.port):
                raise ValueError("it should be HOST:PORT, or auto")
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except ray.exceptions.AuthenticationError as error:
        advice = "put the cluster's token in ~/.ray/auth_token or RAY_AUTH_TOKEN"
        raise InputError(f"--ray {address}: not let in: {advice}") from error
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"--ray {address}: no cluster answers: {error}") from error


class RayRunner:
    def __init__(self, address: str, cores: int | None) -> None:
        _connect(address)
        listed = ray.nodes()  # type: ignore[no-untyped-call]
        resources = [node["Resources"] for node in listed if node["Alive"]]
        nodes = [int(each.get("CPU", 0)) for each in resources]
        self._cores = cores or min([CORES_PER_RUN, *filter(None, nodes)])
        self.slots = sum(node // self._cores for node in nodes)
        if not self.slots:
            self.close()
            raise InputError(f"--ray {address}: no node has {cores or 'any'} cores")
        self._mailbox: Any = ray.remote(num_cpus=0, resources=ON_HEAD_NODE)(Mailbox).remote()
        usual: dict[str, Any] = {"num_cpus": self._cores, "max_retries": RETRIES}
        # A warm worker would keep its hold on a GPU that Ray has since given to another task.
        with_gpu: dict[str, Any] = usual | {"num_gpus": 1, "max_calls": 1}
        self._task, self._gpu_task = (ray.remote(**each)(_train) for each in (usual, with_gpu))
        self._gpu_trial = ray.remote(**with_gpu)(_chooses_gpu)
        self._has_gpu = any(
            each.get("GPU") and each.get("CPU", 0) >= self._cores for each in resources
        )
        self._gpu_answers: dict[str | None, Any] = {}  # by the config's `device`
        self._asking = threading.Lock()

    def run(self, job: Job, watch: Watcher) -> Summary:
        job.run_dir.mkdir(parents=True, exist_ok=True)
        folder = Folder(job.run_dir)  # it may be renamed meanwhile
        try:
            result = self._follow(job, watch)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ClusterError(f"the Ray cluster failed: {cause}") from error
        files = dict(result.files)
        if SUMMARY in files:
            summary = json.loads(files[SUMMARY]) | {"run_dir": str(folder.path)}
            files[SUMMARY] = f"{to_json(summary, indent=2)}\n".encode()
        _unpack(files, folder.path)
        if result.error:
            raise result.error
        return dict(json.loads(files[SUMMARY]))

    def _follow(self, job: Job, watch: Watcher) -> TaskResult:
        ticket, config = uuid.uuid4().hex, job.request.config()
        arguments = (self._cores, self._mailbox, ticket, metadata.version("walker-tui"))
        snapshot = Snapshot(config.env, config.seed, activity="waiting for a node")
        train = self._gpu_task if self._uses_gpu(config, lambda: watch(snapshot)) else self._task
        task = train.remote(job, _pack(job.run_dir), *arguments)
        stop = is_done = False
        while not is_done:
            is_done = bool(ray.wait([task], timeout=LOOK_SECONDS)[0])
            snapshot = ray.get(self._mailbox.collect.remote(ticket, stop)) or snapshot
            stop = watch(snapshot)
            if stop and snapshot.state == "starting":  # there is nothing to bring back
                ray.cancel(task, force=True)
                raise Stopped
        result: TaskResult = ray.get(task)
        return result

    def _uses_gpu(self, config: Config, should_stop: Callable[[], bool]) -> bool:
        """Only a node that has a GPU can tell which device a run there would choose."""
        if not (self._has_gpu and _opens_device(config)):
            return False
        with self._asking:
            if config.device not in self._gpu_answers:
                self._gpu_answers[config.device] = self._gpu_trial.remote(config.device)
        answer = self._gpu_answers[config.device]
        while not ray.wait([answer], timeout=LOOK_SECONDS)[0]:
            if should_stop():
                raise Stopped
        return bool(ray.get(answer))

    def close(self) -> None:
        ray.shutdown()
