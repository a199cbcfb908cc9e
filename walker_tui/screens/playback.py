"""What the replay and the race have in common."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.panes import stated
from walker_tui.screens.shoving import SHOVE_BINDINGS

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
SPEED = Binding.Group("Speed")


class PlaybackScreen(Screen[None]):
    """The keys for an env pane that is played like a film."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,space", "pause", "Pause", tooltip="Pause or play"),
        Binding("full_stop,right", "step", "Step", tooltip="Pause, and take a single step"),
        Binding("plus,equals_sign,up", "speed(1)", "Speed", tooltip="Play faster", group=SPEED),
        Binding("minus,down", "speed(-1)", "Speed", tooltip="Play slower", group=SPEED),
        Binding("n", "next", "Next", tooltip="Skip to the next episode"),
        *SHOVE_BINDINGS,
        Binding("f", "fill", "Full", tooltip="Fill the screen with the env, or go back"),
    ]

    def __init__(self, env_pane: EnvPane) -> None:
        super().__init__()
        self._env_pane = env_pane

    def on_env_pane_played(self) -> None:
        self._show_figures()

    def _show_figures(self) -> None:
        raise NotImplementedError

    def _write(self, name: str, content: Content) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=False)

    def _write_status(self, seed_label: str, source: str) -> None:
        pane = self._env_pane
        state = stated("paused" if pane.is_paused else "playing")
        where = f" {pane.speed:g}×  {seed_label} {pane.player and pane.player.seed}  {source}"
        self._write("status", Content.assemble(("walker-tui replay  ", "bold"), state, where))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "shove" or self._env_pane.can_shove

    def action_pause(self) -> None:
        self._env_pane.is_paused = not self._env_pane.is_paused
        if self._env_pane.has_ended:
            self._env_pane.next_episode()
        self._show_figures()

    def action_step(self) -> None:
        self._env_pane.is_paused = True
        self._env_pane.play(1)

    def action_speed(self, change: int) -> None:
        index = SPEEDS.index(self._env_pane.speed) + change
        self._env_pane.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]
        self._show_figures()

    def action_next(self) -> None:
        self._env_pane.next_episode()

    def action_shove(self, direction: int) -> None:
        self._env_pane.shove(direction)

    def action_fill(self) -> None:
        self.toggle_class("filled")
