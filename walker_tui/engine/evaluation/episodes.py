"""Whole episodes for the record, one after another in one env, as a user's own loop plays them."""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.recipe import EnvRecipe, registered_name
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import EnvError
from walker_tui.host.episode_info import numbers_in
from walker_tui.host.making import describe
from walker_tui.plugins import task_for
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.opening import open_checkpoint
from walker_tui.runs.record import record_of

log = logging.getLogger(__name__)


class Side(NamedTuple):
    """Mean returns of one policy's agents against the scripts."""

    policy: str
    own: float
    of_script: float  # in its place


class EpisodeResult(NamedTuple):
    score: float
    length: int
    ending: str
    details: Any  # from `Task.episode_details`
    was_cut: bool = False
    info: Mapping[str, float] = {}  # the numbers in its last step's
    side: Side | None = None


class Scorer:
    def __init__(self, recipe: EnvRecipe, first_seed: int, cut_at: int | None) -> None:
        """`cut_at` comes from `cut_for`."""
        self._task, self._cut_at = task_for(recipe.id), cut_at
        self._player = Player(recipe, first_seed)

    def play(self, policy: Policy, seed: int) -> EpisodeResult:
        player = self._player
        if player.steps or player.seed != seed:
            if self._task.needs_fresh_env:
                player.close()
                player = self._player = Player(player.recipe, seed)
            else:
                player.reset(seed)
        player.cut_at = player.cut_at and self._cut_at
        while not player.ended:
            player.step(policy)
        if not math.isfinite(player.score):
            raise EnvError(f"env {policy.env!r} returned a reward that is NaN or infinite")
        details = self._task.episode_details(player.env)
        info = numbers_in(player.info)
        return EpisodeResult(
            player.score, player.steps, player.ending, details, player.was_cut, info
        )

    def test(self, policy: Policy, seed: int) -> EpisodeResult:
        """Rival policies take the seeds in turn, and each scores its lead over its script."""
        if not (policy.lineup and policy.lineup.roster.are_rivals):
            return self.play(policy, seed)
        names = policy.policy_names
        lineup = policy.lineup.alone(name := policy.lineup.scored or names[seed % len(names)])
        own, scripted = (
            self.play(replace(policy, lineup=each), seed)
            for each in (lineup, lineup.all_scripted())
        )
        lead = float(lineup.lead(own.score, scripted.score))
        return own._replace(score=lead, side=Side(name, own.score, scripted.score))

    def close(self) -> None:
        self._player.close()


def cut_for(facts: EnvFacts) -> int | None:
    """The step at which to cut a scored episode. None if the env has a time limit."""
    if facts.step_limit:
        return None
    with closing(Player(facts.recipe, 0)) as player:
        return player.measure_cut()


def cut_remark(episodes: Sequence[EpisodeResult]) -> str | None:
    if not (cut := [episode for episode in episodes if episode.was_cut]):
        return None
    return (
        f"The env has no time limit, and episodes were cut at {cut[0].length:,} steps. "
        "To choose the limit, train with --set env_kwargs.max_episode_steps=N"
    )


def read_playable(path: Path, env: str | None, code: UserCode = NO_CODE) -> tuple[Policy, EnvFacts]:
    """Refuses a policy whose env cannot be made, or does not fit it."""
    file = find_checkpoint(path.expanduser())
    policy = read_policy(file, env, code)
    facts = describe(policy.recipe)
    policy.check_fits(facts)
    checkpoint = open_checkpoint(file)
    is_own_env = registered_name(checkpoint.config.get("env", "")) == policy.recipe.name
    if is_own_env and (warning := facts.warning_if_not(record_of(checkpoint, file).env_identity)):
        log.warning("%s", warning)
    return replace(policy, recipe=facts.recipe), facts
