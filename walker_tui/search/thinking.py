"""A search from the outside: observations go in, and an opinion of every action comes out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.search.gumbel import NO_MOVE, SearchSettings, children_for, decide
from walker_tui.search.models import SearchModel
from walker_tui.search.trees import search

MOST_EDGES = 4_000_000  # in the trees that grow at one time
SIMULATIONS_PER_MOVE = 4


class Thoughts(NamedTuple):
    """Values are for the player who is to move."""

    action: Array
    probabilities: Array  # [..., action]
    action_values: Array  # [..., action], and NaN for one that the search did not try
    value: Array


def think(
    model: SearchModel,
    flat: Array,
    legal: Array,
    settings: SearchSettings,
    game: Any = None,
    random: np.random.Generator | None = None,
) -> Thoughts:
    """For one observation or a batch. With `random`, the action is a sample."""
    batch, actions = flat.shape[:-1], legal.shape[-1]
    flat, legal = flat.reshape(-1, flat.shape[-1]), legal.reshape(-1, actions)
    positions = model.positions(flat, None if game is None else [game])
    # By the game's own rules, a long search tries every legal move.
    children = max(
        children_for(actions), int(legal.sum(axis=1).max(initial=0)) if model.is_exact else 0
    )
    considered = max(settings.considered_moves, settings.simulations // SIMULATIONS_PER_MOVE)
    settings, shape = replace(settings, considered_moves=considered), (len(flat), children)
    noise = random.gumbel(size=shape) if random else np.zeros(shape)
    action, value = np.zeros(len(flat), np.int64), np.zeros(len(flat))
    probabilities, action_values = np.zeros(legal.shape), np.full(legal.shape, np.nan)

    at_once = max(1, MOST_EDGES // (children * (settings.simulations + 1)))
    for first in range(0, len(flat), at_once):
        some = slice(first, first + at_once)
        start = model.start(flat[some], legal[some], None if positions is None else positions[some])
        roots = search(model, start, noise[some], settings)
        decision = decide(roots, noise[some], settings)
        action[some], value[some] = decision.action, decision.value
        edges = np.nonzero(roots.action != NO_MOVE)
        places = first + edges[0], roots.action[edges]
        probabilities[places] = decision.policy[edges]
        action_values[places] = np.where(roots.visits > 0, roots.q, np.nan)[edges]
    results = (action, probabilities, action_values, value)
    return Thoughts(*(each.reshape((*batch, *each.shape[1:])) for each in results))
