"""A board game between the user and a policy."""

import asyncio
import math
from collections.abc import Coroutine
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.events import Key
from textual.screen import Screen
from textual.widgets import Static

from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.report.formats import readable
from walker_tui.screens.canvas import Canvas, FramedDrawing
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.view import VIEW_INKS
from walker_tui.tasks.games.game import RESULTS
from walker_tui.tasks.games.user_game import LEVELS, Opinion, Option, UserGame

EVEN_WITHIN, BAR_HALF = 0.15, 12
OPTIONS_SHOWN, NAME_WIDTH, OPTION_BAR = 9, 7, 6


class Board(FramedDrawing):
    INKS = (*VIEW_INKS, "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    def __init__(self, play: UserGame) -> None:
        super().__init__()
        self._play = play
        self.cursor = play.stock.moves // 2

    def paint(self, canvas: Canvas) -> None:
        play = self._play
        cursor = self.cursor if play.is_users_turn else None
        play.game.paint(canvas, play.stock, play.seat, cursor)


def _standing(users_value: float) -> list[str]:
    if math.isnan(users_value):
        return []
    leader = "you are" if users_value > 0 else "it is"
    verdict = "the game is even" if abs(users_value) < EVEN_WITHIN else f"{leader} winning"
    own = round(BAR_HALF * (1 + max(-1, min(users_value, 1))))
    return [f"It thinks {verdict}.", f"you {'█' * own}{'░' * (2 * BAR_HALF - own)} it", ""]


def _option_lines(options: list[Option]) -> list[str]:
    likeliest = sorted(options, key=lambda option: -option.probability)[:OPTIONS_SHOWN]
    lines = [f"{'move':{NAME_WIDTH}} {'choice':{OPTION_BAR + 5}}  value"]
    for _, name, probability, value in sorted(likeliest):
        bar = "█" * round(OPTION_BAR * probability)
        figure = "" if math.isnan(value) else f"{value:+.2f}"
        lines.append(f"{name:{NAME_WIDTH}} {probability:4.0%} {bar:{OPTION_BAR}}  {figure}")
    return lines


class GameScreen(Screen[None]):
    DEFAULT_CSS = """
    GameScreen #message { height: 1; padding: 0 1; }
    GameScreen Horizontal { height: 1fr; }
    GameScreen Board { width: 1fr; }
    GameScreen #thoughts { width: 35; height: 1fr; padding: 0 1; border: round $primary; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "left", "point(-1, 0)", "Choose", key_display="←→", tooltip="Point at another move"
        ),
        Binding("right", "point(1, 0)", show=False),
        Binding("up", "point(0, -1)", show=False),
        Binding("down", "point(0, 1)", show=False),
        Binding("enter,space", "move", "Move", tooltip="Make that move"),
        Binding("h", "hint", "Hint", tooltip="Show what it would play in your place"),
        Binding("u", "undo", "Undo", tooltip="Take back your last move"),
        Binding("l", "level", "Level", tooltip="Let it search for longer, or start again at none"),
        Binding("n", "new", "New game", tooltip="Start a new game, in the other seat"),
    ]

    def __init__(self, policy: Policy, source: str) -> None:
        super().__init__()
        self._source, self._play = source, UserGame(policy)
        self._board = Board(self._play)
        self._columns, moves = self._play.game.move_columns, self._play.stock.moves
        self._numbers = [str(move + 1) for move in range(moves if self._columns else 0)]
        self._thoughts: list[str] = []
        self._news, self._is_thinking = "", False

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield Static(id="message", markup=False)
        yield Horizontal(self._board, Static(id="thoughts", markup=False))
        yield KeyBar()

    def on_mount(self) -> None:
        self._think(self._answer())

    def on_unmount(self) -> None:
        self._play.close()

    def on_key(self, event: Key) -> None:
        if event.key in self._numbers and not self._is_thinking:
            self._board.cursor = int(event.key) - 1
            self.action_move()

    def action_point(self, across: int, down: int) -> None:
        if self._is_thinking:
            return
        step = across + down * (self._columns or 1)
        legal, moves = set(self._play.legal_moves), self._play.stock.moves
        for _ in range(moves):
            self._board.cursor = (self._board.cursor + step) % moves
            if self._board.cursor in legal:
                break
            step = across or down
        self._show()

    def action_move(self) -> None:
        if self._is_thinking or not self._play.is_users_turn:
            return
        if self._board.cursor in self._play.legal_moves:
            self._play.play(self._board.cursor)
            self._think(self._answer())
        else:
            self._show(f"There is no room at {self._board.cursor + 1}. Choose another.")

    def action_hint(self) -> None:
        if not self._is_thinking and self._play.is_users_turn:
            self._think(self._hint())

    def action_undo(self) -> None:
        if self._play.game.has_secrets:
            self._show("No move can be taken back, since you may have seen what was hidden.")
        elif not self._is_thinking:
            self._thoughts = []
            self._await_user("Taken back. " if self._play.undo() else "You have not moved. ")

    def action_level(self) -> None:
        if reason := self._play.no_search:
            self._show(f"There is only one level: {reason}.")
        else:
            self._play.level = (self._play.level + 1) % len(LEVELS)
            self._show()

    def action_new(self) -> None:
        if not self._is_thinking:
            self._play.start_anew()
            self._thoughts = []
            self._think(self._answer())

    def _think(self, work: Coroutine[Any, Any, None]) -> None:
        self._is_thinking = True
        self._show()
        self.run_worker(self._reporting_errors(work))

    async def _reporting_errors(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except WalkerError as error:
            self._is_thinking = False
            self._show(f"{error}. Press n for a new game.")

    async def _opinion(self) -> Opinion:
        return await asyncio.to_thread(self._play.opinion)

    async def _answer(self) -> None:
        play, played = self._play, []
        while not (play.result or play.is_users_turn):
            opinion = await self._opinion()
            played.append(play.name(opinion.move) if play.game.shows_moves else "a move")
            play.play(opinion.move)
            if not play.game.has_secrets:
                lines = _option_lines(opinion.options)
                self._thoughts = [*_standing(-opinion.value), "Its last move:", *lines]
        self._await_user(f"It played {', '.join(played)}. " if played else "")

    async def _hint(self) -> None:
        opinion = await self._opinion()
        self._thoughts = [*_standing(opinion.value), "Your move:", *_option_lines(opinion.options)]
        self._board.cursor = opinion.move
        self._await_user(f"It would play {self._play.name(opinion.move)}. ")

    def _await_user(self, news: str) -> None:
        self._news, self._is_thinking = news, False
        if self._board.cursor not in self._play.legal_moves:
            self.action_point(1, 0)
        self._show()

    def _prompt(self) -> str:
        play = self._play
        if self._is_thinking:
            return "It is thinking."
        if not (play.result or play.is_users_turn):  # after an error
            return "Press n for a new game."
        if play.result:
            return f"{self._news}You {play.result}. Press n for a new game."
        if self._numbers:
            how = f"press 1 to {self._numbers[-1]}"
        else:
            legal, cursor = play.legal_moves, self._board.cursor
            how = f"← {play.name(cursor)} → ({legal.index(cursor) + 1} of {len(legal)})"
        return f"{self._news}Your move, as {play.game.seat_name(play.seat)}: {how}."

    def _show(self, message: str | None = None) -> None:
        play = self._play
        self._board.redraw()
        self.query_one("#message", Static).update(readable(message or self._prompt()))
        simulations = LEVELS[play.level]
        effort = f"{simulations} simulations" if simulations else "no search"
        lines = [f"Level {play.level + 1} of {len(LEVELS)}: {effort}", "", *self._thoughts]
        self.query_one("#thoughts", Static).update("\n".join(map(readable, lines)))
        tally = ", ".join(f"{result} {play.results[result]}" for result in RESULTS.values())
        status = Content.assemble(
            ("walker-tui play  ", "bold"), f"you {tally}  {readable(self._source)}"
        )
        self.query_one("#status", Static).update(status)
