"""Any trainer at a game: against a pool of its earlier selves, unless it plays both sides."""

from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Check, Iteration, Trainer
from walker_tui.envs.transition import Episode
from walker_tui.tasks.games.config import GamesConfig
from walker_tui.tasks.games.game import EXPLOITABILITY, FIXED_OPPONENTS, RECORD, Game, random_moves
from walker_tui.tasks.games.game_tree import GameTree
from walker_tui.tasks.games.matches import Anchor, Matches
from walker_tui.tasks.games.one_seat import OneSeat, Opponent

OPPONENT_STREAM, MATCH_STREAM = 300, 301
PAST_POLICIES_PER_UPDATE = 2
SLOW_GAME_DIVISOR = 5  # of `match_games`, for a game that its library plays
MATCH_GROUP, ANCHOR_GROUP = "last_match", "elo_anchor"  # of a checkpoint's tensors
EXACT_RECORD = (EXPLOITABILITY, "training_return", "training_return_std")


def _exact_record(tree: GameTree, policy: Policy) -> dict[str, float]:
    """A game that is small enough needs no matches."""
    probabilities = policy.flat_probabilities(tree.observations, tree.legal)
    figures = tree.exploitability(probabilities), tree.against_random(probabilities), 0.0
    return dict(zip(EXACT_RECORD, figures, strict=True))


class SelfPlay(Trainer[GamesConfig]):
    """Against itself a player scores about 0, so this reports games against fixed opponents."""

    def __init__(self, trainer: Trainer[Any], seat: OneSeat | None, game: Game) -> None:
        super().__init__(trainer.config, trainer.resources)
        self._trainer, self._seat, self._game = trainer, seat, game
        self._pool: list[Policy] = []
        self._record: dict[str, float] = {}
        self._anchor: Anchor | None = None
        self.outgrows_tests = trainer.policy().search.is_trained_with

    def retune(self, config: GamesConfig) -> None:
        super().retune(config)
        self._trainer.retune(config)

    def _is_due(self, number: int, every_steps: int) -> bool:
        return number % max(1, round(every_steps / self.config.update_interval)) == 0

    def iterate(self, number: int, budget_used: float) -> Iteration:
        settings, newest = self.config.self_play, self._trainer.policy()
        if self._seat:
            if not self._pool or self._is_due(number, settings.pool_interval):
                self._pool = [*self._pool, newest][-settings.pool_size :]
            self._seat.opponent = self._opponents(newest, self.random(OPPONENT_STREAM, number))
            self._seat.lead_coef = settings.material_coef
        if tree := self._game.tree:
            iteration = self._trainer.iterate(number, budget_used)
            if not self._record or self._is_due(number, settings.match_interval):
                self._record = _exact_record(tree, self.policy())
            return replace(iteration, episodes=[], metrics=iteration.metrics | self._record)
        games = []  # first, since a stop may cut them short
        if not self._anchor or self._is_due(number, settings.match_interval):
            anchor = self._anchor or Anchor(newest, 0.0)
            games = self._play_matches(anchor, self.random(MATCH_STREAM, number))
        iteration = self._trainer.iterate(number, budget_used)
        return replace(iteration, episodes=games, metrics=iteration.metrics | self._record)

    def _play_matches(self, anchor: Anchor, random: np.random.Generator) -> list[Episode]:
        """Brings the record and the rating up to date."""
        game, policy, count = self._game, self.policy(), self.config.self_play.match_games
        count = count if game.shows_position else max(2, count // SLOW_GAME_DIVISOR)
        matches, opponents = (
            Matches(game, random, self.resources.while_playing),
            len(game.fixed_opponents),
        )
        games = matches.against_fixed_opponents(policy, opponents * count)
        rating, self._anchor = matches.rate(policy, anchor, count)
        self._record = {
            f"{result}_{opponent}": [np.sign(g.score) for g in games[first::opponents]].count(score)
            / count
            for first, opponent in enumerate(FIXED_OPPONENTS[:opponents])
            for result, score in RECORD.items()
        }
        self._record["elo"] = rating
        return games

    def _opponents(self, newest: Policy, random: np.random.Generator) -> Opponent:
        """Each plays its own share of the boards, and now and then a random move."""
        settings, boards = self.config.self_play, np.arange(self.config.num_envs)
        first_past = round(settings.newest_share * len(boards))
        past_shares = np.array_split(boards[first_past:], PAST_POLICIES_PER_UPDATE)
        shares = [boards[:first_past], *past_shares]
        players = [newest, *(self._pool[random.integers(len(self._pool))] for _ in shares[1:])]

        def reply(observation: Array, legal: Array) -> Array:
            answers = zip(players, shares, strict=True)
            moves = np.concatenate(
                [p.act(observation[own], legal[own], random) for p, own in answers]
            )
            at_random = random_moves(legal, random)
            return np.where(random.random(len(moves)) < settings.random_moves, at_random, moves)

        return reply

    def prepare_check(self) -> Check:
        return self._trainer.prepare_check()

    def evaluate_on_device(self, policy: Policy, count: int, seed: int) -> list[Episode]:
        """By our own rules, on all boards at once."""
        if self.resources.device_env is None:
            return []
        matches = Matches(self._game, np.random.default_rng(seed))
        return matches.against_fixed_opponents(policy, count, policy.search.simulations)

    def policy(self) -> Policy:
        return self._trainer.policy()

    def state(self) -> Tensors:
        return self._trainer.state() | self._own_state()

    def light_state(self) -> Tensors:
        return self._trainer.light_state() | self._own_state()

    def _own_state(self) -> Tensors:
        state = grouped(MATCH_GROUP, {name: np.array(v) for name, v in self._record.items()})
        for place, policy in enumerate(self._pool):
            state |= grouped(f"pool.{place}", policy.tensors())
        if anchor := self._anchor:
            tensors = anchor.policy.tensors() | {"rating": np.array(anchor.rating)}
            state |= grouped(ANCHOR_GROUP, tensors)
        return state

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        self._trainer.start_from(state, trained_with)

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        self._trainer.load(state, with_envs)
        match = group(MATCH_GROUP, state)
        names = (f"{result}_{opponent}" for opponent in FIXED_OPPONENTS for result in RECORD)
        known = EXACT_RECORD if self._game.tree else (*names, "elo")
        self._record = {name: float(match[name]) for name in known if name in match}
        self._pool, self._anchor, recipe = [], None, self.policy().recipe
        if tensors := group(ANCHOR_GROUP, state):
            policy = Policy.from_tensors(tensors, self.config, recipe)
            self._anchor = Anchor(policy, float(tensors["rating"]))
        while tensors := group(f"pool.{len(self._pool)}", state):
            self._pool.append(Policy.from_tensors(tensors, self.config, recipe))
