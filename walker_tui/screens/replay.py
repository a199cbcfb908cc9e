"""The replay screen: one policy, and what it does at each step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from walker_tui.engine.lineup import Lineup
from walker_tui.engine.policy import Policy
from walker_tui.envs.actions import ActionBounds, Actions, Choices, CompositeActions
from walker_tui.plugins import task_for
from walker_tui.report import MISSING, score_text
from walker_tui.report.formats import readable
from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.gauges import Reading, gauges
from walker_tui.screens.key_bar import KeyBar
from walker_tui.screens.panes import Row, table
from walker_tui.screens.playback import PlaybackScreen
from walker_tui.screens.view import View

if TYPE_CHECKING:
    from walker_tui.engine.evaluation.player import Player

FEWEST_ROWS, BORDER_ROWS = 4, 2  # of the readouts, which may grow to a third of the screen


def _readout(name: str, title: str) -> Static:
    readout = Static(id=name)
    readout.border_title = title
    return readout


def _policy_rows(lineup: Lineup, player: "Player") -> list[Row]:
    table_rows, rows = lineup.agents.rows(player.observation), []
    for name, members in lineup.roster.members.items():
        own = table_rows[members]
        score = score_text(float(own["score"].mean()), player.recipe.id)
        who = " (script)" if name in lineup.scripted else ""
        present = f"{int(own['is_present'].sum())} of {len(own)}"
        rows.append((f"{name}{who}", f"{present} play, return {score}"))
    return list(rows)


def _action_rows(space: Actions, action: Any) -> list[Row]:
    if isinstance(space, Choices):
        choices = f" of {space.first} to {space.first + space.size - 1}"
        return [("Choice", f"{MISSING if action is None else action}{choices}")]
    assert isinstance(space, CompositeActions)
    return [
        (
            part.name.removeprefix("action."),
            MISSING if action is None else " ".join(f"{x:.3g}" for x in action[columns]),
        )
        for part, columns in space.columns
    ]


def _readings(space: ActionBounds, names: Sequence[str], action: Any) -> list[Reading]:
    centre, half_range = space.centre_and_half_range.reshape(2, -1)
    values = centre if action is None else np.ravel(action)
    shares = ((values - centre) / np.maximum(half_range, 1e-9)).clip(-1, 1)
    names = names or [f"#{n}" for n in range(space.size)]
    return [Reading(*each) for each in zip(names, shares, values, strict=True)]


class ReplayScreen(PlaybackScreen):
    def __init__(self, policy: Policy, source: str, seed: int, episodes: int | None) -> None:
        super().__init__(EnvPane(lambda: policy, seed))
        self._policy, self._source = policy, readable(source)
        self._last_seed = None if episodes is None else seed + episodes - 1
        self._view_class = task_for(policy.env).view() or View
        self._scores: dict[int, float] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield self._env_pane
        with Horizontal(id="readouts"):
            yield _readout("actions", "Policies" if self._policy.lineup else "Actions")
            if self._view_class.details_title:
                yield _readout("details", self._view_class.details_title)
            yield _readout("reward", "Reward")
        yield KeyBar(["Step", "Next"])

    def _show_figures(self) -> None:
        pane, player = self._env_pane, self._env_pane.player
        if player is None:
            return
        if player.ended:
            if not (pane.view and pane.view.was_shoved):
                self._scores[player.seed] = player.score
            if player.seed == self._last_seed:
                pane.is_paused = True
        self._write_status(self._view_class.seed_label, self._source)

        self._write_actions(player)
        if pane.view and pane.view.details_title:
            self._write("details", table(pane.view.detail_rows()))

        scores = list(self._scores.values())
        episode = "Shoved" if pane.view and pane.view.was_shoved else "Episode"
        rewards = {"This step": player.reward, episode: player.score}
        if scores:
            rewards |= {"Last": scores[-1], f"Mean of {len(scores)}": sum(scores) / len(scores)}
        env = self._policy.env
        self._write("reward", table((name, score_text(x, env)) for name, x in rewards.items()))

    def _write_actions(self, player: "Player") -> None:
        box, lineup, space = self.query_one("#actions"), self._policy.lineup, self._policy.actions
        room = max(FEWEST_ROWS, self.size.height // 3 - BORDER_ROWS)
        if lineup or not isinstance(space, ActionBounds):
            rows = _policy_rows(lineup, player) if lineup else _action_rows(space, player.action)
            content, shown, count = table(rows[:room]), len(rows[:room]), len(rows)
        else:
            readings = _readings(space, self._view_class.action_names, player.action)
            (content, shown), count = gauges(readings, box.size.width, room), len(readings)
        self._write("actions", content)
        if box.border_subtitle != (note := f"{shown} of {count}" if shown < count else ""):
            box.border_subtitle = note
        height = max(FEWEST_ROWS, content.plain.count("\n") + 1) + BORDER_ROWS
        self.query_one("#readouts").styles.height = height
