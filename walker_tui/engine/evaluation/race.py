"""A run's earlier policies, each in its own copy of one episode."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import policy_in
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import InputError
from walker_tui.report import count, duration
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.history import HISTORY, history_files
from walker_tui.runs.record import run_id_of

log = logging.getLogger(__name__)

MOST_RACERS = 24  # each takes its share of the processor in every frame


class Racer(NamedTuple):
    name: str  # its age, which is the time that it had trained for
    steps: int
    policy: Policy


def _age(steps: int, seconds: float) -> str:
    if not steps:
        return "start"
    decimals = 2 if seconds < 0.295 else 1 if seconds < 9.95 else 0  # early ones lie close together
    return duration(seconds) if seconds >= 60 else f"{seconds:.{decimals}f} s"


def read_racers(run: Path, own: Checkpoint, recipe: EnvRecipe) -> list[Racer]:
    """Youngest first. `own` is any checkpoint of the run."""
    racers = []
    for file in history_files(run):
        try:
            checkpoint = read_checkpoint(file)
            if run_id_of(checkpoint) != run_id_of(own):
                raise InputError(f"{file} is of another run")
            policy = replace(policy_in(checkpoint, file, recipe.code), recipe=recipe)
        except InputError as error:
            log.warning("%s, so it does not race", error)
            continue
        steps, seconds = checkpoint.progress["counts"]["steps"], checkpoint.progress["seconds"]
        racers.append(Racer(_age(steps, seconds.get("training", 0.0)), steps, policy))
    if not racers:
        raise InputError(f"{run / HISTORY} holds no policy; a run keeps them there as it trains")
    if len(racers) > MOST_RACERS:
        log.warning("Of %d policies, %d are chosen evenly to race", len(racers), MOST_RACERS)
        last = len(racers) - 1
        racers = [racers[round(n * last / (MOST_RACERS - 1))] for n in range(MOST_RACERS)]
    return _named_apart(racers)


def _named_apart(racers: list[Racer]) -> list[Racer]:
    """If two are of an age, all go by their steps."""
    for name in (lambda r: r.name, lambda r: count(r.steps), lambda r: f"{r.steps:,}"):
        if max(Counter(map(name, racers)).values()) == 1:
            break
    return [racer._replace(name=name(racer)) for racer in racers]


class Race:
    def __init__(self, racers: list[Racer], seed: int, *, drawn: bool = False) -> None:
        self.racers = racers
        self.players = [Player(racer.policy.recipe, seed, drawn=drawn) for racer in racers]

    def step(self) -> None:
        for racer, player in zip(self.racers, self.players, strict=True):
            if not player.ended:
                player.step(racer.policy)

    @property
    def has_ended(self) -> bool:
        return all(player.ended for player in self.players)

    @property
    def has_winner(self) -> bool:
        """One has ended with a higher score than any that plays on."""
        best = max(self.players, key=lambda player: (player.score, not player.ended))
        return best.ended

    def close(self) -> None:
        for player in self.players:
            player.close()
