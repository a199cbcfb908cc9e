"""Host envs in worker processes. Each worker plays its share of a whole rollout by itself,
so that one message goes each way for an update, instead of one for every step."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, wait
from itertools import chain, pairwise

import numpy as np

from walker_tui.children import Children, usable_cores
from walker_tui.config.schema import Config
from walker_tui.engine.host_collector import Harvest, RolloutOrder, action_noise
from walker_tui.envs.gymnasium_envs import GymnasiumEnvs
from walker_tui.errors import ChildError, EnvError
from walker_tui.model.facts import EnvFacts
from walker_tui.model.network import Tensors
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import ROLLOUT_FIELDS, Episode, Learner, Rollout
from walker_tui.model.recipe import EnvRecipe
from walker_tui.model.shaping import Shaping

WAKE_SECONDS = 0.05

_own_envs: list[GymnasiumEnvs] = []  # in a worker, where they last from call to call


def _work(
    making: tuple[EnvRecipe, range, int, int | None],
    saved: Tensors,
    order: RolloutOrder,
    random: np.random.Generator,
) -> tuple[Harvest, Tensors]:
    if not _own_envs:
        _own_envs.append(GymnasiumEnvs(*making))
        _own_envs[0].load(saved)
    return order.fill(_own_envs[0], random), _own_envs[0].state()


class WorkerCollector:
    def __init__(
        self, learner: Learner, facts: EnvFacts, config: Config, while_waiting: Callable[[], None]
    ) -> None:
        self._learner, self._facts, self._config = learner, facts, config
        self._while_waiting = while_waiting
        workers = min(usable_cores(), config.num_envs)
        cuts = (config.num_envs * worker // workers for worker in range(workers + 1))
        self._shares = [(range(*ends), Children(1)) for ends in pairwise(cuts)]
        self._episodes = np.zeros(config.num_envs, np.int32)
        self.envs = self

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        facts, config = self._facts, self._config
        networks = self._learner.architecture, self._learner.weights()
        order = RolloutOrder(*networks, facts.actions, config.rollout_steps, normaliser, shaping)
        calls = [
            worker.submit(
                _work,
                (facts.recipe, numbers, config.seed, config.max_steps),
                {"episodes": self._episodes[numbers]},
                order,
                action_noise(config.seed, number, numbers.start),
            )
            for numbers, worker in self._shares
        ]
        try:
            while True:
                done, busy = wait(calls, WAKE_SECONDS, FIRST_EXCEPTION)
                answers = [call.result() for call in calls if call in done]
                if not busy:
                    break
                self._while_waiting()
        except ChildError as crash:
            raise EnvError(f"a worker of env {facts.recipe.id!r} crashed: {crash}") from crash
        self._episodes = np.concatenate([state["episodes"] for _, state in answers])
        return _joined([harvest for harvest, _ in answers]).deliver(self._learner, normaliser)

    def state(self) -> Tensors:
        return {"episodes": self._episodes}

    def load(self, state: Tensors) -> None:
        """Only before the first rollout."""
        self._episodes = state["episodes"]

    def close(self) -> None:
        for _, worker in self._shares:
            worker.close()


def _joined(parts: list[Harvest]) -> Harvest:
    fields = ([getattr(part.rollout, name) for part in parts] for name in ROLLOUT_FIELDS)
    return Harvest(
        Rollout(*(np.concatenate(arrays, axis=1) for arrays in fields)),
        list(chain.from_iterable(part.episodes for part in parts)),
        np.sum([part.drift for part in parts], axis=0),
    )
