"""Many games at once between a policy's network and a fixed opponent or another network."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.transition import Episode
from walker_tui.tasks.games.game import RANDOM, Game

ELO_SCALE = 400
NEW_ANCHOR_SHARE = 0.65  # of the points; a more one-sided match would say little

Side = Callable[[Array, Array, Array], Array]  # moves, for positions, observations and legal moves


def play_games(
    game: Game, ours: Side, theirs: Side, count: int, openings: int, random: np.random.Generator
) -> list[Episode]:
    """Half from each seat, as `Match` plays them. The first `openings` moves are random."""
    positions, playing = game.start(count, random), np.arange(count)
    is_ours, (scores, lengths) = playing % 2 == 0, np.zeros((2, count), np.int64)
    while playing.size:
        seen, legal = game.observe(positions)
        moves = game.opponent_moves(positions, legal, RANDOM, random)
        if openings <= 0:
            for side, own in ((ours, is_ours), (theirs, ~is_ours)):
                if own.any():
                    moves[own] = side(positions[own], seen[own], legal[own])
            lengths[playing[is_ours]] += 1
        positions, reward, sign = game.play(positions, moves)
        scores[playing] = np.where(is_ours, reward, -reward)
        is_ours, goes_on, openings = is_ours ^ (sign < 0), sign != 0, openings - 1
        positions, playing, is_ours = positions[goes_on], playing[goes_on], is_ours[goes_on]
    return list(map(Episode, scores.astype(float).tolist(), lengths.tolist()))


def _network(policy: Policy, random: np.random.Generator | None = None) -> Side:
    return lambda _, seen, legal: policy.act(seen, legal, random)


def play_matches(
    game: Game, policy: Policy, strength: int, count: int, random: np.random.Generator
) -> list[Episode]:
    def opponent(positions: Array, _: Array, legal: Array) -> Array:
        return game.opponent_moves(positions, legal, strength, random)

    openings = game.random_openings(strength)
    return play_games(game, _network(policy), opponent, count, openings, random)


def play_fixed_opponents(game: Game, policy: Policy, count: int, seed: int) -> list[Episode]:
    """Each of them in turn."""
    random, strengths = np.random.default_rng(seed), game.fixed_opponents
    each = -(-count // len(strengths))
    matches = (play_matches(game, policy, strength, each, random) for strength in strengths)
    return [episode for games in zip(*matches, strict=True) for episode in games][:count]


class Anchor(NamedTuple):
    """An earlier self, with the Elo rating that it had. The first has 0."""

    policy: Policy
    rating: float


def rate(
    game: Game, policy: Policy, anchor: Anchor, count: int, random: np.random.Generator
) -> tuple[float, Anchor]:
    """The policy's rating, and the next anchor. Both sample their moves, so that games differ."""
    games = play_games(
        game, _network(policy, random), _network(anchor.policy, random), count, 0, random
    )
    # One draw more keeps the rating finite.
    share = 0.5 + 0.5 * sum(each.score for each in games) / (count + 1)
    rating = anchor.rating + ELO_SCALE * math.log10(share / (1 - share))
    return rating, Anchor(policy, rating) if share > NEW_ANCHOR_SHARE else anchor
