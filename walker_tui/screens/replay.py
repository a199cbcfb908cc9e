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
from walker_tui.model.actions import Choices
from walker_tui.report import MISSING
from walker_tui.screens.panes import MUTED, Row, stated, table
from walker_tui.screens.stage import Stage

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
JOINTS = ("Left hip", "Left knee", "Right hip", "Right knee")
GAUGE_REACH = 8


def gauge(share: float) -> Content:
    """A bar that grows from the middle, for -1 to 1."""
    cells = round(abs(share) * GAUGE_REACH)
    drawn, rest = ("█" * cells, "$text-primary"), ("·" * (GAUGE_REACH - cells), MUTED)
    other = ("·" * GAUGE_REACH, MUTED)
    return Content.assemble(
        *((rest, drawn, "│", other) if share < 0 else (other, "│", drawn, rest))
    )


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
        self._policy, self._source = policy, source
        self._last_seed = None if episodes is None else seed + episodes - 1
        self._stage = Stage(lambda: policy, seed)
        self._scores: dict[int, float] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._stage
        with Horizontal(id="readouts"):
            for title in ("Actions", "Contacts", "Reward"):
                readout = Static(id=title.lower())
                readout.border_title = title
                readout.display = title != "Contacts" or self._policy.recipe.is_walker
                yield readout
        yield Footer(compact=True, show_command_palette=False)

    def on_stage_played(self) -> None:
        stage, player = self._stage, self._stage.player
        if player is None:
            return
        if player.ended:
            self._scores[player.seed] = player.score
            stage.is_paused |= player.seed == self._last_seed
        state = stated("paused" if stage.is_paused else "playing")
        setting = "terrain" if player.recipe.is_walker else "seed"
        where = f" {stage.speed:g}×  {setting} {player.seed}  {self._source}"
        self._write("status", Content.assemble(("walker-tui replay  ", "bold"), state, where))

        self._write("actions", table(self._action_rows(player.action)))

        feet = zip(("Left", "Right"), stage.scene.feet_down if stage.scene else (), strict=False)
        down, up = Content.styled("● down", "$text-success"), Content("○ up")
        self._write("contacts", table((side, down if is_down else up) for side, is_down in feet))

        scores = list(self._scores.values())
        rewards: list[Row] = [
            ("This step", f"{player.reward:+.3f}"),
            ("Episode", f"{player.score:.1f}"),
        ]
        if scores:
            rewards += [
                ("Last", f"{scores[-1]:.1f}"),
                (f"Mean of {len(scores)}", f"{sum(scores) / len(scores):.1f}"),
            ]
        self._write("reward", table(rewards))

    def _action_rows(self, action: Any) -> list[Row]:
        space = self._policy.actions
        if isinstance(space, Choices):
            choices = f" of {space.first} to {space.first + space.size - 1}"
            return [("Choice", f"{MISSING if action is None else action}{choices}")]
        centre, reach = space.centre_and_reach.reshape(2, -1)
        values = centre if action is None else np.ravel(action)
        shares = ((values - centre) / np.maximum(reach, 1e-9)).clip(-1, 1)
        names = JOINTS if self._policy.recipe.is_walker else [f"#{n}" for n in range(space.size)]
        rows = zip(names, shares, values, strict=True)
        return [(name, gauge(share) + f" {value:+.2f}") for name, share, value in rows]

    def _write(self, name: str, content: Content) -> None:
        self.query_one(f"#{name}", Static).update(content, layout=False)

    def action_pause(self) -> None:
        self._stage.is_paused = not self._stage.is_paused
        if self._stage.player and self._stage.player.ended:
            self._stage.next_terrain()
        self.on_stage_played()

    def action_step(self) -> None:
        self._stage.is_paused = True
        self._stage.play(1)

    def action_speed(self, change: int) -> None:
        self._stage.speed = SPEEDS[
            min(max(SPEEDS.index(self._stage.speed) + change, 0), len(SPEEDS) - 1)
        ]
        self.on_stage_played()

    def action_next(self) -> None:
        self._stage.next_terrain()
