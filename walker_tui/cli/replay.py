import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from walker_tui.arrays import Array
from walker_tui.cli.options import Count, Env, PolicyName, Seed, Trust
from walker_tui.cli.race import run_race
from walker_tui.cli.terminal import has_terminal, show_screen
from walker_tui.engine.evaluation.episodes import (
    EpisodeResult,
    Scorer,
    cut_for,
    cut_remark,
    read_playable,
)
from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import saved_config
from walker_tui.envs.facts import EnvFacts
from walker_tui.envs.user_code import trusting
from walker_tui.errors import InputError
from walker_tui.plugins import task_for
from walker_tui.report import score_text
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.opening import open_checkpoint

PRINTED_EPISODES = 5


def run(
    checkpoint: Path | None = None,
    /,
    *,
    window: bool = False,
    video: Path | None = None,
    play: bool = False,
    history: bool = False,
    episodes: Count | None = None,
    seed: Seed = 0,
    env: Env = None,
    trust: Trust = (),
    policy_name: PolicyName = None,
    no_ui: bool = False,
) -> int:
    """Play a policy: in the terminal, in a window, or into a video.

    Parameters
    ----------
    checkpoint
        A file, or a run directory for its best checkpoint. By default the newest run.
    window
        Open the pygame window.
    video
        Record to an .mp4, .webm or .gif file. It needs no display.
    play
        Play against the policy with the keyboard, in an env for two players.
    history
        Race the policies that the run kept as it learned, in the terminal or into a video.
    episodes
        How many to play. By default 1 in a video, 5 with --no-ui, and otherwise no end.
    seed
        The first episode's seed; each next one adds 1. By default 0.
    no_ui
        Print a line an episode.
    """
    if window and video:
        raise InputError("--window and --video cannot be used together")
    path = find_checkpoint(checkpoint)
    policy, facts = read_playable(path, env, trusting(trust))
    policy = policy.scoring(policy_name)
    if video and video.name and not (video.suffix or video.is_dir()):
        container = saved_config(open_checkpoint(path), path).record_video_container
        video = video.with_suffix(f".{container}")
    if history:
        if window or play or episodes or policy_name:
            raise InputError("--history does not go with --window, --play, --episodes or --policy")
        return run_race(path, policy.recipe, seed, video, has_terminal() and not no_ui)
    if play:
        screen = task_for(policy.env).play_screen(policy, str(path))
        if window or video or no_ui or not has_terminal():
            raise InputError("--play needs a terminal, and no --window, --video or --no-ui")
        return show_screen(screen)[0]
    if video:
        played, seconds = record(policy, facts, video, range(seed, seed + (episodes or 1)))
        for each, episode in played.items():
            _print_episode(policy, each, episode.score, episode.length)
        print(f"Wrote {video}: {seconds:.1f} s")
    elif window:
        _show_in_window(policy, seed, episodes)
    elif has_terminal() and not no_ui:
        from walker_tui.screens.replay import ReplayScreen

        return show_screen(ReplayScreen(policy, str(path), seed, episodes))[0]
    else:
        for each, episode in _play(
            policy, facts, range(seed, seed + (episodes or PRINTED_EPISODES))
        ):
            _print_episode(policy, each, episode.score, episode.length)
    return 0


def _play(policy: Policy, facts: EnvFacts, seeds: range) -> Iterator[tuple[int, EpisodeResult]]:
    played = []
    with closing(Scorer(policy.recipe, seeds[0], cut_for(facts))) as scorer:
        for seed in seeds:
            played.append(scorer.play(policy, seed))
            yield seed, played[-1]
    if remark := cut_remark(played):
        print(f"warning: {remark}", file=sys.stderr)


def _frames(policy: Policy, played: dict[int, EpisodeResult]) -> Iterator[Array]:
    """The same episodes again, in an env that is kept or renewed as the scorer's was."""
    needs_fresh_env = task_for(policy.env).needs_fresh_env
    for seeds in [[seed] for seed in played] if needs_fresh_env else [list(played)]:
        with closing(Player(policy.recipe, seeds[0], drawn=True)) as player:
            for seed in seeds:
                if player.steps:
                    player.reset(seed)
                player.cut_at = played[seed].length if played[seed].was_cut else None
                while not player.ended:
                    player.step(policy)
                    yield player.frame()


def _print_episode(policy: Policy, seed: int, score: float, steps: int) -> None:
    print(f"seed {seed}: score {score_text(score, policy.env)} in {steps} steps", flush=True)


def _show_in_window(policy: Policy, seed: int, episodes: int | None) -> None:
    from walker_tui.viewers.window import Window

    window = Window(policy.recipe, seed)
    player = window.player
    while window.show_frame(policy):
        if player.ended:
            _print_episode(policy, player.seed, player.score, player.steps)
            if player.seed - seed + 1 == episodes:
                return


def record(
    policy: Policy, facts: EnvFacts, path: Path, seeds: range
) -> tuple[dict[int, EpisodeResult], float]:
    """Returns the episodes by their seeds, and the video's seconds."""
    from rich.console import Console
    from rich.progress import Progress

    from walker_tui.viewers.video import check_video_path, write_video

    check_video_path(path)
    # Playing is quick beside drawing, so a first pass gives the progress bar its length.
    played = dict(_play(policy, facts, seeds))
    with closing(Player(policy.recipe, seeds[0])) as player:
        rate = player.steps_per_second
    total = sum(episode.length for episode in played.values())
    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as progress:
        frames = progress.track(_frames(policy, played), total, description="Recording")
        write_video(path, iter(frames), rate)
    return played, total / rate
