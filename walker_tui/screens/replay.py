"""The replay screen: one policy, and what it does at each step."""

from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static

from walker_tui.engine.policy import Policy
from walker_tui.envs.actions import Choices
from walker_tui.plugins import task_for
from walker_tui.report import MISSING, score_text
from walker_tui.report.formats import readable
from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.panes import MUTED, Row, stated, table
from walker_tui.screens.view import View

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
GAUGE_CELLS = 8  # on each side


def gauge(share: float) -> Content:
    """A bar that grows from the middle, for -1 to 1."""
    cells = round(abs(share) * GAUGE_CELLS)
    drawn, rest = ("█" * cells, "$text-primary"), ("·" * (GAUGE_CELLS - cells), MUTED)
    other = ("·" * GAUGE_CELLS, MUTED)
    if share < 0:
        return Content.assemble(rest, drawn, "│", other)
    return Content.assemble(other, "│", drawn, rest)


def _readout(name: str, title: str) -> Static:
    readout = Static(id=name)
    readout.border_title = title
    return readout


class ReplayScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,space", "pause", "Pause", tooltip="Pause or play"),
        Binding("full_stop,right", "step", "Step", tooltip="Pause, and take a single step"),
        Binding("plus,equals_sign,up", "speed(1)", "Faster", tooltip="Play faster"),
        Binding("minus,down", "speed(-1)", "Slower", tooltip="Play slower"),
        Binding("n", "next", "Next", tooltip="Skip to the next episode"),
    ]

    def __init__(self, policy: Policy, source: str, seed: int, episodes: int | None) -> None:
        super().__init__()
        self._policy, self._source = policy, readable(source)
        self._last_seed = None if episodes is None else seed + episodes - 1
        self._env_pane = EnvPane(lambda: policy, seed)
        self._view_class = task_for(policy.env).view() or View
        self._scores: dict[int, float] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._env_pane
        with Horizontal(id="readouts"):
            yield _readout("actions", "Actions")
            if self._view_class.details_title:
                yield _readout("details", self._view_class.details_title)
            yield _readout("reward", "Reward")
        yield Footer(compact=True, show_command_palette=False)

    def on_env_pane_played(self) -> None:
        pane, player = self._env_pane, self._env_pane.player
        if player is None:
            return
        if player.ended:
            self._scores[player.seed] = player.score
            if player.seed == self._last_seed:
                pane.is_paused = True
        state = stated("paused" if pane.is_paused else "playing")
        episode = f"{self._view_class.seed_label} {player.seed}"
        where = f" {pane.speed:g}×  {episode}  {self._source}"
        self._write("status", Content.assemble(("walker-tui replay  ", "bold"), state, where))

        self._write("actions", table(self._action_rows(player.action)))
        if pane.view and pane.view.details_title:
            self._write("details", table(pane.view.detail_rows()))

        scores = list(self._scores.values())
        rewards = {"This step": player.reward, "Episode": player.score}
        if scores:
            rewards |= {"Last": scores[-1], f"Mean of {len(scores)}": sum(scores) / len(scores)}
        env = self._policy.env
        self._write("reward", table((name, score_text(x, env)) for name, x in rewards.items()))

    def _action_rows(self, action: Any) -> list[Row]:
        space = self._policy.actions
        if isinstance(space, Choices):
            choices = f" of {space.first} to {space.first + space.size - 1}"
            return [("Choice", f"{MISSING if action is None else action}{choices}")]
        centre, half_range = space.centre_and_half_range.reshape(2, -1)
        values = centre if action is None else np.ravel(action)
        shares = ((values - centre) / np.maximum(half_range, 1e-9)).clip(-1, 1)
        names = self._view_class.action_names or [f"#{n}" for n in range(space.size)]
        rows = zip(names, shares, values, strict=True)
        return [(name, gauge(share) + f" {value:+.2f}") for name, share, value in rows]

    def _write(self, name: str, content: Content) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=False)

    def action_pause(self) -> None:
        self._env_pane.is_paused = not self._env_pane.is_paused
        if self._env_pane.player and self._env_pane.player.ended:
            self._env_pane.next_episode()
        self.on_env_pane_played()

    def action_step(self) -> None:
        self._env_pane.is_paused = True
        self._env_pane.play(1)

    def action_speed(self, change: int) -> None:
        index = SPEEDS.index(self._env_pane.speed) + change
        self._env_pane.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]
        self.on_env_pane_played()

    def action_next(self) -> None:
        self._env_pane.next_episode()
