import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from walker_tui.cli.options import Count, Env, PolicyName, Seed, Trust
from walker_tui.engine.evaluation.device_scores import TEST_EPISODES
from walker_tui.engine.evaluation.episodes import EpisodeResult, cut_remark, read_playable
from walker_tui.engine.evaluation.stock_players import StockPlayers
from walker_tui.engine.run.info_means import mean_infos
from walker_tui.envs.user_code import trusting
from walker_tui.host.output import Stderr, stdout_to_stderr
from walker_tui.plugins import env_title, task_for
from walker_tui.plugins.task import CountTable
from walker_tui.report import score_text, score_with_spread
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.files import to_json


def run(
    checkpoint: Path | None = None,
    /,
    *,
    episodes: Count | None = None,
    seed: Seed = 0,
    env: Env = None,
    trust: Trust = (),
    opponent: Seed | None = None,
    simulations: Seed | None = None,
    policy_name: PolicyName = None,
    json: bool = False,
) -> int:
    """Score a policy in the stock Gymnasium env, with deterministic actions.

    Parameters
    ----------
    checkpoint
        A file, or a run directory for its best checkpoint. By default the newest run.
    episodes
        How many to play. By default as many as a stock test has, which is 100 in most envs.
    seed
        The first episode's seed; each next one adds 1. By default 0.
    opponent
        The strength of a game's opponent: the plies or rollouts of its search, or 0 for random.
    simulations
        How many the policy searches with for each move. By default as in its run's tests.
    json
        Print one JSON document.
    """
    path = find_checkpoint(checkpoint)
    with stdout_to_stderr():
        policy, facts = read_playable(path, env, trusting(trust))
    policy = policy.scoring(policy_name)
    task = task_for(policy.env)
    episodes = episodes or task.test_episodes or TEST_EPISODES
    if opponent is not None:
        policy = replace(policy, recipe=task.with_opponent(policy.recipe, opponent))
    if simulations is not None:
        policy = policy.with_simulations(simulations)
    with closing(StockPlayers(Stderr())) as players:
        played = list(players.play(policy, facts, range(seed, seed + episodes)))
    if remark := cut_remark(played):
        print(f"warning: {remark}", file=sys.stderr)
    scores = [episode.score for episode in played]
    lengths = [episode.length for episode in played]
    tally = dict(Counter(episode.ending for episode in played).most_common())
    tables = {key: table for key, table in task.eval_tables(played).items() if table}
    mean, std, low, high = (float(measure(scores)) for measure in (np.mean, np.std, np.min, np.max))
    cut = sum(episode.was_cut for episode in played)
    info = mean_infos(episode.info for episode in played)
    sides = _sides(played)
    exact = task.exact_score(policy.recipe)
    exact_scores = {exact.name: exact.of(policy)} if exact else {}
    if json:
        document = {"checkpoint": str(path), "env": policy.env, "episodes": episodes, "seed": seed}
        document |= {"mean": mean, "std": std, "min": low, "max": high, "endings": tally}
        document |= {"cut_episodes": cut, "info": info} | ({"policies": sides} if sides else {})
        print(to_json(document | exact_scores | tables | {"scores": scores, "lengths": lengths}))
    else:
        stock_env = f"{task.library(policy.env)}'s {env_title(policy.recipe)}"
        for name, value in exact_scores.items():
            print(f"{path}: {name} {score_text(value, policy.env)}, exactly. Lower is better")
        print(f"{path}: {episodes} episodes of {stock_env}, from seed {seed}")
        spread = score_with_spread(mean, std, policy.env, facts.solved_score)
        ends = f"worst {score_text(low, policy.env)}, best {score_text(high, policy.env)}"
        mean_of = "mean lead over the scripts" if sides else "mean"
        print(f"{mean_of} {spread}, {ends}, {np.mean(lengths):.0f} steps an episode")
        endings = ", ".join(f"{number} {ending}" for ending, number in tally.items())
        print(f"{endings} ({cut} were cut, since the env has no time limit)" if cut else endings)
        for name, side in sides.items():
            own, script = (score_text(side[key], policy.env) for key in ("return", "script_return"))
            print(f"{name} against the scripts: {own} an agent, and {script} for its script")
        if info:
            print("mean of the last info:", ", ".join(f"{k} {v:.3g}" for k, v in info.items()))
        for table in tables.values():
            _print_table(table)
    return 0


def _sides(played: list[EpisodeResult]) -> dict[str, dict[str, float]]:
    """By the rival policy that was tested."""
    figures: dict[str, list[dict[str, float]]] = {}
    for episode in played:
        if side := episode.side:
            own = {"return": side.own, "script_return": side.of_script, "lead": episode.score}
            figures.setdefault(side.policy, []).append(own)
    return {name: mean_infos(each) for name, each in figures.items()}


def _print_table(table: CountTable) -> None:
    width = max(map(len, table)) + 1
    columns = next(iter(table.values()))
    print(f"\n{'':{width}}" + "".join(f" {column:>10}" for column in columns))
    for row, counts in table.items():
        cells = (f" {counts[column]:{max(len(column), 10)},}" for column in columns)
        print(f"{row:{width}}" + "".join(cells))
