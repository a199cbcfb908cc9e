"""A tic-tac-toe policy's exact probabilities of losing, over every game that it can be drawn into.

    python scripts/perfect_play.py CHECKPOINT

It shares no code with the product's rules or search.
"""

import sys
from functools import cache
from statistics import mean

import numpy as np

import walker_tui

GRID = np.arange(9).reshape(3, 3)
LINES = [set(line) for line in (*GRID, *GRID.T, GRID.diagonal(), np.fliplr(GRID).diagonal())]


def losing_probabilities(policy) -> dict[str, list[float]]:
    """From each seat: against random moves, and against whatever beats it, if anything does."""

    @cache
    def losing(own: frozenset, other: frozenset, is_own_turn: bool, combine) -> float:
        free = [cell for cell in range(9) if cell not in own | other]
        if any(line <= other for line in LINES):
            return 1.0
        if not free or any(line <= own for line in LINES):
            return 0.0
        if not is_own_turn:
            return combine([losing(own, other | {cell}, True, combine) for cell in free])
        board = np.stack([np.isin(GRID, list(pieces)) for pieces in (own, other)], axis=2)
        move, _ = policy.predict(board, action_masks=np.isin(range(9), free))
        return losing(own | {int(move)}, other, False, combine)

    return {
        name: [losing(frozenset(), frozenset(), is_first, combine) for is_first in (True, False)]
        for name, combine in {"random": mean, "worst": max}.items()
    }


if __name__ == "__main__":
    print(losing_probabilities(walker_tui.load_policy(sys.argv[1])))
