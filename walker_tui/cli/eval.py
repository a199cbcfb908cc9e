from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from walker_tui.cli.options import Count, Env, Seed
from walker_tui.engine.evaluation import StockPlayers, read_playable_policy
from walker_tui.runs.directory import find_checkpoint
from walker_tui.runs.files import to_json


def run(
    checkpoint: Path,
    /,
    *,
    episodes: Count = 100,
    seed: Seed = 0,
    env: Env = None,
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
    json
        Print one JSON document.
    """
    path = find_checkpoint(checkpoint)
    policy = read_playable_policy(path, env)
    with closing(StockPlayers()) as players:
        played = list(players.play(policy, range(seed, seed + episodes)))
    scores, lengths, endings = zip(*played, strict=True)
    tally = dict(Counter(endings).most_common())
    mean, std, low, high = (float(measure(scores)) for measure in (np.mean, np.std, np.min, np.max))
    if json:
        document = {"checkpoint": str(path), "env": policy.env, "episodes": episodes, "seed": seed}
        document |= {"mean": mean, "std": std, "min": low, "max": high, "endings": tally}
        print(to_json(document | {"scores": scores, "lengths": lengths}))
    else:
        print(f"{path}: {episodes} episodes of Gymnasium's {policy.recipe}, from seed {seed}")
        print(f"mean {mean:.1f} ± {std:.1f}, worst {low:.1f}, best {high:.1f}, ", end="")
        print(f"{np.mean(lengths):.0f} steps an episode")
        print(", ".join(f"{number} {ending}" for ending, number in tally.items()))
    return 0
