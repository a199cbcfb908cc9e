"""Any trainer, playing a board game against a pool of its earlier selves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.config.schema import Config
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.trainer import Check, Iteration, Trainer
from walker_tui.envs.transition import Envs, Episode, Transition
from walker_tui.tasks.games.config import GamesConfig
from walker_tui.tasks.games.rules import FIXED_OPPONENTS, RANDOM, RECORD, Game

OPPONENT_STREAM, MATCH_STREAM = 300, 301
PAST_POLICIES_PER_UPDATE = 2
MATCH_GAMES = 100  # against each fixed opponent
MATCH_GROUP = "last_match"  # of a checkpoint's tensors

Opponent = Callable[[Array, Array], Array]  # moves, for observations and their legal moves


class OneSeat:
    """Boards on which an opponent answers each move, so that a trainer sees plain envs.

    A move that ends a game is answered by the first move of the next. So whoever moved last
    moves second, and both seats come up.
    """

    opponent: Opponent

    def __init__(self, boards: Envs, game: Game) -> None:
        self._boards, self._game = boards, game
        self._observation: Array | None = None

    def _board(self) -> Array:
        if self._observation is None:
            self._observation = self._boards.observe()
        return self._observation

    def observe(self) -> Array:
        return self._game.inputs(self._board())

    def legal(self, is_final: bool = False) -> Array:
        return self._game.legal(self._board())  # no game is ever cut off

    def step(self, actions: Array) -> Transition:
        own = self._boards.step(actions)
        reply = self._boards.step(self.opponent(own.observation, self._game.legal(own.observation)))
        self._observation = reply.observation
        reward = np.where(own.terminated, own.reward, -reply.reward)
        seen, ended = self.observe(), own.terminated | reply.terminated
        return reply._replace(
            observation=seen, final_observation=seen, reward=reward, score=reward, terminated=ended
        )

    def state(self) -> Tensors:
        return self._boards.state()

    def load(self, state: Tensors) -> None:
        self._boards.load(state)
        self._observation = None


def play_matches(
    game: Game, policy: Policy, plies: int, count: int, random: np.random.Generator
) -> list[Episode]:
    """Against one fixed opponent, half from each seat, as `Match` plays them but all at once."""
    own, other, scores, lengths = np.zeros((4, count), np.int64)
    seat, playing = np.arange(count) % 2, np.arange(count)
    for ply in range(game.cells):
        movers, waiters, is_ours = own[playing], other[playing], seat[playing] == ply % 2
        is_opening = plies != RANDOM and ply < game.opening_moves
        landings = game.landings(movers | waiters)
        moves = game.best_moves(movers, waiters, RANDOM, random)
        if not is_opening:
            seen = game.observations(movers[is_ours], waiters[is_ours])
            moves[is_ours] = policy.act(seen, landings[is_ours] != 0)
            moves[~is_ours] = game.best_moves(movers[~is_ours], waiters[~is_ours], plies, random)
            lengths[playing[is_ours]] += 1
        movers |= landings[np.arange(len(moves)), moves]
        own[playing], other[playing], wins = waiters, movers, game.has_line(movers)
        scores[playing[wins]] = np.where(is_ours[wins], 1, -1)
        playing = playing[~wins]
    return list(map(Episode, scores.astype(float).tolist(), lengths.tolist()))


def play_fixed_opponents(game: Game, policy: Policy, count: int, seed: int) -> list[Episode]:
    """Random and the search, in turn."""
    random = np.random.default_rng(seed)
    matches = (
        play_matches(game, policy, p, -(-count // 2), random) for p in (RANDOM, game.search_plies)
    )
    return [episode for pair in zip(*matches, strict=True) for episode in pair][:count]


class SelfPlay(Trainer[GamesConfig]):
    """Against itself a player scores about 0, so this reports games against fixed opponents."""

    def __init__(self, trainer: Trainer[Any], seat: OneSeat, game: Game) -> None:
        super().__init__(trainer.config, trainer.resources)
        self._trainer, self._seat, self._game = trainer, seat, game
        self._pool: list[Policy] = []
        self._record: dict[str, float] = {}

    def retune(self, config: GamesConfig) -> None:
        super().retune(config)
        self._trainer.retune(config)

    def _is_due(self, number: int, every_steps: int) -> bool:
        return number % max(1, round(every_steps / self.config.update_interval)) == 0

    def iterate(self, number: int, budget_used: float) -> Iteration:
        settings, newest = self.config.self_play, self._trainer.policy()
        if not self._pool or self._is_due(number, settings.pool_interval):
            self._pool = [*self._pool, newest][-settings.pool_size :]
        self._seat.opponent = self._opponents(newest, self.random(OPPONENT_STREAM, number))
        iteration, games = self._trainer.iterate(number, budget_used), []
        if not self._record or self._is_due(number, settings.match_interval):
            match_seed = int(self.random(MATCH_STREAM, number).integers(2**32))
            games = play_fixed_opponents(self._game, self.policy(), 2 * MATCH_GAMES, match_seed)
            self._record = {
                f"{result}_{opponent}": [g.score for g in games[first::2]].count(score)
                / MATCH_GAMES
                for first, opponent in enumerate(FIXED_OPPONENTS)
                for result, score in RECORD.items()
            }
        return replace(iteration, episodes=games, metrics=iteration.metrics | self._record)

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
            at_random = np.where(legal, 1 + random.random(legal.shape), 0).argmax(axis=1)
            return np.where(random.random(len(moves)) < settings.random_moves, at_random, moves)

        return reply

    def prepare_check(self) -> Check:
        return self._trainer.prepare_check()

    def evaluate_on_device(self, policy: Policy, count: int, seed: int) -> list[Episode]:
        """By our own rules, on all boards at once."""
        is_on_device = self.resources.device_env is not None
        return play_fixed_opponents(self._game, policy, count, seed) if is_on_device else []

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
        return state

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        self._trainer.start_from(state, trained_with)

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        self._trainer.load(state, with_envs)
        match = group(MATCH_GROUP, state)
        names = (f"{result}_{opponent}" for opponent in FIXED_OPPONENTS for result in RECORD)
        self._record = {name: float(match[name]) for name in names if match}
        self._pool, recipe = [], self.policy().recipe
        while tensors := group(f"pool.{len(self._pool)}", state):
            self._pool.append(Policy.from_tensors(tensors, self.config, recipe))
