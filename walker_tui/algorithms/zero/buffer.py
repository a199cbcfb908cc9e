"""The newest positions, in the order of their games, and minibatches drawn from them."""

from collections.abc import Callable, Sequence

import numpy as np

from walker_tui.algorithms.zero.data import Positions, Samples
from walker_tui.arrays import Array, Tensors
from walker_tui.envs.rules import Symmetry
from walker_tui.search.gumbel import NO_MOVE


class GameBuffer:
    def __init__(
        self,
        capacity: int,
        unroll_steps: int,
        symmetries: Sequence[Symmetry],
        surprising_share: float = 0.0,
    ) -> None:
        self._surprising_share = surprising_share
        self._capacity, self._steps = capacity, np.arange(unroll_steps + 1)
        self._stored: Positions | None = None  # the oldest first
        self._sources = np.array([each.sources for each in symmetries])
        self._actions = np.array([[*each.actions, NO_MOVE] for each in symmetries])

    def __len__(self) -> int:
        return len(self._stored.action) if self._stored else 0

    def add(self, new: Positions) -> None:
        """It makes new arrays, so a checkpoint can share the old ones."""
        parts = [new] if self._stored is None else [self._stored, new]
        joined = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        self._stored = Positions(*(array[-self._capacity :] for array in joined))
        self._running_surprise = np.cumsum(np.square(self._stored.surprise, dtype=np.float64))

    def _starts(self, following: Array, count: int, random: np.random.Generator) -> Array:
        """Some lie just before a move that is drawn by the square of its surprise."""
        first, totals = random.integers(len(following), size=count), self._running_surprise
        some = int(self._surprising_share * count) if totals[-1] else 0
        moves = totals.searchsorted(totals[-1] * random.random(some))
        before = np.maximum(0, moves - random.integers(max(1, self._steps[-1]), size=some))
        first[:some] = np.where(following[before] >= moves - before, before, moves)  # one episode's
        return first

    def draw(
        self, count: int, to_inputs: Callable[[Array], Array], random: np.random.Generator
    ) -> Samples:
        """Each under a random symmetry of the game, if it has any."""
        stored, steps = self._stored, self._steps
        assert stored
        first = self._starts(stored.following, count, random)
        following = stored.following[first][:, None]
        at = first[:, None] + np.minimum(steps, following)
        before = first[:, None] + np.clip(steps - 1, 0, following)
        observation, children, action = (
            stored.observation[at],
            stored.children[at],
            stored.action[before],
        )
        if len(self._sources):
            which = random.integers(len(self._sources), size=count)
            for index, sources in enumerate(self._sources):
                observation[which == index] = observation[which == index][..., sources]
            children = self._actions[which[:, None, None], children]
            action = self._actions[which[:, None], action]
        share = np.where(steps, 1 / max(steps[-1], 1), 1)  # unrolled steps count as one together
        policy = stored.policy[at].astype(np.float32)
        return Samples(
            input=to_inputs(observation.reshape(at.size, -1)).reshape(*at.shape, -1),
            children=children,
            policy=policy / policy.sum(-1, keepdims=True),  # it is stored in half precision
            value=stored.value[at],
            weight=share * (steps <= following),
            action=action,
            reward=stored.reward[before],
            sign=stored.sign[before],
            move_weight=share * (steps > 0) * (steps <= following + 1),
        )

    def state(self) -> Tensors:
        return self._stored._asdict() if self._stored else {}

    def load(self, state: Tensors) -> None:
        self._stored = None
        if state:
            self.add(Positions(**state))
