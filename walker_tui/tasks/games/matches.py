"""Many games at once between a policy and a fixed opponent or an earlier self."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.transition import Episode
from walker_tui.tasks.games.game import RANDOM, Game

ELO_SCALE = 400
NEW_ANCHOR_SHARE = 0.65  # of the points; a more one-sided match would say little

Side = Callable[[Array, Array, Array], Array]  # moves, for positions, observations and legal moves


class Anchor(NamedTuple):
    """An earlier self, with the Elo rating that it had. The first has 0."""

    policy: Policy
    rating: float


@dataclass(frozen=True)
class Matches:
    game: Game
    random: np.random.Generator
    before_move: Callable[[], None] = lambda: None  # it may raise `Stopped`

    def against_fixed_opponents(
        self, policy: Policy, count: int, simulations: int = 0
    ) -> list[Episode]:
        """Each of them in turn."""
        strengths = self.game.fixed_opponents
        each = -(-count // len(strengths))
        matches = (self.against(policy, strength, each, simulations) for strength in strengths)
        return [episode for games in zip(*matches, strict=True) for episode in games][:count]

    def against(
        self, policy: Policy, strength: int, count: int, simulations: int = 0
    ) -> list[Episode]:
        def ours(_: Array, seen: Array, legal: Array) -> Array:
            if simulations:
                return policy.think(seen, legal, simulations).action
            return policy.act(seen, legal)

        def theirs(positions: Array, _: Array, legal: Array) -> Array:
            return self.game.opponent_moves(positions, legal, strength, self.random)

        return self._play(ours, theirs, count, self.game.random_openings(strength))

    def rate(self, policy: Policy, anchor: Anchor, count: int) -> tuple[float, Anchor]:
        """The policy's rating, and the next anchor. Both sample their moves, so games differ."""
        games = self._play(self._sampling(policy), self._sampling(anchor.policy), count, 0)
        # One draw more keeps the rating finite.
        share = 0.5 + 0.5 * float(np.sign([each.score for each in games]).sum()) / (count + 1)
        rating = anchor.rating + ELO_SCALE * math.log10(share / (1 - share))
        return rating, Anchor(policy, rating) if share > NEW_ANCHOR_SHARE else anchor

    def _sampling(self, policy: Policy) -> Side:
        return lambda _, seen, legal: policy.act(seen, legal, self.random)

    def _play(self, ours: Side, theirs: Side, count: int, openings: int) -> list[Episode]:
        """Half from each seat, after `openings` random moves. A game that never ends is a draw."""
        game, playing = self.game, np.arange(count)
        positions, is_ours = game.start(count, self.random), playing % 2 == 0
        scores, lengths = np.zeros(count), np.zeros(count, np.int64)
        for ply in range(ENDLESS_STEPS):
            self.before_move()
            seen, legal = game.observe(positions)
            moves = game.opponent_moves(positions, legal, RANDOM, self.random)
            if ply >= openings:
                for side, own in ((ours, is_ours), (theirs, ~is_ours)):
                    if own.any():
                        moves[own] = side(positions[own], seen[own], legal[own])
                lengths[playing[is_ours]] += 1
            positions, reward, sign = game.play(positions, moves)
            scores[playing] = np.where(is_ours, reward, -reward)
            is_ours, goes_on = is_ours ^ (sign < 0), sign != 0
            positions, playing, is_ours = positions[goes_on], playing[goes_on], is_ours[goes_on]
            if not playing.size:
                break
        return list(map(Episode, (scores + 0.0).tolist(), lengths.tolist()))
