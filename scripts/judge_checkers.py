"""A checkers policy's record against OpenSpiel's MCTS bot, in OpenSpiel's own game.

    python scripts/judge_checkers.py CHECKPOINT [SIMULATIONS]

`eval --opponent 1000` plays the same games one at a time. This searches them together, for speed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

import walker_tui
from walker_tui.plugins import task_for

ROLLOUTS, GAMES, PROCESSES = 1000, 100, 2


def results(checkpoint: str, simulations: int, seeds: list[int]) -> list[float]:
    policy = walker_tui.load_policy(checkpoint)
    policy = replace(policy, recipe=task_for(policy.env).with_opponent(policy.recipe, ROLLOUTS))
    envs = [policy.make_env() for _ in seeds]
    playing = {env: env.reset(seed=seed) for env, seed in zip(envs, seeds, strict=True)}
    rewards = []
    while playing:
        observations = np.array([observation for observation, _ in playing.values()])
        masks = np.array([info["action_mask"] for _, info in playing.values()])
        moves, _ = policy.predict(observations, action_masks=masks, simulations=simulations)
        for env, move in zip(list(playing), moves.tolist(), strict=True):
            observation, reward, terminated, truncated, info = env.step(move)
            playing[env] = observation, info
            if terminated or truncated:
                rewards.append(reward)
                del playing[env]
    return rewards


def main(checkpoint: str, simulations: str = "600") -> None:
    shares = np.arange(GAMES).reshape(PROCESSES, -1).tolist()
    with ProcessPoolExecutor(PROCESSES) as pool:
        played = pool.map(partial(results, checkpoint, int(simulations)), shares)
        rewards = np.concatenate(list(played))
    print(f"won {sum(rewards > 0)}, drew {sum(rewards == 0)}, lost {sum(rewards < 0)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
