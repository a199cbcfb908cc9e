"""Deterministic episodes in the stock Gymnasium env, played in child processes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import islice

from walker_tui.children import Children, usable_cores
from walker_tui.engine.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.model.ppo import Episode

MOST_PLAYERS = 16
EPISODES_IN_HAND = 4  # a player; few, so that a pause or an abandoned test soon frees the cores
WAKE_SECONDS = 0.05


def play_episode(policy: Policy, seed: int) -> Episode:
    with closing(Player(policy.env, seed)) as player:
        while not player.ended:
            player.step(policy)
    return Episode(player.score, player.steps)


class StockPlayers:
    def __init__(self) -> None:
        self._children = Children(min(usable_cores(), MOST_PLAYERS))

    def play(
        self, policy: Policy, seeds: Iterable[int], while_waiting: Callable[[], None] | None = None
    ) -> Generator[Episode, None, None]:
        """An episode for each seed, in order."""
        unsent = (self._children.submit(play_episode, policy, seed) for seed in seeds)
        sent: deque[Future[Episode]] = deque(
            islice(unsent, EPISODES_IN_HAND * self._children.count)
        )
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
