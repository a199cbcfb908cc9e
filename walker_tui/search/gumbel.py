"""The formulas of Gumbel search (Danihelka and others, 2022).

The root shares its simulations among a few sampled moves, and halves their number in rounds.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.errors import InputError

MOST_CHILDREN = 32  # of a node, which keeps its most probable legal moves
MOST_SIMULATIONS = 100_000
VISIT_OFFSET = 50  # the paper's c_visit
NO_MOVE = -1  # in the places of a node that has fewer children
PROOF_LOGIT = 20.0  # added for a proven win, and taken off for a proven loss


@dataclass(frozen=True)
class SearchSettings:
    """The defaults suit a game, whose values lie between -1 and 1."""

    simulations: int = 0
    considered_moves: int = 16
    q_scale: float = 0.2  # the paper's c_scale
    least_spread: float = 2.0
    gamma: float = 0.997
    looks_ahead: bool = False  # at each new node, by the rules alone: see `RulesModel`
    is_trained_with: bool = False  # the policy learned from this search

    def with_simulations(self, simulations: int) -> "SearchSettings":
        if not (isinstance(simulations, Integral) and 0 <= simulations <= MOST_SIMULATIONS):
            raise InputError(
                f"simulations should be from 0 to {MOST_SIMULATIONS:,}, not {simulations!r}"
            )
        return replace(self, simulations=int(simulations))


class Nodes(NamedTuple):
    """One node of each tree. All but the last are [tree, child]."""

    action: Array
    logit: Array  # the log of the prior probability, or minus infinity for `NO_MOVE`
    visits: Array
    q: Array
    is_proven: Array  # `q` is exact, because the search has reached the game's end
    prediction: Array  # the network's value


class Decision(NamedTuple):
    action: Array
    policy: Array  # [tree, child]: better than the prior, and so what the network learns
    q: Array  # [tree, child]
    value: Array


def children_for(actions: int) -> int:
    return min(actions, MOST_CHILDREN)


@cache
def halving_schedule(simulations: int, considered_moves: int, children: int) -> Array:
    """[legal moves, simulation]: the visits that a move needs to get that simulation."""
    table = np.zeros((children + 1, simulations), np.int32)
    for legal in range(1, children + 1):
        moves = min(legal, considered_moves)
        rounds, row, visits = max(1, math.ceil(math.log2(moves))), list[int](), 0
        while len(row) < simulations:
            for _ in range(max(1, simulations // (rounds * moves))):
                row += [visits] * moves
                visits += 1
            moves = max(min(moves, 2), moves // 2)
        table[legal] = row[:simulations]
    return table


def softmax(logits: Array) -> Array:
    unnormalised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(unnormalised / unnormalised.sum(-1, keepdims=True))


def completed_q(nodes: Nodes) -> Array:
    """A move with no visits gets a mixture of the network's value and the visited moves'."""
    is_visited, total = nodes.visits > 0, nodes.visits.sum(-1)
    prior = np.where(is_visited, np.maximum(np.exp(nodes.logit), 1e-30), 0)
    mean = (prior * nodes.q).sum(-1) / np.maximum(prior.sum(-1), 1e-30)
    mixed = (nodes.prediction + total * mean) / (1 + total)
    return np.where(is_visited, nodes.q, mixed[:, None])


def improved_logits(nodes: Nodes, settings: SearchSettings) -> Array:
    q, is_move = completed_q(nodes), nodes.action != NO_MOVE
    q = np.where(is_move, q, q[:, :1])
    highest = q.max(-1, keepdims=True)
    spread = np.maximum(highest - q.min(-1, keepdims=True), settings.least_spread)
    scale = (VISIT_OFFSET + nodes.visits.max(-1, keepdims=True)) * settings.q_scale / spread
    return np.asarray(nodes.logit + scale * (q - highest))


def decide(roots: Nodes, noise: Array, settings: SearchSettings) -> Decision:
    """The move is the better of the last round's, unless a proof says otherwise."""
    proof = np.where(roots.is_proven, np.sign(roots.q), 0)
    logits, q = improved_logits(roots, settings), completed_q(roots)
    rank = 2 * proof + (roots.visits == roots.visits.max(-1, keepdims=True))
    rank = np.where(proof > 0, 2 + roots.q, rank)  # the discount favours a win in fewer choices
    rank = np.where(roots.action == NO_MOVE, -np.inf, rank)
    child = np.where(rank == rank.max(-1, keepdims=True), logits + noise, -np.inf).argmax(-1)
    policy = softmax(logits + PROOF_LOGIT * proof)
    return Decision(roots.action[np.arange(len(child)), child], policy, q, (policy * q).sum(-1))
