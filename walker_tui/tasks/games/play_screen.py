"""A board game between the user and a policy."""

from collections import Counter
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Key
from textual.screen import Screen
from textual.widgets import Static

from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.report.formats import readable
from walker_tui.screens.canvas import Canvas, FramedDrawing
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.view import VIEW_INKS
from walker_tui.tasks.games.rules import GAMES, RESULTS, Game
from walker_tui.tasks.games.view import mark_of, paint_board


class Board(FramedDrawing):
    INKS = (*VIEW_INKS, "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    def __init__(self, game: Game, player: Player) -> None:
        super().__init__()
        self._game, self._player = game, player
        self.cursor, self.message = game.moves // 2, ""

    def paint(self, canvas: Canvas) -> None:
        cursor = None if self._player.ended else self.cursor
        paint_board(canvas, self._game, self._player.env.get_wrapper_attr("board"), cursor)
        canvas.label(1, 0, self.message[: canvas.columns - 1], "caption")


class GameScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "left", "point(-1, 0)", "Choose", key_display="←→", tooltip="Point at another move"
        ),
        Binding("right", "point(1, 0)", show=False),
        Binding("up", "point(0, -1)", show=False),
        Binding("down", "point(0, 1)", show=False),
        Binding("enter,space", "move", "Move", tooltip="Make that move; its number does too"),
        Binding("n", "new", "New game", tooltip="Start a new game, in the other seat"),
    ]

    def __init__(self, policy: Policy, source: str) -> None:
        super().__init__()
        self._policy, self._source = policy, source
        self._game = GAMES[policy.recipe.name]
        self._player = Player(replace(policy.recipe, variant=()), 0)  # both seats
        self._board = Board(self._game, self._player)
        self._seat = 0
        self._results: Counter[str] = Counter()

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._board
        yield KeyBar()

    def on_mount(self) -> None:
        self._answer()

    def on_unmount(self) -> None:
        self._player.close()

    def on_key(self, event: Key) -> None:
        if event.key in [str(move + 1) for move in range(self._game.moves)]:
            self._board.cursor = int(event.key) - 1
            self.action_move()

    def action_point(self, across: int, down: int) -> None:
        step = across + down * self._game.columns
        for _ in range(self._game.moves):
            self._board.cursor = (self._board.cursor + step) % self._game.moves
            if self._is_legal(self._board.cursor):
                break
            step = across or down
        self._board.redraw()

    def _is_legal(self, move: int) -> bool:
        return bool(self._game.legal(self._player.observation)[0, move])

    def action_move(self) -> None:
        if self._player.ended:
            return
        if self._is_legal(self._board.cursor):
            self._player.take(self._board.cursor)
            self._answer()
        else:
            self._say(f"There is no room at {self._board.cursor + 1}. Choose another.")

    def action_new(self) -> None:
        self._seat = 1 - self._seat
        self._player.reset(0)
        self._answer()

    def _answer(self) -> None:
        player, message = self._player, ""
        policy_moves = not player.ended and player.steps % 2 != self._seat
        if policy_moves:
            player.step(self._policy)
            message = f"It played {player.action + 1}. "
        if player.ended:
            result = RESULTS[int(-player.reward if policy_moves else player.reward)]
            self._results[result] += 1
            self._say(f"{message}You {result}. Press n for a new game.")
            return
        if not self._is_legal(self._board.cursor):
            self.action_point(1, 0)
        mark = mark_of(self._game, self._seat)
        self._say(f"{message}Your move, as {mark}: press 1 to {self._game.moves}.")

    def _say(self, message: str) -> None:
        self._board.message = message
        self._board.redraw()
        tally = ", ".join(f"{result} {self._results[result]}" for result in RESULTS.values())
        status = Content.assemble(
            ("walker-tui play  ", "bold"), f"you {tally}  {readable(self._source)}"
        )
        self.query_one("#status", Static).update(status)
