"""Deterministic episodes in the stock Gymnasium env, played in child processes."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar

from walker_tui.children import Listener, RestartingChild, ThisProcess, Worker
from walker_tui.engine.evaluation.episodes import EpisodeResult, Scorer, cut_for
from walker_tui.engine.policy import Policy
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import EnvUnavailable, InputError
from walker_tui.host.making import load_code
from walker_tui.machine import usable_cores

MOST_PLAYERS = 50  # two episodes each
QUEUED_EPISODES = 2  # a player; few, so that a pause or an abandoned test soon frees the cores
WAKE_SECONDS = 0.05
CLOSING_SECONDS = 0.15  # for envs to clean up; a stop must not wait for a long episode


@dataclass(frozen=True)
class _Test:
    """A child's side of a test. Its env lasts from call to call."""

    number: int
    policy: Policy
    first_seed: int
    cut_at: int | None

    _open: ClassVar[dict[int, Scorer]] = {}

    def open(self) -> None:
        if self.number not in self._open:
            self.close()
            self._open[self.number] = Scorer(self.policy.recipe, self.first_seed, self.cut_at)

    def play(self, seed: int) -> EpisodeResult:
        self.open()  # this child may have taken the place of a killed one
        return self._open[self.number].test(self.policy, seed)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class StockPlayers:
    def __init__(self, listener: Listener | None = None) -> None:
        self.count = min(usable_cores(), MOST_PLAYERS)
        self._children = [RestartingChild(listener) for _ in range(self.count)]
        self._listener, self._numbers = listener, count()
        self._cut: tuple[EnvFacts, int | None] | None = None
        self._closings: list[Future[None]] = []

    def warm_up(self, recipe: EnvRecipe) -> None:
        """Loads the env's code meanwhile. If that fails, so does the first test, which says why."""
        for child in self._workers(recipe):
            child.submit(load_code, recipe)

    def _workers(self, recipe: EnvRecipe) -> Sequence[Worker]:
        return [ThisProcess()] if recipe.code.stays_in_process else self._children

    def play(
        self,
        policy: Policy,
        facts: EnvFacts,
        seeds: Sequence[int],
        while_waiting: Callable[[], object] = lambda: None,
    ) -> Generator[EpisodeResult, None, None]:
        """An episode for each seed, in order. `EnvUnavailable` may come in place of the first."""
        try:
            test = _Test(next(self._numbers), policy, seeds[0], self._cut_at(facts, while_waiting))
        except InputError as error:
            raise EnvUnavailable(str(error)) from error
        # An env that keeps something between episodes must see them all, and in order.
        children = self._workers(facts.recipe)[: None if facts.repeats else 1]
        try:
            able = self._opened(test, children[: len(seeds)], while_waiting)
            yield from _shared_out(test, able, seeds, while_waiting)
        finally:
            self._closings = [child.submit(test.close) for child in children]

    def _cut_at(self, facts: EnvFacts, while_waiting: Callable[[], object]) -> int | None:
        if not (self._cut and self._cut[0] is facts):
            measuring = self._workers(facts.recipe)[0].submit(cut_for, facts)
            _wait_for([measuring], while_waiting)
            self._cut = facts, measuring.result()
        return self._cut[1]

    def _opened(
        self, test: _Test, children: Sequence[Worker], while_waiting: Callable[[], object]
    ) -> list[Worker]:
        """Those that could make the env. A simulator or a robot may take only one client."""
        calls = [child.submit(test.open) for child in children]
        _wait_for(calls, while_waiting)
        able, refusals = [], []
        for child, call in zip(children, calls, strict=True):
            try:
                call.result()
            except InputError as error:
                refusals.append(error)
            else:
                able.append(child)
        if not able:
            raise EnvUnavailable(str(refusals[0])) from refusals[0]
        if refusals and self._listener:
            self._listener.add_line(f"The test uses {len(able)} of its children: {refusals[0]}")
        return able

    def wait_until_envs_are_closed(self) -> None:
        for call in self._closings:
            call.result()

    def close(self) -> None:
        wait(self._closings, CLOSING_SECONDS)
        for child in self._children:
            child.close()


def _wait_for(calls: Sequence[Future[Any]], while_waiting: Callable[[], object]) -> None:
    while wait(calls, WAKE_SECONDS).not_done:
        while_waiting()


def _shared_out(
    test: _Test,
    children: Sequence[Worker],
    seeds: Sequence[int],
    while_waiting: Callable[[], object],
) -> Iterator[EpisodeResult]:
    """Each episode goes to the first child that has room for it."""
    unsent, room = deque(seeds), deque([*children] * QUEUED_EPISODES)
    in_order: deque[Future[EpisodeResult]] = deque()
    playing: dict[Future[EpisodeResult], Worker] = {}
    try:
        while unsent or in_order:
            while_waiting()
            while unsent and room:
                child = room.popleft()
                in_order.append(child.submit(test.play, unsent.popleft()))
                playing[in_order[-1]] = child
            room.extend(map(playing.pop, wait(playing, WAKE_SECONDS, FIRST_COMPLETED).done))
            while in_order and in_order[0].done():
                yield in_order.popleft().result()
    finally:
        for episode in in_order:
            episode.cancel()
