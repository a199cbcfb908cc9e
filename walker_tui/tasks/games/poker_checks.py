"""A poker kernel against OpenSpiel, in every hand that can be played."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.rules import MOVES_AGAIN
from walker_tui.tasks.games.game import WAIT
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame, open_open_spiel

DEALS = 100_000
DEAL_ERRORS = 5  # standard errors, by which the count of any one deal may be off


def _hands(state: Any, turns: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each last state, with the states in which a player moved, and their moves."""
    if state.is_terminal():
        yield state, turns
    for move in state.legal_actions():
        yield from _hands(
            state.child(move), turns if state.is_chance_node() else (*turns, (state, move))
        )


def check_poker(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    root = open_open_spiel(kind.twin, {}).state
    hands, deck = list(_hands(root)), range(len(root.legal_actions()))
    dealt = ([each.action for each in end.full_history() if each.player < 0] for end, _ in hands)
    cards = np.array([[*own, *(card for card in deck if card not in own)][:3] for own in dealt])
    envs = SteppedEnvs(device, kind, len(hands), SOME_SEED)
    envs.observe()
    envs.load(envs.state() | {"card": cards})

    names = ("information states", "legal moves", "turns", "rewards", "endings")
    differs = {name: np.zeros(len(hands), bool) for name in names}
    for step in range(max(len(turns) for _, turns in hands)):
        seen, legal = envs.observe(), np.asarray(envs.legal())
        moves = np.array([turns[step][1] if turns[step:] else WAIT for _, turns in hands])
        after = envs.step(moves)
        for hand in np.flatnonzero(moves != WAIT):
            end, turns = hands[hand]
            stock, is_last = OpenSpielGame(turns[step][0]), step == len(turns) - 1
            again = not is_last and turns[step + 1][0].current_player() == stock.mover
            reward = OpenSpielGame(end).reward(stock.mover) if is_last else 0.0
            ours = (seen, legal, after.info[MOVES_AGAIN], after.reward, after.terminated)
            for name, own, theirs in zip(
                names, ours, (*stock.look(), again, reward, is_last), strict=True
            ):
                differs[name][hand] |= np.abs(own[hand] - np.float32(theirs)).max() > 1e-6
    for name, each in differs.items():
        section = f"All {len(hands):,} hands against OpenSpiel's"
        yield Finding(section, f"{name}: in how many they differ", int(each.sum()), 0)

    envs = SteppedEnvs(device, kind, DEALS, SOME_SEED)
    envs.observe()
    drawn, deals = envs.state()["card"], list(permutations(deck, 3))
    counts, expected = (
        np.array([(drawn == deal).all(axis=1).sum() for deal in deals]),
        DEALS / len(deals),
    )
    section = f"{DEALS:,} deals"
    yield Finding(section, "how many are not from the deck", int(DEALS - counts.sum()), 0)
    error = float(np.abs(counts - expected).max() / expected**0.5)
    yield Finding(section, "the most uneven count, in standard errors", error, DEAL_ERRORS)
