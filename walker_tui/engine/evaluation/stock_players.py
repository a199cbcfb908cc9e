"""Deterministic episodes in the stock Gymnasium env, played in child processes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from walker_tui.children import Children
from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy, read_policy
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe, make_env
from walker_tui.machine import usable_cores
from walker_tui.plugins import task_for

MOST_PLAYERS = 50  # two episodes each
QUEUED_EPISODES = 4  # a player; few, so that a pause or an abandoned test soon frees the cores
WAKE_SECONDS = 0.05


class EpisodeResult(NamedTuple):
    score: float
    length: int
    ending: str
    details: Any  # from `Task.episode_details`


def read_playable_policy(path: Path, env: str | None) -> Policy:
    """Refuses one whose env cannot be made, or does not fit it."""
    policy = read_policy(path, env)
    policy.check_fits(describe(policy.recipe))
    return policy


def play_episode(policy: Policy, seed: int) -> EpisodeResult:
    with closing(Player(policy.recipe, seed)) as player:
        while not player.ended:
            player.step(policy)
        details = task_for(policy.env).episode_details(player.env)
    return EpisodeResult(player.score, player.steps, player.ending, details)


def _warm_up(recipe: EnvRecipe) -> None:
    make_env(recipe).close()


class StockPlayers:
    def __init__(self) -> None:
        self._children = Children(min(usable_cores(), MOST_PLAYERS))

    def warm_up(self, recipe: EnvRecipe) -> None:
        """Loads the env meanwhile. If that fails, so does the first episode, which says why."""
        for _ in range(self._children.count):
            self._children.submit(_warm_up, recipe)

    def play(
        self,
        policy: Policy,
        seeds: Iterable[int],
        while_waiting: Callable[[], object] | None = None,
    ) -> Generator[EpisodeResult, None, None]:
        """An episode for each seed, in order."""
        unsent = (self._children.submit(play_episode, policy, seed) for seed in seeds)
        queued = QUEUED_EPISODES * self._children.count
        sent: deque[Future[EpisodeResult]] = deque(islice(unsent, queued))
        try:
            while sent:
                if while_waiting:
                    while_waiting()
                if wait([sent[0]], WAKE_SECONDS).done:
                    sent.extend(islice(unsent, 1))
                    yield sent.popleft().result()
        finally:
            for episode in sent:
                episode.cancel()

    def close(self) -> None:
        self._children.close()
