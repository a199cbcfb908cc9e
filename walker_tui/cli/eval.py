from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from walker_tui.cli.options import Count, Env, Seed
from walker_tui.engine.evaluation import Played, StockPlayers, read_playable_policy
from walker_tui.errors import InputError
from walker_tui.model.obstacles import KINDS, OPEN_GROUND
from walker_tui.report import maker_of, score_text
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.files import to_json


def run(
    checkpoint: Path,
    /,
    *,
    episodes: Count = 100,
    seed: Seed = 0,
    env: Env = None,
    opponent: Seed | None = None,
    json: bool = False,
) -> int:
    """Score a policy in the stock Gymnasium env, with deterministic actions.

    Parameters
    ----------
    checkpoint
        A file, or a run directory for its best checkpoint.
    episodes
        How many to play. By default 100.
    seed
        The first episode's seed; each next one adds 1. By default 0.
    opponent
        For a board game: the plies that the opponent searches, where 0 is random.
    json
        Print one JSON document.
    """
    path = find_checkpoint(checkpoint)
    policy = read_playable_policy(path, env)
    if opponent is not None:
        if not (game := policy.recipe.game):
            raise InputError(f"--opponent is for board games, which {policy.env} is not")
        if opponent > game.most_plies:
            raise InputError(f"--opponent is {opponent}, but {policy.env} allows {game.most_plies}")
        policy = replace(policy, recipe=replace(policy.recipe, opponents=(opponent,)))
    with closing(StockPlayers()) as players:
        played = list(players.play(policy, range(seed, seed + episodes)))
    scores, lengths, endings, _ = zip(*played, strict=True)
    tally, places = dict(Counter(endings).most_common()), _by_place(played)
    mean, std, low, high = (float(measure(scores)) for measure in (np.mean, np.std, np.min, np.max))
    if json:
        document = {"checkpoint": str(path), "env": policy.env, "episodes": episodes, "seed": seed}
        document |= {"mean": mean, "std": std, "min": low, "max": high, "endings": tally}
        document |= {"places": places} if places else {}
        print(to_json(document | {"scores": scores, "lengths": lengths}))
    else:
        stock_env = f"{maker_of(policy.env)}'s {policy.recipe}"
        print(f"{path}: {episodes} episodes of {stock_env}, from seed {seed}")
        spread = f"{score_text(mean, policy.env)} ± {std:.1f}, worst {low:.1f}, best {high:.1f}"
        print(f"mean {spread}, {np.mean(lengths):.0f} steps an episode")
        print(", ".join(f"{number} {ending}" for ending, number in tally.items()))
        if places:
            _print_places(places)
    return 0


def _by_place(played: list[Played]) -> dict[str, dict[str, int]]:
    """How often each kind of obstacle was reached, and how episodes ended there."""
    journeys = [(episode.journey, episode.ending) for episode in played if episode.journey]
    reached = Counter(kind for journey, _ in journeys for kind in journey.reached)
    reached[OPEN_GROUND] = len(journeys)
    ended = Counter((journey.last_place, ending) for journey, ending in journeys)
    failures = sorted({"fell", "timed out", *(ending for _, ending in ended)} - {"finished"})
    return {
        place: {"reached": reached[place]} | {how: ended[place, how] for how in failures}
        for place in (*KINDS, OPEN_GROUND)
        if journeys
    }


def _print_places(places: dict[str, dict[str, int]]) -> None:
    print(f"\n{'':12}" + "".join(f"{column:>11}" for column in places[OPEN_GROUND]))
    for place, counts in places.items():
        print(f"{place:12}" + "".join(f"{number:11,}" for number in counts.values()))
