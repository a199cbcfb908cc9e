"""A game against a fixed opponent, as the training and replay screens show it."""

from walker_tui.report.surface import Surface
from walker_tui.screens.view import View


class BoardView(View):
    def paint(self, canvas: Surface) -> None:
        game, stock, seat = map(self.player.env.get_wrapper_attr, ("game", "stock", "seat"))
        game.paint(canvas, stock, seat, None)

    def caption(self) -> str:
        player = self.player
        game, seat, strength = map(player.env.get_wrapper_attr, ("game", "seat", "strength"))
        outcome = player.ending if player.ended else f"against {game.opponent_name(strength)}"
        return f"{game.seat_name(seat)} {outcome}"
