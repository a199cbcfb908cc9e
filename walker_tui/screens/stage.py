"""A policy at play in its Gymnasium env, at real speed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from textwrap import wrap
from typing import TYPE_CHECKING, ClassVar

from rich.segment import Segment
from textual.message import Message
from textual.strip import Strip

from walker_tui.engine.policy import Policy
from walker_tui.envs.scene import Scene, read_scene
from walker_tui.errors import WalkerError
from walker_tui.model.games import opponent_name
from walker_tui.model.network import Array
from walker_tui.screens.board_view import MARKS, paint_board
from walker_tui.screens.canvas import Canvas, FramedDrawing
from walker_tui.screens.picture import picture_rows
from walker_tui.screens.walker_view import WALKER_INKS, WalkerView

if TYPE_CHECKING:
    from walker_tui.engine.player import Player

FRAMES_A_SECOND = 23
LONGEST_CATCH_UP_SECONDS = 0.25


class Stage(FramedDrawing):
    """A walker and a board are drawn from their shapes, and any other env from its own frames."""

    INKS = (*WALKER_INKS, "caption", "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)
    FRAME_SHARE = 0.5  # of the time, at most, that an env's own frames may take

    class Played(Message):
        """The player has moved."""

    def __init__(self, newest_policy: Callable[[], Policy | None], seed: int = 0) -> None:
        super().__init__()
        self._newest_policy, self._seed = newest_policy, seed
        self.player: Player | None = None
        self._view: WalkerView | None = None
        self._frame: Array | None = None
        self._trouble, self._is_broken = "", False
        self.speed = 1.0
        self.is_paused = False
        self._steps_owed = self._frame_due_at = self._picture_seconds = 0.0
        self._ticked_at = time.monotonic()

    @property
    def scene(self) -> Scene | None:
        return self._view.scene if self._view else None

    def on_mount(self) -> None:
        self._tick()
        self.set_interval(1 / FRAMES_A_SECOND, self._tick)

    def _tick(self) -> None:
        now = time.monotonic()
        if now < self._frame_due_at:
            return
        seconds, self._ticked_at = min(now - self._ticked_at, LONGEST_CATCH_UP_SECONDS), now
        if self._is_broken or not self.display or (policy := self._newest_policy()) is None:
            return
        if self.player is None:
            self._begin(policy, self._seed)
        elif not self.is_paused:
            self._steps_owed += seconds * self.speed * self.player.steps_a_second
            steps, self._steps_owed = divmod(self._steps_owed, 1)
            self.play(int(steps))

    @contextmanager
    def _showing_failure(self) -> Iterator[None]:
        """An env that fails here takes neither the app nor the training with it."""
        try:
            yield
        except WalkerError as error:
            self._trouble, self._is_broken, self._frame = str(error), True, None
            self.redraw()

    def play(self, steps: int) -> None:
        """An episode's last step stays in view until the next call."""
        player, policy = self.player, self._newest_policy()
        if not (player and policy and steps):
            return
        if player.ended:
            self.next_terrain()
            return
        with self._showing_failure():
            for _ in range(steps):
                if not player.ended:
                    player.step(policy)
            self._show()

    def next_terrain(self) -> None:
        if self.player and (policy := self._newest_policy()):
            self._begin(policy, self.player.seed + 1)

    def _begin(self, policy: Policy, seed: int) -> None:
        from walker_tui.engine.player import Player  # Gymnasium would hold up the first frame

        has_own_view = policy.recipe.is_walker or policy.recipe.game
        with self._showing_failure():
            if self.player and not policy.recipe.is_walker:
                self.player.reset(seed)  # a new env would load its pictures again
            else:
                self.on_unmount()
                self.player = Player(policy.recipe, seed, drawn=not has_own_view)
            self._view = None
            self._show()

    def on_unmount(self) -> None:
        if self.player:
            self.player.close()

    def _show(self) -> None:
        assert self.player
        if self._view:
            self._view.follow(read_scene(self.player.env))
        elif self.player.recipe.is_walker:
            self._view = WalkerView(read_scene(self.player.env))
        elif not (self._trouble or self.player.recipe.game):
            self._take_frame(self.player)
        self.redraw()
        self.post_message(self.Played())

    def _take_frame(self, player: "Player") -> None:
        started, is_first = time.thread_time(), self._frame is None
        try:
            self._frame = player.frame()
        except WalkerError as error:
            self._trouble, self._frame = str(error), None  # it can still play unseen
        cost = 0.0 if is_first else time.thread_time() - started + self._picture_seconds
        self._frame_due_at = time.monotonic() + min(
            cost / self.FRAME_SHARE, LONGEST_CATCH_UP_SECONDS
        )

    @property
    def _caption(self) -> str:
        assert self.player
        if self.player.recipe.game:
            seat, plies = map(self.player.env.get_wrapper_attr, ("seat", "plies"))
            outcome = self.player.ending if self.player.ended else f"against {opponent_name(plies)}"
            return f"{MARKS[seat]} {outcome}"
        caption = f"step {self.player.steps}  reward {self.player.score:z.0f}"
        return f"{self.scene.distance:z.1f} m  {caption}" if self.scene else caption

    def paint(self, canvas: Canvas) -> None:
        words = self._trouble or ("" if self.player else "waiting for the first policy")
        for row, line in enumerate(wrap(words, max(canvas.columns - 2, 1)), bool(self.player)):
            canvas.label(1, row, line, "soil")
        if self._view:
            self._view.paint(canvas)
        if self.player and (game := self.player.recipe.game):
            paint_board(canvas, game, self.player.env.get_wrapper_attr("board"))
        if self.player:
            canvas.label(canvas.columns - len(self._caption) - 1, 0, self._caption, "caption")

    def picture(self, columns: int, rows: int) -> list[Strip]:
        if self._frame is None or rows < 2:
            return super().picture(columns, rows)
        started, blank = time.thread_time(), self.rich_style
        (caption,), strips = super().picture(columns, 1), []
        lines = picture_rows(self._frame, columns, rows - 1, not self.app.no_color)
        for line in lines + [[]] * (rows - 1 - len(lines)):
            spare = columns - Segment.get_line_length(line)
            padded = [Segment(" " * (spare // 2)), *line, Segment(" " * (spare - spare // 2))]
            strips.append(Strip(self.filtered([*Segment.apply_style(padded, blank)]), columns))
        self._picture_seconds = time.thread_time() - started
        return [caption, *strips]


class LiveStage(Stage):
    """During training. A walker that gets nowhere starts again, long before its time limit."""

    BORDER_TITLE = "The newest policy, in the stock env"
    FRAME_SHARE = 0.1
    PATIENCE_STEPS = 150
    LEAST_METRES = 0.5

    def __init__(self, newest_policy: Callable[[], Policy | None]) -> None:
        super().__init__(newest_policy)
        self._milestone = (0.0, 0)  # distance and step

    def on_stage_played(self) -> None:
        if self.player and self.scene:
            distance, steps = self._milestone
            if self.player.steps < steps or self.scene.distance > distance + self.LEAST_METRES:
                self._milestone = (self.scene.distance, self.player.steps)
            elif self.player.steps > steps + self.PATIENCE_STEPS:
                self._milestone = (0.0, 0)
                self.next_terrain()
