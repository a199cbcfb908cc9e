"""Deterministic episodes in the stock Gymnasium env, played in child processes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from walker_tui.children import Children, usable_cores
from walker_tui.engine.player import Player
from walker_tui.engine.policy import Policy, read_policy
from walker_tui.envs.making import describe, make_env
from walker_tui.model.obstacles import Journey, journey_of
from walker_tui.model.recipe import EnvRecipe

MOST_PLAYERS = 50  # two episodes each
EPISODES_IN_HAND = 4  # a player; few, so that a pause or an abandoned test soon frees the cores
WAKE_SECONDS = 0.05


class Played(NamedTuple):
    score: float
    length: int
    ending: str
    journey: Journey | None  # on a course with obstacles


def read_playable_policy(path: Path, env: str | None) -> Policy:
    """Refuses one whose env cannot be made, or does not fit it."""
    policy = read_policy(path, env)
    policy.check_fits(describe(policy.recipe))
    return policy


def play_episode(policy: Policy, seed: int) -> Played:
    with closing(Player(policy.recipe, seed)) as player:
        while not player.ended:
            player.step(policy)
        journey = journey_of(player.env.unwrapped) if policy.recipe.is_walker else None
    return Played(player.score, player.steps, player.ending, journey)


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
        self, policy: Policy, seeds: Iterable[int], while_waiting: Callable[[], None] | None = None
    ) -> Generator[Played, None, None]:
        """An episode for each seed, in order."""
        unsent = (self._children.submit(play_episode, policy, seed) for seed in seeds)
        sent: deque[Future[Played]] = deque(islice(unsent, EPISODES_IN_HAND * self._children.count))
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
