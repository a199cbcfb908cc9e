"""A board game between the user and a policy."""

from collections import Counter
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Key
from textual.screen import Screen
from textual.widgets import Footer, Static

from walker_tui.engine.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.model.games import RESULTS, Game
from walker_tui.screens.board_view import MARKS, PIECE_INKS, paint_board
from walker_tui.screens.canvas import Canvas, FramedDrawing


class Board(FramedDrawing):
    INKS = ("soil", *PIECE_INKS, "caption", "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    def __init__(self, game: Game, table: Player) -> None:
        super().__init__()
        self._game, self._table = game, table
        self.cursor, self.words = game.moves // 2, ""

    def paint(self, canvas: Canvas) -> None:
        cursor = None if self._table.ended else self.cursor
        paint_board(canvas, self._game, self._table.env.get_wrapper_attr("board"), cursor)
        canvas.label(1, 0, self.words[: canvas.columns - 1], "caption")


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
        assert policy.recipe.game
        self._policy, self._source, self._game = policy, source, policy.recipe.game
        self._table = Player(replace(policy.recipe, opponents=()), 0)
        self._board = Board(self._game, self._table)
        self._seat = 0
        self._results: Counter[str] = Counter()

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._board
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._answer()

    def on_unmount(self) -> None:
        self._table.close()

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
        return bool(self._game.legal(self._table.observation)[0, move])

    def action_move(self) -> None:
        if self._table.ended:
            return
        if self._is_legal(self._board.cursor):
            self._table.take(self._board.cursor)
            self._answer()
        else:
            self._say(f"There is no room at {self._board.cursor + 1}. Choose another.")

    def action_new(self) -> None:
        self._seat = 1 - self._seat
        self._table.reset(0)
        self._answer()

    def _answer(self) -> None:
        table, words = self._table, ""
        if not table.ended and table.steps % 2 != self._seat:
            table.step(self._policy)
            words = f"It played {table.action + 1}. "
        if table.ended:
            result = RESULTS[int(-table.reward if words else table.reward)]
            self._results[result] += 1
            self._say(f"{words}You {result}. Press n for a new game.")
            return
        if not self._is_legal(self._board.cursor):
            self.action_point(1, 0)
        self._say(f"{words}Your move, as {MARKS[self._seat]}: press 1 to {self._game.moves}.")

    def _say(self, words: str) -> None:
        self._board.words = words
        self._board.redraw()
        tally = ", ".join(f"{result} {self._results[result]}" for result in RESULTS.values())
        status = Content.assemble(("walker-tui play  ", "bold"), f"you {tally}  {self._source}")
        self.query_one("#status", Static).update(status)
