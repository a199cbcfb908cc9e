"""`replay --history` in the terminal."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from walker_tui.engine.evaluation.race import Race, Racer
from walker_tui.engine.policy import Policy
from walker_tui.plugins import task_for
from walker_tui.report import count, score_text
from walker_tui.report.formats import readable
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.panes import MUTED, lines
from walker_tui.screens.playback import PlaybackScreen
from walker_tui.screens.view import View

FOLLOW = Binding.Group("Follow")


class RacePane(EnvPane):
    """Its `player` and `view` are those of the racer that it follows."""

    def __init__(self, racers: list[Racer], seed: int) -> None:
        super().__init__(lambda: racers[-1].policy, seed)
        self.racers, self.followed = racers, len(racers) - 1
        self.race: Race | None = None
        self._views: list[View] = []

    @property
    def has_ended(self) -> bool:
        return bool(self.race and self.race.has_ended)

    def _open(self, policy: Policy, seed: int) -> None:
        self._close()
        view_class = task_for(policy.env).view()
        self.race = Race(self.racers, seed, drawn=view_class is None)
        self._views = [*map(view_class, self.race.players)] if view_class else []
        self._look_at_followed()

    def _close(self) -> None:
        if self.race:
            self.race.close()

    def _look_at_followed(self) -> None:
        assert self.race
        self.player = self.race.players[self.followed]
        self.view = self._views[self.followed] if self._views else None

    def follow(self, step: int) -> None:
        if self.race:
            self.followed = (self.followed + step) % len(self.racers)
            self._look_at_followed()
            self._show()

    def _advance(self, policy: Policy, steps: int) -> None:
        assert self.race
        moving = [view for view in self._views if not view.player.ended]
        for _ in range(steps):
            self.race.step()
        for view in moving:
            view.update()

    def _paint_view(self, canvas: Canvas, view: View) -> None:
        names = (racer.name for racer in self.racers)
        view.paint_race(canvas, dict(zip(names, self._views, strict=True)))

    def shove(self, direction: int) -> None:
        """All of them, so that the race stays fair."""
        for view in self._views:
            view.was_shoved = True
            view.shove(direction)
        self.redraw()


class RaceScreen(PlaybackScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "up", "follow(1)", "Follow", tooltip="Follow a policy that trained longer", group=FOLLOW
        ),
        Binding(
            "down", "follow(-1)", "Follow", tooltip="Follow one that trained less", group=FOLLOW
        ),
    ]

    def __init__(self, racers: list[Racer], source: str, seed: int) -> None:
        self._pane = RacePane(racers, seed)
        super().__init__(self._pane)
        self._source, self._env = readable(source), racers[0].policy.env

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        with Horizontal():
            yield self._pane
            yield Static(id="standings")
        yield KeyBar(["Step", "Full", "Shove"])

    def _show_figures(self) -> None:
        pane = self._pane
        if pane.race is None:
            return
        pane.is_paused |= pane.has_ended
        self._write_status((task_for(self._env).view() or View).seed_label, self._source)
        rows = []
        for number, (racer, player) in enumerate(zip(pane.racers, pane.race.players, strict=True)):
            figures = f"{count(racer.steps):>5} {score_text(player.score, self._env):>7}"
            text = f"{racer.name:>6} {figures} {player.ending if player.ended else '':9}"
            style = "bold reverse" if number == pane.followed else MUTED if player.ended else ""
            rows.append(Content.styled(text, style))
        heading = Content.styled(f"{'Age':>6} Steps  Return", "bold")
        self._write("standings", lines([heading, *reversed(rows)]))

    def action_follow(self, step: int) -> None:
        self._pane.follow(step)
