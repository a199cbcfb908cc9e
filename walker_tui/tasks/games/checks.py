"""A game's kernel against its library, move for move."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED, Controller, envs_at, record_twin
from walker_tui.envs.actions import unpack_legal
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.host.making import describe
from walker_tui.plugins import task_for
from walker_tui.tasks.games.catalogue import game_of

MOVES = {"PettingZoo": 10_000, "OpenSpiel": 100_000}  # the first is far slower
CARELESS_GAMES, CARELESS_MOVES = 0.2, 0.1  # shares, in which a move may be illegal


def check_game(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    game, library = game_of(kind.facts.recipe), task_for(kind.twin).library(kind.twin)
    kind = type(kind)(describe(replace(kind.facts.recipe, variant=())))

    def new_players(env: Any, random: np.random.Generator) -> Controller:
        # Random players would never fill a board of Connect Four.
        strength, stock = int(random.choice(game.fixed_opponents)), env.unwrapped.stock
        careless_share = CARELESS_MOVES * (random.random() < CARELESS_GAMES)

        def move(seen: Array) -> Any:
            if random.random() < careless_share:
                return random.integers(stock.moves)
            return game.reply(stock, seen, stock.look()[1], min(strength, 3), random)

        return move

    stock = record_twin(kind, MOVES[library], ENDLESS_STEPS, new_players)
    section, boards = f"{MOVES[library]:,} moves against {library}'s", envs_at(device, kind, stock)
    fresh = SteppedEnvs(device, kind, 1, SOME_SEED)
    first, before = fresh.observe(), boards.observe()
    after, state = boards.step(stock.action), boards.state()
    wins, draws, illegal = (np.sum(stock.terminated & (stock.reward == r)) for r in (1, 0, -1))
    # After a move that does not end its game, the next recorded state is the result.
    (goes_on,) = np.nonzero(~stock.terminated[:-1])
    legal = unpack_legal(stock.states["forbidden"], kind.facts.actions.size)
    seats = stock.states.get("seat", np.arange(len(legal)))
    others = [name for name in stock.states if name != "forbidden"]
    pairs: list[tuple[str, Any, Any]] = [
        ("the first board", first, stock.observation[:1]),
        ("the first legal moves", fresh.legal(), legal[:1]),
        ("boards before the move", before, stock.observation),
        ("boards after it", after.final_observation[goes_on], stock.next_observation[goes_on]),
        ("legal moves after it", np.asarray(boards.legal())[goes_on], legal[goes_on + 1]),
        *((f"`{n}` after it", state[n][goes_on], stock.states[n][goes_on + 1]) for n in others),
        ("turns", after.info[MOVES_AGAIN][goes_on], seats[goes_on] == seats[goes_on + 1]),
        ("rewards", after.reward, stock.reward),
        (
            f"endings ({wins} wins, {draws} draws, {illegal} illegal)",
            after.terminated,
            stock.terminated,
        ),
    ]
    for name, ours, theirs in pairs:
        differing = (ours != theirs).reshape(len(ours), -1).any(axis=1).sum()
        yield Finding(section, f"{name}: how many differ", int(differing), 0)
