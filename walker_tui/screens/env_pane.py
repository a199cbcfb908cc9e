"""A policy at play in its Gymnasium env, at real speed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from textwrap import wrap
from typing import TYPE_CHECKING, ClassVar

from rich.segment import Segment
from textual.message import Message
from textual.strip import Strip

from walker_tui.arrays import Array
from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.plugins import task_for
from walker_tui.plugins.base import Explanation
from walker_tui.report import explanations
from walker_tui.screens.canvas import Canvas, FramedDrawing
from walker_tui.screens.picture import picture_rows
from walker_tui.screens.view import VIEW_INKS, View, usual_caption

if TYPE_CHECKING:
    from walker_tui.engine.evaluation.player import Player

FRAMES_PER_SECOND = 23
LONGEST_CATCH_UP_SECONDS = 0.25


def _paint_message(canvas: Canvas, message: str, first_row: int) -> None:
    for row, line in enumerate(wrap(message, max(canvas.columns - 2, 1)), first_row):
        canvas.label(1, row, line, "muted")


class EnvPane(FramedDrawing):
    """Shows the task's view, or else the frames that the env renders."""

    INKS = (*VIEW_INKS, "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)
    FRAME_SHARE = 0.5  # of the time, at most, that an env's own frames may take

    class Played(Message):
        """The player has moved."""

    def __init__(self, newest_policy: Callable[[], Policy | None], seed: int = 0) -> None:
        super().__init__()
        self._newest_policy, self._seed = newest_policy, seed
        self.player: Player | None = None
        self.view: View | None = None
        self._frame: Array | None = None
        self._error, self._is_broken = "", False
        self.speed = 1.0
        self.is_paused = False
        self._steps_owed = self._frame_due_at = self._picture_seconds = 0.0
        self._ticked_at = time.perf_counter()

    def on_mount(self) -> None:
        self._tick()
        self.set_interval(1 / FRAMES_PER_SECOND, self._tick)

    def _tick(self) -> None:
        now = time.perf_counter()
        if now < self._frame_due_at:
            return
        seconds, self._ticked_at = min(now - self._ticked_at, LONGEST_CATCH_UP_SECONDS), now
        if self._is_broken or not self.display or (policy := self._newest_policy()) is None:
            return
        if self.player is None or not self._is_in_env_of(policy):
            self._begin(policy, self._seed)
        elif not self.is_paused:
            self._steps_owed += seconds * self.speed * self.player.steps_per_second
            steps, self._steps_owed = divmod(self._steps_owed, 1)
            self.play(int(steps))

    def _is_in_env_of(self, policy: Policy) -> bool:
        """A new run in the same app may have another env."""
        return bool(self.player and self.player.recipe.is_like(policy.recipe))

    @property
    def has_ended(self) -> bool:
        return bool(self.player and self.player.ended)

    @property
    def can_shove(self) -> bool:
        return bool(self.view and self.view.can_be_shoved)

    def shove(self, direction: int) -> None:
        if self.view and self.can_shove:
            self.view.was_shoved = True
            self.view.shove(direction)
            self.redraw()

    @contextmanager
    def _showing_failure(self) -> Iterator[None]:
        """An env that fails here takes neither the app nor the training with it."""
        try:
            yield
        except WalkerError as error:
            self._error, self._is_broken, self._frame = str(error), True, None
            self.redraw()

    def play(self, steps: int) -> None:
        """An episode's last step stays in view until the next call."""
        if not (self.player and steps and (policy := self._newest_policy())):
            return
        if self.has_ended:
            self.next_episode()
            return
        with self._showing_failure():
            self._advance(policy, steps)
            self._show()

    def _advance(self, policy: Policy, steps: int) -> None:
        assert self.player
        for _ in range(steps):
            if not self.player.ended:
                self.player.step(policy)
        if self.view:
            self.view.update()

    def next_episode(self) -> None:
        if self.player and (policy := self._newest_policy()):
            self._begin(policy, self.player.seed + 1)

    def _begin(self, policy: Policy, seed: int) -> None:
        with self._showing_failure():
            could_shove = self.can_shove
            self._open(policy, seed)
            if self.can_shove != could_shove:
                self.screen.refresh_bindings()
            self._show()

    def _open(self, policy: Policy, seed: int) -> None:
        # Imported here, because Gymnasium would hold up the first frame.
        from walker_tui.engine.evaluation.player import Player

        task = task_for(policy.env)
        view_class = task.view()
        if self.player and self._is_in_env_of(policy) and not task.needs_fresh_env:
            self.player.reset(seed)  # a new env would load its pictures again
        else:
            self._close()
            self.player = Player(policy.recipe, seed, drawn=view_class is None)
        self.view = view_class(self.player) if view_class else None

    def _close(self) -> None:
        if self.player:
            self.player.close()

    def on_unmount(self) -> None:
        self._close()

    def _show(self) -> None:
        assert self.player
        if not (self.view or self._error):
            self._take_frame(self.player)
        self.redraw()
        self.post_message(self.Played())

    def _take_frame(self, player: "Player") -> None:
        started, is_first = time.thread_time(), self._frame is None
        try:
            self._frame = player.frame()
        except WalkerError as error:
            self._error, self._frame = str(error), None  # it can still play unseen
        cost = 0.0 if is_first else time.thread_time() - started + self._picture_seconds
        wait = min(cost / self.FRAME_SHARE, LONGEST_CATCH_UP_SECONDS)
        self._frame_due_at = time.perf_counter() + wait

    def paint(self, canvas: Canvas) -> None:
        if self.player is None:
            _paint_message(canvas, self._error or "waiting for the next update", first_row=0)
            return
        _paint_message(canvas, self._error, first_row=1)
        if self.view:
            self._paint_view(canvas, self.view)
        caption = self.view.caption() if self.view else usual_caption(self.player)
        canvas.label(canvas.columns - len(caption) - 1, 0, caption, "caption")

    def _paint_view(self, canvas: Canvas, view: View) -> None:
        view.paint(canvas)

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


class LiveEnvPane(EnvPane, can_focus=True):
    """During training. An episode that gets nowhere is cut short, long before its time limit."""

    BORDER_TITLE = "The newest policy, in the stock env"
    FRAME_SHARE = 0.1

    def explanations(self) -> dict[str, Explanation]:
        return {"The newest policy": explanations.ENV}

    def on_env_pane_played(self) -> None:
        if self.view and self.view.is_stuck():
            self.next_episode()
