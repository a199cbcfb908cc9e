"""Kuhn and Leduc poker. OpenSpiel plays them on the host, and this only draws the table."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, cast

import numpy as np

from walker_tui.envs.rules import Symmetry
from walker_tui.tasks.games.game import Game
from walker_tui.tasks.games.in_open_spiel import OpenSpielGame
from walker_tui.tasks.games.stock import StockGame

if TYPE_CHECKING:
    from walker_tui.report.surface import Surface

KUHN, LEDUC = "open_spiel/kuhn_poker", "open_spiel/leduc_poker"
RANKS, SUITS, FACE_DOWN = "JQK", "♠♥", "░░"
FOLDS = {KUHN: ("Bet", "Pass"), LEDUC: ("Raise", "Fold")}  # the last two moves of such a hand


class Poker(Game):
    observes_bytes = shows_moves = True

    def symmetries(self) -> Sequence[Symmetry]:
        """Suits do not count. In Leduc poker the seat comes first, and then two cards, one-hot."""
        if self.name == KUHN:
            return ()
        places, moves = np.arange(self.open().observation_space.shape[0]), np.arange(3)
        return [
            Symmetry(places ^ np.pad(np.repeat(swaps, 2), (2, len(places) - 14)), moves)
            for swaps in product((0, 1), repeat=2 * len(RANKS))
        ]

    def _card(self, number: int) -> str:
        return f"{RANKS[number]} " if self.name == KUHN else RANKS[number // 2] + SUITS[number % 2]

    def _hand(self, stock: StockGame) -> tuple[list[str], list[list[tuple[int, str]]]]:
        """The cards as they were dealt, and the moves after each, with their players."""
        state = cast(OpenSpielGame, stock).state
        cards, moves = [], list[list[tuple[int, str]]]()
        for each in state.full_history():
            if each.player < 0:
                cards.append(self._card(each.action))
                moves.append([])
            else:
                moves[-1].append((each.player, state.action_to_string(each.player, each.action)))
        return cards, moves[1:]

    def paint(self, canvas: "Surface", stock: StockGame, seat: int, cursor: int | None) -> None:
        """The other player's card lies face down, unless the hand has come to a showdown."""
        cards, rounds = self._hand(stock)
        last_moves = tuple(name for _, name in rounds[-1][-2:])
        is_shown = stock.is_over and last_moves != FOLDS[self.name]
        table = {
            "opponent": cards[1 - seat] if is_shown else FACE_DOWN,
            **({} if self.name == KUHN else {"table": cards[2] if cards[2:] else FACE_DOWN}),
            "own": cards[seat],
        }
        lines = [
            "  ".join(f"{name:^8}" for name in table),
            "  ".join("╭──────╮" for _ in table),
            "  ".join(f"│  {card}  │" for card in table.values()),
            "  ".join("╰──────╯" for _ in table),
        ]
        for number, moves in enumerate(rounds, 1):
            words = (
                name.lower() if player == seat else f"({name.lower()})" for player, name in moves
            )
            lines.append(f"round {number}: {' '.join(words)}")
        lines.append(self._stakes(stock, seat, rounds))
        left = max(0, (canvas.columns - len(lines[0])) // 2)
        for row, line in enumerate(lines, max(1, (canvas.rows - 7) // 2)):
            column = max(0, min(left, canvas.columns - len(line)))
            canvas.label(column, row, line[: canvas.columns], "subject")

    def _stakes(self, stock: StockGame, seat: int, rounds: list[list[tuple[int, str]]]) -> str:
        state = cast(OpenSpielGame, stock).state
        if stock.is_over:
            return f"chips won: {state.returns()[seat]:+g}"
        pot = 2 + sum(name == "Bet" for _, name in rounds[0]) if self.name == KUHN else state.pot()
        return f"pot: {pot}"
