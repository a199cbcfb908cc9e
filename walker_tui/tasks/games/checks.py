"""A board game's kernel against PettingZoo, move for move."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED, Controller, envs_at, record_twin
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.host.making import describe
from walker_tui.tasks.games.rules import GAMES

MOVES = 10_000
CARELESS_SHARE = 0.02  # of the moves, which may be illegal


def check_game(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    game = GAMES[kind.twin]
    kind = type(kind)(describe(replace(kind.facts.recipe, variant=())))

    def new_players(_: Any, random: np.random.Generator) -> Controller:
        plies = int(random.choice([0, 3]))  # random players never fill the board

        def move(seen: Array) -> Any:
            if random.random() < CARELESS_SHARE:
                return random.integers(game.moves)
            return game.best_moves(*game.boards(seen), plies, random)[0]

        return move

    stock = record_twin(kind, MOVES, game.cells, new_players)
    section, boards = f"{MOVES:,} moves against PettingZoo's", envs_at(device, kind, stock)
    first, before = SteppedEnvs(device, kind, 1, SOME_SEED).observe(), boards.observe()
    after = boards.step(stock.action)
    wins, draws, illegal = (np.sum(stock.terminated & (stock.reward == r)) for r in (1, 0, -1))
    for name, ours, theirs in [
        ("the empty board", first, stock.observation[:1]),
        ("boards before the move", before, stock.observation),
        ("boards after it", after.final_observation, stock.next_observation),
        ("rewards", after.reward, stock.reward),
        (
            f"endings ({wins} wins, {draws} draws, {illegal} illegal)",
            after.terminated,
            stock.terminated,
        ),
    ]:
        differing = (ours != theirs).reshape(len(ours), -1).any(axis=1).sum()
        yield Finding(section, f"{name}: how many differ", int(differing), 0)
