"""Many search trees that grow together, by one node in each simulation."""

import numpy as np

from walker_tui.arrays import Array
from walker_tui.search.gumbel import (
    NO_MOVE,
    Nodes,
    SearchSettings,
    halving_schedule,
    improved_logits,
    softmax,
)
from walker_tui.search.models import Prediction, SearchModel

ROOT = 0  # it is nobody's child, so as a child it means that there is none


def search(model: SearchModel, roots: Prediction, noise: Array, settings: SearchSettings) -> Nodes:
    """`noise` is [tree, child]. Returns the roots."""
    trees = Trees(model, roots, noise.shape[1], settings)
    for simulation in range(settings.simulations):
        node, child = trees.descend(trees.choose_at_root(simulation, noise))
        trees.expand(node, child, simulation + 1)
        trees.back_up(node, child)
    return trees.nodes(trees.all, ROOT)


class Trees:
    def __init__(
        self, model: SearchModel, roots: Prediction, children: int, settings: SearchSettings
    ) -> None:
        self._model, self._settings = model, settings
        count, actions = roots.logits.shape
        self._width, self.all = children, np.arange(count)
        self._may_cut = actions > children
        self._schedule = halving_schedule(
            settings.simulations, settings.considered_moves, self._width
        )
        nodes = (count, settings.simulations + 1)
        self._states = np.empty((*nodes, *roots.states.shape[1:]), roots.states.dtype)
        self._prediction, self._value, self._reward, self._discount = np.zeros((4, *nodes), "f4")
        self._parent, self._place = np.zeros((2, *nodes), np.int32)
        self._is_solved = np.zeros(nodes, bool)
        edges = (*nodes, self._width)
        self._action, self._child, self._visits = np.zeros((3, *edges), np.int32)
        self._logit, self._q = np.zeros((2, *edges), np.float32)
        self._is_proven = np.zeros(edges, bool)
        self._add(self.all, ROOT, roots)

    def nodes(self, trees: Array, node: Array | int) -> Nodes:
        arrays = self._action, self._logit, self._visits, self._q, self._is_proven, self._prediction
        return Nodes(*(array[trees, node] for array in arrays))

    def _add(self, trees: Array, node: int, prediction: Prediction) -> None:
        """Its children are its most probable actions, in the order of their numbers."""
        logits, actions = prediction.logits, prediction.logits.shape[1]
        kept = np.argsort(-logits, axis=1, kind="stable")[:, : self._width]
        rows = np.arange(len(trees))[:, None]
        kept = np.sort(np.where(logits[rows, kept] > -np.inf, kept, actions), axis=1)
        is_move = kept < actions
        logits = np.where(is_move, logits[rows, kept % actions], -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        self._logit[trees, node] = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        self._action[trees, node] = np.where(is_move, kept, NO_MOVE)
        self._states[trees, node] = prediction.states
        self._prediction[trees, node] = self._value[trees, node] = prediction.value

    def choose_at_root(self, simulation: int, noise: Array) -> Array:
        roots = self.nodes(self.all, ROOT)
        needed = self._schedule[(roots.action != NO_MOVE).sum(axis=1), simulation]
        scores = improved_logits(roots, self._settings) + noise
        return np.asarray(np.where(roots.visits == needed[:, None], scores, -np.inf).argmax(axis=1))

    def descend(self, child: Array) -> tuple[Array, Array]:
        """To a move that is new or proven. Below the root, visits follow the improved policy."""
        node, trees = np.zeros_like(child), self.all
        while True:
            edge = trees, node[trees], child[trees]
            below = self._child[edge]
            goes_on = (below != ROOT) & ~self._is_proven[edge]
            if not goes_on.any():
                return node, child
            trees = trees[goes_on]
            node[trees] = below[goes_on]
            nodes = self.nodes(trees, node[trees])
            shares = nodes.visits / (1 + nodes.visits.sum(axis=1, keepdims=True))
            owed = softmax(improved_logits(nodes, self._settings)) - shares
            child[trees] = np.where(nodes.action == NO_MOVE, -np.inf, owed).argmax(axis=1)

    def expand(self, node: Array, child: Array, new: int) -> None:
        (trees,) = np.nonzero(self._child[self.all, node, child] == ROOT)
        if not trees.size:
            return
        node, child = node[trees], child[trees]
        outcome = self._model.step(self._states[trees, node], self._action[trees, node, child])
        self._add(trees, new, outcome.prediction)
        self._child[trees, node, child] = new
        self._parent[trees, new], self._place[trees, new] = node, child
        self._reward[trees, new] = outcome.reward
        self._discount[trees, new] = self._settings.gamma * outcome.sign
        proof, value = np.asarray(outcome.proof), outcome.prediction.value
        self._is_solved[trees, new] = self._model.is_exact & (outcome.sign == 0) | (proof != 0)
        self._value[trees, new] = np.select(
            [proof > 0, proof < 0], [1, -self._settings.gamma], value
        )

    def back_up(self, node: Array, child: Array) -> None:
        trees = self.all
        while trees.size:
            edge = trees, node, child
            below = trees, self._child[edge]
            self._visits[edge] += 1
            self._q[edge] = self._reward[below] + self._discount[below] * self._value[below]
            self._is_proven[edge] = self._is_solved[below]
            self._revalue(trees, node)
            trees, node = trees[node != ROOT], node[node != ROOT]
            node, child = self._parent[trees, node], self._place[trees, node]

    def _revalue(self, trees: Array, node: Array) -> None:
        """The mean over its visits, until a move is proven to win or all its moves are proven."""
        nodes = self.nodes(trees, node)
        total = nodes.prediction + (nodes.visits * nodes.q).sum(axis=1)
        mean = total / (1 + nodes.visits.sum(axis=1))
        best = np.where(nodes.is_proven, nodes.q, -np.inf).max(axis=1)
        is_whole = (nodes.action[:, -1] == NO_MOVE) | (not self._may_cut)  # no move was left out
        is_solved = (best > 0) | is_whole & (nodes.is_proven | (nodes.action == NO_MOVE)).all(
            axis=1
        )
        self._is_solved[trees, node] = is_solved
        self._value[trees, node] = np.where(is_solved, best, mean)
