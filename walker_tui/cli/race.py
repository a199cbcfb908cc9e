"""`replay --history`."""

import logging
from contextlib import closing
from pathlib import Path

import numpy as np

from walker_tui.cli.terminal import show_screen
from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.evaluation.race import Race, Racer, read_racers
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.report import count, score_text
from walker_tui.runs.history import history_files
from walker_tui.runs.opening import open_checkpoint

log = logging.getLogger(__name__)


def run_race(file: Path, recipe: EnvRecipe, seed: int, video: Path | None, in_app: bool) -> int:
    """`file` is any checkpoint of the run."""
    run = file.parent.parent if file in history_files(file.parent.parent) else file.parent
    racers = read_racers(run, open_checkpoint(file), recipe)
    if video:
        _record(run, racers, seed, video)
    elif in_app:
        from walker_tui.screens.race import RaceScreen

        return show_screen(RaceScreen(racers, str(run), seed))[0]
    else:
        _print_results(racers, seed)
    return 0


def _print_results(racers: list[Racer], seed: int) -> None:
    with closing(Race(racers, seed)) as race:
        while not race.has_ended:
            race.step()
    for racer, player in zip(racers, race.players, strict=True):
        outcome = f"{score_text(player.score, player.recipe.id):>6} in {player.steps} steps"
        print(f"{racer.name:>7}  trained {count(racer.steps):>5} steps  score {outcome}")


def _record(run: Path, racers: list[Racer], seed: int, path: Path) -> None:
    from rich.console import Console

    from walker_tui.experiments.stored_run import read_run
    from walker_tui.experiments.update_log import RETURN
    from walker_tui.viewers.race_video import Story, race_frames, steps_per_frame
    from walker_tui.viewers.video import check_video_path, write_video

    check_video_path(path)
    stored = read_run(run, log.warning)
    story = Story(np.transpose(stored.curve("steps", RETURN, log.warning)[1:]), stored.best)
    with closing(Player(racers[0].policy.recipe, seed)) as player:
        rate = player.steps_per_second / steps_per_frame(player.steps_per_second)
    with Console(stderr=True).status("Recording"):
        write_video(path, race_frames(racers, seed, story), rate, is_flat=True)
    print(f"Wrote {path}")
