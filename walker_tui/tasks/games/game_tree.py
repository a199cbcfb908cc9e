"""Every history of a small game of hidden information, for a policy's exact exploitability."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame

MOST_HISTORIES = 100_000
TRIAL_HANDS, SURELY_TOO_LARGE = 20, 100 * MOST_HISTORIES
NO_TURN = -1


class Turn(NamedTuple):
    """An information state: all that the mover knows."""

    observation: Array
    legal: Array
    player: int
    follows: int  # the player's last choice before it


@dataclass(frozen=True)
class GameTree:
    """The sequence form (von Stengel, 1996).

    A choice is one move at one turn, numbered 1 + turn * moves + move. Choice 0 stands for none.
    Players recall all that they have seen, so a choice implies all their earlier ones.
    """

    observations: Array  # [turn, ...]
    legal: Array
    player: Array
    follows: Array
    levels: list[Array]  # the turns, by how many of their player's own came before
    last_choices: Array  # [player, ending]
    payoffs: Array  # [player, ending], each times the probability of its chance moves

    def _reach(self, probabilities: Array) -> Array:
        """For each choice, the probability that its player makes it and all before it."""
        reach = np.ones(1 + self.legal.size)
        by_turn = reach[1:].reshape(self.legal.shape)
        for turns in self.levels:
            by_turn[turns] = reach[self.follows[turns], None] * probabilities[turns]
        return reach

    def _best_response_value(self, player: int, reach: Array) -> float:
        weights = self.payoffs[player] * reach[self.last_choices[1 - player]]
        values = np.bincount(self.last_choices[player], weights, len(reach))
        by_turn = values[1:].reshape(self.legal.shape)
        for turns in reversed(self.levels):
            own = turns[self.player[turns] == player]
            best = np.where(self.legal[own], by_turn[own], -np.inf).max(axis=1)
            np.add.at(values, self.follows[own], best)
        return float(values[0])

    def exploitability(self, probabilities: Array) -> float:
        """What a best response wins from it, as a mean over both seats. They are [turn, move]."""
        reach = self._reach(probabilities)
        return (self._best_response_value(0, reach) + self._best_response_value(1, reach)) / 2

    def against_random(self, probabilities: Array) -> float:
        """Its expected return, as a mean over both seats."""
        uniform = self.legal / self.legal.sum(axis=1, keepdims=True)
        ours, theirs = (self._reach(each)[self.last_choices] for each in (probabilities, uniform))
        return float((self.payoffs * ours * theirs[::-1]).sum() / 2)

    def legal_in(self, observations: Array) -> Array | None:
        """None if any of them is no turn of the game."""
        turns = {seen.tobytes(): turn for turn, seen in enumerate(self.observations)}
        rows = np.asarray(observations, np.float32).reshape(-1, self.observations.shape[1])
        found = [turns.get(row.tobytes(), NO_TURN) for row in rows]
        return None if NO_TURN in found else self.legal[found].reshape(*observations.shape[:-1], -1)


def _estimated_size(root: Any) -> float:
    """From the numbers of moves along some random hands (Knuth, 1975)."""
    random, sizes = np.random.default_rng(0), []
    for _ in range(TRIAL_HANDS):
        state, size = root.clone(), 1.0
        while (moves := state.legal_actions()) and size < SURELY_TOO_LARGE * TRIAL_HANDS:
            size *= len(moves)
            state.apply_action(moves[random.integers(len(moves))])
        sizes.append(size)
    return float(np.mean(sizes))


def _is_small(root: Any) -> bool:
    if _estimated_size(root) >= SURELY_TOO_LARGE:  # counting would take many seconds
        return False
    waiting, count = [root], 1
    while waiting and count <= MOST_HISTORIES:
        state = waiting.pop()
        count += len(moves := state.legal_actions())
        waiting += map(state.child, moves) if count <= MOST_HISTORIES else ()
    return count <= MOST_HISTORIES


def game_tree(game: Any) -> GameTree | None:
    """Of one of OpenSpiel's games. None if it is too large, or if its players forget things."""
    if not _is_small(root := game.new_initial_state()):
        return None
    moves, numbers = game.num_distinct_actions(), dict[tuple[int, str], int]()
    turns: list[Turn] = []
    endings, waiting = [], [(root, 1.0, (0, 0))]
    while waiting:
        state, chance, choices = waiting.pop()
        if state.is_terminal():
            lead = np.subtract(*state.returns()) / 2
            endings.append((*choices, chance * lead, -chance * lead))
        elif state.is_chance_node():
            waiting += ((state.child(a), chance * p, choices) for a, p in state.chance_outcomes())
        else:
            player = state.current_player()
            number = numbers.setdefault((player, state.information_state_string()), len(turns))
            if number == len(turns):
                turns.append(Turn(*OpenSpielGame(state).look(), player, choices[player]))
            if turns[number].follows != choices[player]:
                return None
            for move in state.legal_actions():
                choice = 1 + number * moves + move
                later = (choices[0], choice) if player else (choice, choices[1])
                waiting.append((state.child(move), chance, later))

    depths: list[int] = []
    for turn in turns:  # each comes after the one that it follows
        depths.append(depths[(turn.follows - 1) // moves] + 1 if turn.follows else 0)
    levels = [np.flatnonzero(np.equal(depths, depth)) for depth in range(max(depths) + 1)]
    observations, legal, players, follows = map(np.array, zip(*turns, strict=True))
    columns = np.transpose(endings)
    return GameTree(
        observations, legal != 0, players, follows, levels, columns[:2].astype(int), columns[2:]
    )
