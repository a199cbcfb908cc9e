"""The replay buffer of the latest moves, and the reservoir of all the best responses' moves."""

import numpy as np

from walker_tui.algorithms.nfsp.data import NO_MOVE, Moves
from walker_tui.arrays import Array, Tensors

ENDED, UNKNOWN = -1, -2  # in place of the number of the same player's next move


class Replay:
    """A ring of moves. Each is linked to its player's next one, once that has been made.

    Once a player has explored, the other's moves in that hand stay unlinked, and are never drawn.
    So the best response learns to answer the opponent's policy, and not its random moves.
    """

    def __init__(self, capacity: int, words: int, envs: int) -> None:
        self._position = np.zeros((capacity, words), np.uint32)
        self._action, self._reward = np.zeros(capacity, np.int32), np.zeros(capacity, np.float32)
        self._next = np.full(capacity, UNKNOWN, np.int32)
        self._added = 0
        self._forget_open_hands(envs)

    def _forget_open_hands(self, envs: int) -> None:
        # The last move of the player who moves next, and of the other, as counts of `_added`.
        self._open = np.full((2, envs), NO_MOVE, np.int64)
        self._has_explored = np.zeros((2, envs), bool)

    def add(self, moves: Moves) -> Array:
        """Returns [step, env]: whether the mover had already explored in that hand."""
        capacity, envs = len(self._next), np.arange(moves.sign.shape[1])
        own, other = self._open
        (own_explored, other_explored), off_policy = self._has_explored, []
        for position, action, best_action, reward, sign in zip(*moves, strict=True):
            off_policy.append(own_explored)
            own_explored = own_explored | ((best_action != NO_MOVE) & (action != best_action))
            counts = self._added + envs
            slots, self._added = counts % capacity, self._added + len(envs)
            oldest, ended = max(0, self._added - capacity), sign == 0
            self._position[slots], self._action[slots], self._reward[slots] = (
                position,
                action,
                reward,
            )
            self._next[slots] = np.where(ended & ~other_explored, ENDED, UNKNOWN)
            waits = (own >= oldest) & ~other_explored
            self._next[own[waits] % capacity] = slots[waits]
            waits = ended & (other >= oldest) & ~own_explored
            answered = other[waits] % capacity
            self._next[answered], self._reward[answered] = ENDED, -reward[waits]
            own, other = np.where(sign > 0, [counts, other], [other, counts])
            own[ended] = other[ended] = NO_MOVE
            both = np.array([own_explored, other_explored]) & ~ended
            own_explored, other_explored = np.where(sign > 0, both, both[::-1])
        self._open = np.array([own, other])
        self._has_explored = np.array([own_explored, other_explored])
        return np.array(off_policy)

    def sample(self, count: int, random: np.random.Generator) -> tuple[Array, ...] | None:
        """Positions, actions, rewards, whether the game goes on, and the next positions."""
        (known,) = np.nonzero(self._next != UNKNOWN)
        if not len(known):
            return None
        slots = known[random.integers(len(known), size=count)]
        following = self._next[slots]
        goes_on = following != ENDED
        positions = (
            self._position.take(s, axis=0) for s in (slots, np.where(goes_on, following, slots))
        )
        return next(positions), self._action[slots], self._reward[slots], goes_on, next(positions)

    def _arrays(self) -> Tensors:
        return {
            name: getattr(self, f"_{name}") for name in ("position", "action", "reward", "next")
        }

    def state(self) -> Tensors:
        filled = {name: array[: self._added].copy() for name, array in self._arrays().items()}
        hands = {"open": self._open, "has_explored": self._has_explored}
        return filled | hands | {"added": np.array(self._added)}

    def load(self, state: Tensors, with_envs: bool) -> None:
        self._added, self._next[:] = int(state["added"]), UNKNOWN
        for name, array in self._arrays().items():
            array[: self._added] = state[name]
        self._forget_open_hands(self._open.shape[1])
        if with_envs:
            self._open, self._has_explored = state["open"].copy(), state["has_explored"].copy()


class Reservoir:
    """A sample of all that it was offered, in which the n-th has the weight n ** recency."""

    def __init__(self, capacity: int, words: int) -> None:
        self._rows, self._offered = np.zeros((capacity, words + 1), np.uint32), 0
        self._filled = 0

    def __len__(self) -> int:
        return self._filled

    def add(self, moves: Moves, recency: float, random: np.random.Generator) -> None:
        is_best = moves.best_action != NO_MOVE
        rows = np.column_stack(
            [moves.position[is_best], moves.best_action[is_best].view(np.uint32)]
        )
        if not len(rows):
            return
        before, self._offered = self._offered, self._offered + len(rows)
        # What these should have of the whole. Room is made for them at random.
        share, capacity = 1 - (before / self._offered) ** (1 + recency), len(self._rows)
        filled = int(
            min(capacity, max(self._filled, min(len(rows) / share, self._filled + len(rows))))
        )
        wanted = min(len(rows), int(share * filled + random.random()))
        added = filled - self._filled
        chosen = rows[random.permutation(len(rows))[: max(wanted, added)]]
        self._rows[self._filled : filled] = chosen[:added]
        self._rows[random.integers(filled, size=len(chosen) - added)] = chosen[added:]
        self._filled = filled

    def sample(self, count: int, random: np.random.Generator) -> Array:
        return self._rows.take(random.integers(self._filled, size=count), axis=0)

    def state(self) -> Tensors:
        return {"rows": self._rows[: self._filled].copy(), "offered": np.array(self._offered)}

    def load(self, state: Tensors) -> None:
        self._filled, self._offered = len(state["rows"]), int(state["offered"])
        self._rows[: self._filled] = state["rows"]
