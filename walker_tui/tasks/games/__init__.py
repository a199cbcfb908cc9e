"""Tic-tac-toe and Connect Four, learned by self-play with any algorithm.

A recipe's variant is its opponents, by the plies that they search. None is the usual two, and
with () the env has both seats.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.plugins.algorithm import Algorithm
from walker_tui.plugins.base import Explanation, SharesChartSpec, TunedPreset
from walker_tui.plugins.task import Rows, Task
from walker_tui.tasks.games.config import GamesConfig
from walker_tui.tasks.games.device_env import ConnectFour, TicTacToe
from walker_tui.tasks.games.rules import FIXED_OPPONENTS, GAMES, RANDOM, RECORD

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec
    from textual.screen import Screen

    from walker_tui.cl.device import Device
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.screens.view import View


def _record_chart(opponent: str) -> SharesChartSpec:
    labels = {f"{result}_{opponent}": result for result in ("wins", "losses", "draws")}
    explanation = Explanation(
        f"The policy trains against itself, and now and then plays a fixed opponent: {opponent}. "
        "These are the shares of those games that it wins, loses and draws.",
        "The losses fall towards zero. Against perfect play, a draw is the best result.",
        "Play it yourself with `walker-tui replay --play`.",
    )
    return SharesChartSpec("Record", labels, f"against {opponent}", explanation)


class BoardGames(Task[GamesConfig]):
    device_envs = (ConnectFour, TicTacToe)

    def owns(self, env_id: str) -> bool:
        """They are not in Gymnasium's registry, so no `module:` id is one of them."""
        return env_id in GAMES

    # The config

    config_keys = GamesConfig
    preset = "games"
    tuned_presets = (TunedPreset("tictactoe"), TunedPreset("connect-four"))

    def config_problems(self, config: GamesConfig) -> Iterable[tuple[str, str]]:
        if config.max_steps and self.owns(config.env):
            yield "max_steps", "a game has no max_steps"
        if config.wrappers and self.owns(config.env):
            yield "wrappers", "a game takes no wrappers, since both players share its board"

    # The stock env

    def env_spec(self, recipe: EnvRecipe) -> EnvSpec:
        from gymnasium.envs.registration import EnvSpec

        game = GAMES[recipe.id]
        opponents = (RANDOM, game.search_plies) if recipe.variant is None else recipe.variant
        kwargs = {"name": recipe.id} | ({"opponents": opponents} if opponents else {})
        entry = f"walker_tui.tasks.games.env:{'Match' if opponents else 'BothSeats'}"
        return EnvSpec(recipe.id, entry, max_episode_steps=game.cells, kwargs=kwargs)

    def with_opponent(self, recipe: EnvRecipe, strength: int) -> EnvRecipe:
        if strength > (most := GAMES[recipe.id].most_plies):
            raise InputError(f"--opponent is {strength}, but {recipe.id} allows {most}")
        return replace(recipe, variant=(strength,))

    # Training

    observes_bytes = True
    may_level_off = True  # once the fixed opponents are outplayed

    def features(self, recipe: EnvRecipe) -> Features | None:
        return GAMES[recipe.id].line_counts

    def trainer(
        self, algorithm: Algorithm[Any], config: GamesConfig, resources: Resources
    ) -> Trainer[GamesConfig]:
        from walker_tui.tasks.games.self_play import OneSeat, SelfPlay

        game, both_seats = GAMES[config.env], replace(resources.facts.recipe, variant=())
        resources.task_envs = seat = OneSeat(resources.envs(both_seats), game)
        return SelfPlay(algorithm.trainer(config, resources), seat, game)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding]:
        from walker_tui.tasks.games.checks import check_game

        return check_game(device, kind)

    # Reports

    library = "PettingZoo"
    score_decimals = 2
    charts = tuple(map(_record_chart, FIXED_OPPONENTS))

    def record_rows(self, metrics: Mapping[str, float]) -> Rows:
        def record(opponent: str) -> str:
            return " ".join(f"{r[0].upper()} {metrics[f'{r}_{opponent}']:.0%}" for r in RECORD)

        played = (opponent for opponent in FIXED_OPPONENTS if f"wins_{opponent}" in metrics)
        return [(f"vs {opponent}", record(opponent)) for opponent in played]

    def ending(self, reward: float, info: Mapping[str, Any]) -> str:
        return str(info["ending"])

    # Screens

    def view(self) -> type[View]:
        from walker_tui.tasks.games.view import BoardView

        return BoardView

    has_opponent = True

    def play_screen(self, policy: Policy, source: str) -> Screen[None]:
        from walker_tui.tasks.games.play_screen import GameScreen

        return GameScreen(policy, source)
