"""Which ids are games, and the `Game` that each stands for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.errors import InputError, unnamed_module
from walker_tui.tasks.games.checkers import CHECKERS, Checkers
from walker_tui.tasks.games.chess_game import CHESS, Chess
from walker_tui.tasks.games.game import OPEN_SPIEL, Game
from walker_tui.tasks.games.line_games import GAMES
from walker_tui.tasks.games.poker import KUHN, LEDUC, Poker

NAMESPACES = (OPEN_SPIEL, "classic/", "pettingzoo/")  # the last is for a user's own
KNOWN: dict[str, Game] = {**GAMES, CHECKERS: Checkers(CHECKERS), CHESS: Chess(CHESS)}
KNOWN |= {name: Poker(name) for name in (KUHN, LEDUC)}
SHORT_NAMES = ("chess_v6", "go_v6", *GAMES)  # as PettingZoo's modules are called


def is_game(env_id: str) -> bool:
    return env_id in SHORT_NAMES or registered_name(env_id).startswith(NAMESPACES)


def usual_id(env_id: str) -> str:
    """PettingZoo takes `_v3` and `-v3` alike. The two released games keep their short names."""
    if not (parts := re.fullmatch(r"(?:classic/)?(\w+)[-_](v\d+)", env_id)):
        return env_id
    short = "_".join(parts.groups())
    return short if short in GAMES else f"classic/{'-'.join(parts.groups())}"


@cache
def _plain(name: str) -> Game:
    return KNOWN.get(usual_id(name)) or Game(name)


def game_named(name: str, kwargs: Mapping[str, Any]) -> Game:
    if not kwargs:
        return _plain(name)
    # Parameters change an OpenSpiel game's rules, so ours no longer stand for it.
    return replace(Game(name) if _plain(name).is_open_spiel else _plain(name), kwargs=kwargs)


def game_of(recipe: EnvRecipe) -> Game:
    return game_named(
        recipe.id, {k: v for k, v in recipe.kwargs.items() if k != "max_episode_steps"}
    )


def playable_game(recipe: EnvRecipe) -> Game:
    """One whose module may be imported."""
    if ":" in recipe.id and not recipe.may_import:
        raise InputError(unnamed_module(recipe.id))
    return game_of(recipe)
