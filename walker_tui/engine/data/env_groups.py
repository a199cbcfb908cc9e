"""A run's envs in groups, each of which plays a whole rollout by itself.

With a group in each worker process, one message goes each way for an update, instead of one for
every step.
"""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import partial
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from walker_tui.arrays import Tensors
from walker_tui.children import Listener, RestartingChild
from walker_tui.config.schema import Config
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.transition import Envs, HostEnvs, Restorable
from walker_tui.errors import ChildError, EnvError
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.machine import usable_cores
from walker_tui.plugins import task_for

T = TypeVar("T")

WAKE_SECONDS = 0.05
CLOSING_SECONDS = 5.0


class EnvGroups(Restorable, Protocol):
    def map(
        self, play: Callable[[Envs, int], T], meanwhile: Callable[[], None] = lambda: None
    ) -> list[T]:
        """Calls `play` with each group's envs and its first env's number. It must be picklable.

        This process calls `meanwhile` once, as any workers play.
        """


def host_envs(
    recipe: EnvRecipe,
    numbers: range,
    seed: int,
    step_limit: int | None,
    before_step: Callable[[], None] = lambda: None,
) -> HostEnvs:
    """`numbers` are these envs' places among all of the run's."""
    own = task_for(recipe.id).vector_envs(recipe, numbers, seed, step_limit)
    return own or GymnasiumEnvs(recipe, numbers, seed, step_limit, before_step)


class LocalEnvs:
    """One group, in this process."""

    def __init__(self, envs: Envs) -> None:
        self._envs = envs

    def map(
        self, play: Callable[[Envs, int], T], meanwhile: Callable[[], None] = lambda: None
    ) -> list[T]:
        meanwhile()
        return [play(self._envs, 0)]

    def state(self) -> Tensors:
        return self._envs.state()

    def load(self, state: Tensors) -> None:
        self._envs.load(state)


_own_envs: list[HostEnvs] = []  # in a worker, where they last from call to call


def _play_in_worker(
    make: Callable[[], HostEnvs], saved: Tensors, play: Callable[[Envs, int], T], first: int
) -> tuple[T, Tensors]:
    if not _own_envs:
        _own_envs.append(make())
        _own_envs[0].load(saved)
    return play(_own_envs[0], first), _own_envs[0].state()


def _close_in_worker() -> None:
    while _own_envs:
        _own_envs.pop().close()


class WorkerEnvs:
    """A group of Gymnasium envs for each core."""

    def __init__(
        self,
        recipe: EnvRecipe,
        config: Config,
        while_waiting: Callable[[], None],
        listener: Listener | None = None,
    ) -> None:
        self._recipe, self._config, self._while_waiting = recipe, config, while_waiting
        workers = min(usable_cores(), config.num_envs)
        cuts = (config.num_envs * worker // workers for worker in range(workers + 1))
        self._groups = [(range(*ends), RestartingChild(listener)) for ends in pairwise(cuts)]
        self._are_idle = False
        self._episodes = np.zeros(config.num_envs, np.int32)

    def map(
        self, play: Callable[[Envs, int], T], meanwhile: Callable[[], None] = lambda: None
    ) -> list[T]:
        config, calls, self._are_idle = self._config, [], False
        for numbers, worker in self._groups:
            make = partial(host_envs, self._recipe, numbers, config.seed, config.max_steps)
            saved = {"episodes": self._episodes[numbers]}
            calls.append(worker.submit(_play_in_worker, make, saved, play, numbers.start))
        meanwhile()
        try:
            while True:
                done, busy = wait(calls, WAKE_SECONDS, FIRST_EXCEPTION)
                answers = [call.result() for call in calls if call in done]
                if not busy:
                    break
                self._while_waiting()
        except ChildError as crash:
            raise EnvError(f"a worker of env {self._recipe.id!r} crashed: {crash}") from crash
        self._episodes = np.concatenate([state["episodes"] for _, state in answers])
        self._are_idle = True
        return [result for result, _ in answers]

    def state(self) -> Tensors:
        return {"episodes": self._episodes}

    def load(self, state: Tensors) -> None:
        """Only before the first rollout."""
        self._episodes = state["episodes"]

    def close_envs(self) -> None:
        """The next rollout makes new ones."""
        for call in [worker.submit(_close_in_worker) for _, worker in self._groups]:
            call.result()

    def close(self) -> None:
        """Envs get to clean up, unless that would mean waiting for a rollout."""
        if self._are_idle:
            wait([worker.submit(_close_in_worker) for _, worker in self._groups], CLOSING_SECONDS)
        for _, worker in self._groups:
            worker.close()
