"""PettingZoo's and OpenSpiel's games for two, learned by self-play with any algorithm.

A recipe's variant is its opponents, by their strength. None is the usual ones, and
with () the env has both seats.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from walker_tui.envs.device_env import DeviceEnv
from walker_tui.envs.features import Features
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.rules import MOVES_AGAIN, Rules
from walker_tui.errors import InputError
from walker_tui.plugins import all_algorithms
from walker_tui.plugins.algorithm import Algorithm
from walker_tui.plugins.base import ChartSpec, Explanation, SharesChartSpec, TunedPreset
from walker_tui.plugins.task import ExactScore, Rows, Task
from walker_tui.structs import Field
from walker_tui.tasks.games.catalogue import game_of, is_game, playable_game, usual_id
from walker_tui.tasks.games.config import GamesConfig
from walker_tui.tasks.games.device_env import (
    CheckersEnv,
    ConnectFour,
    KuhnPoker,
    LeducPoker,
    TicTacToe,
)
from walker_tui.tasks.games.game import EXPLOITABILITY, FIXED_OPPONENTS, RECORD
from walker_tui.tasks.games.poker import Poker

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec
    from textual.screen import Screen

    from walker_tui.cl.device import Device
    from walker_tui.engine.policy import Policy
    from walker_tui.engine.training.resources import Resources
    from walker_tui.engine.training.trainer import Trainer
    from walker_tui.engine.validation.finding import Finding
    from walker_tui.screens.view import View

# Those that count only where the learner has an opponent.
OPPONENT_KEYS = (
    *(f"self_play.{key}" for key in ("pool_size", "pool_interval", "newest_share")),
    *("self_play.random_moves", "self_play.material_coef", "reward.scale"),
)


def _record_chart(opponent: str) -> SharesChartSpec:
    labels = {f"{result}_{opponent}": result for result in ("wins", "losses", "draws")}
    explanation = Explanation(
        f"The policy trains against itself, and now and then plays a fixed opponent: {opponent}. "
        "These are the shares of those games that it wins, loses and draws.",
        "The losses fall towards zero. Against perfect play, a draw is the best result.",
        "Play it yourself with `walker-tui replay --play`.",
    )
    return SharesChartSpec("Record", labels, f"against {opponent}", explanation)


ELO = Explanation(
    "The network plays an earlier copy of itself, without a search, and the result gives its Elo "
    "rating. The first copy has 0, and a lead of 200 means three points in four.",
    "It rises quickly at first, and then more slowly. It is noisy, because a match is short.",
    "If it has stopped rising, more steps will add little. Try a larger network.",
)

EXPLOITABILITY_CHART = ChartSpec(
    "Exploitability",
    EXPLOITABILITY,
    "exploitability",
    Explanation(
        "This is how much an opponent who knew the policy, but not its cards, could win from it in "
        "a hand. It is computed exactly, from every way in which the game can go. The Return tab "
        "shows what the policy wins from a random player.",
        "It falls towards zero, which is perfect play. Lower is better.",
        "If it has stopped falling, try a larger network or a lower learning rate.",
    ),
    is_score=True,
)


class BoardGames(Task[GamesConfig]):
    device_envs = (ConnectFour, TicTacToe, CheckersEnv, KuhnPoker, LeducPoker)

    def owns(self, env_id: str) -> bool:
        return is_game(env_id)

    def usual_id(self, env_id: str) -> str:
        return usual_id(env_id)

    # The config

    config_keys = GamesConfig
    preset = "games"
    later_keys = ("torso",)
    tuned_presets = (
        *map(TunedPreset, ("tictactoe", "connect-four", "checkers")),
        *(TunedPreset(name, also_for=("open_spiel/chess",)) for name in ("chess", "rainbow-chess")),
    )

    def config_problems(self, config: GamesConfig) -> Iterable[tuple[str, str]]:
        if config.max_steps and self.owns(config.env):
            yield "max_steps", "a game has no max_steps"
        if config.wrappers and self.owns(config.env):
            yield "wrappers", "a game takes no wrappers, since both players share its board"

    def idle_keys(self, config: GamesConfig) -> Iterable[tuple[str, str]]:
        if all_algorithms()[config.algorithm].plays_both_sides:
            reason = f"{config.algorithm} plays both sides, and learns from the result alone"
            yield from ((key, reason) for key in OPPONENT_KEYS)
        elif not game_of(config.recipe()).counts_material:
            yield "self_play.material_coef", f"{config.env} has no count of material"

    # The stock env

    def env_spec(self, recipe: EnvRecipe) -> EnvSpec:
        from gymnasium.envs.registration import EnvSpec

        for key in sorted(recipe.kwargs.keys() & {"name", "opponents"}):  # which our env takes
            raise InputError(f"env_kwargs.{key} cannot be set for a game")
        game = playable_game(recipe)
        opponents = game.fixed_opponents if recipe.variant is None else recipe.variant
        kwargs = {"name": recipe.id} | ({"opponents": opponents} if opponents else {})
        entry = f"walker_tui.tasks.games.env:{'Match' if opponents else 'BothSeats'}"
        return EnvSpec(recipe.name, entry, max_episode_steps=game.longest, kwargs=kwargs)

    def exact_score(self, recipe: EnvRecipe) -> ExactScore | None:
        if not (tree := playable_game(recipe).tree):
            return None

        def exploitability(policy: Policy) -> float:
            return tree.exploitability(policy.flat_probabilities(tree.observations, tree.legal))

        return ExactScore(EXPLOITABILITY, exploitability)

    def with_opponent(self, recipe: EnvRecipe, strength: int) -> EnvRecipe:
        if strength > (most := playable_game(recipe).most_strength):
            raise InputError(f"--opponent is {strength}, but {recipe.id} allows {most}")
        return replace(recipe, variant=(strength,))

    # Training

    info_fields = (Field(MOVES_AGAIN, dtype="i4"),)
    may_level_off = True  # once the fixed opponents are outplayed

    def observes_bytes(self, recipe: EnvRecipe) -> bool:
        return game_of(recipe).observes_bytes

    def features(self, recipe: EnvRecipe) -> Features | None:
        return game_of(recipe).features

    def turn_feature(self, recipe: EnvRecipe) -> Features | None:
        return game_of(recipe).turn_feature

    def rules(self, recipe: EnvRecipe) -> Rules:
        return playable_game(recipe)

    def trainer(
        self, algorithm: Algorithm[Any], config: GamesConfig, resources: Resources
    ) -> Trainer[GamesConfig]:
        from walker_tui.tasks.games.one_seat import OneSeat
        from walker_tui.tasks.games.self_play import SelfPlay

        recipe = resources.facts.recipe
        game, boards = playable_game(recipe), resources.envs(replace(recipe, variant=()))
        if config.max_episodes and game.tree:
            raise InputError(f"max_episodes is set, but {recipe.id} counts none: use steps")
        seat = None if algorithm.plays_both_sides else OneSeat(boards, game)
        resources.task_envs = seat or boards
        return SelfPlay(algorithm.trainer(config, resources), seat, game)

    def check_device_env(self, device: Device, kind: DeviceEnv) -> Iterable[Finding]:
        from walker_tui.tasks.games.checks import check_game
        from walker_tui.tasks.games.poker_checks import check_poker

        return (check_poker if isinstance(game_of(kind.facts.recipe), Poker) else check_game)(
            device, kind
        )

    # Reports

    score_decimals = 2
    charts = (
        *map(_record_chart, FIXED_OPPONENTS),
        ChartSpec("Elo", "elo", "Elo rating", ELO),
        EXPLOITABILITY_CHART,
    )

    def library(self, env_id: str) -> str:
        return "OpenSpiel" if game_of(EnvRecipe(env_id)).is_open_spiel else "PettingZoo"

    def record_rows(self, metrics: Mapping[str, float]) -> Rows:
        from walker_tui.report.formats import significant

        if EXPLOITABILITY in metrics:
            return [("Latest", f"exploitability {significant(metrics[EXPLOITABILITY])}")]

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
