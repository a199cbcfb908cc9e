"""Shows whether the general settings reach each toy's best return, and hold it to the end.

    python scripts/toys.py
    python scripts/toys.py --toys Line Offer --seeds 1 2 --set bootstrap_time_outs=true

docs/defaults.md explains the measures. Only the trainer runs: nothing is validated or saved.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np
from toys_envs import TOYS

from walker_tui.config.request import Request, from_assignments
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.host.making import describe

PARTS = 20  # of the budget, each with its own mean training return
EPISODES = 100  # for the final policy, and for random play
TRAINING_GOAL, POLICY_GOAL = 95, 98

opened = cache(open_training_device)


class Result(NamedTuple):
    """Returns are percentages of the way from random play's to the best."""

    training: list[float]  # in each part in which an episode ended
    policy: float

    @property
    def has_reached(self) -> bool:
        return max(self.training) >= TRAINING_GOAL

    @property
    def lowest_since(self) -> float:
        """From the first part that reached the goal, or else the last part alone."""
        reached = (part for part, mean in enumerate(self.training) if mean >= TRAINING_GOAL)
        return min(self.training[next(reached, -1) :])

    @property
    def has_held(self) -> bool:
        return self.lowest_since >= TRAINING_GOAL and self.policy >= POLICY_GOAL


def mean_return(name: str, act: Callable[[object], object]) -> float:
    total = 0.0
    with gymnasium.make(f"toys/{name}-v0") as env:
        for seed in range(EPISODES):
            (observation, _), is_over = env.reset(seed=seed), False
            while not is_over:
                observation, reward, terminated, truncated, _ = env.step(act(observation))
                total, is_over = total + reward, terminated or truncated
    return total / EPISODES


@cache
def random_return(name: str) -> float:
    actions = TOYS[name].action_space
    actions.seed(0)
    return mean_return(name, lambda _: actions.sample())


def percentage(name: str, score: float) -> float:
    return 100 * (score - random_return(name)) / (TOYS[name].best - random_return(name))


def train(name: str, seed: int, assignments: Sequence[str] = ()) -> Result:
    usual = [f"env=toys/{name}-v0", f"seed={seed}", f"steps={TOYS[name].steps}", "vector=sync"]
    request = Request(from_assignments([*usual, "env_backend=gymnasium", *assignments]))
    scores: list[list[float]] = [[] for _ in range(PARTS)]
    with closing(BackendChain(request, describe(request.recipe()), opened)) as chain:
        trainer, number, steps = chain.first(), 0, 0
        while (used := steps / trainer.config.steps) < 1:
            iteration = trainer.iterate(number, used)
            scores[int(used * PARTS)] += [episode.score for episode in iteration.episodes]
            number, steps = number + 1, steps + iteration.steps
        policy = trainer.policy()
    final = mean_return(name, lambda observation: policy.predict(observation)[0])
    training = [percentage(name, np.mean(part)) for part in scores if part]
    return Result(training, percentage(name, final))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toys", nargs="+", choices=list(TOYS), default=list(TOYS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(11, 21))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    print("| Toy | Reached | Held | Lowest since | Worst final policy |\n|---|---|---|---|---|")
    all_held = True
    for name in arguments.toys:
        results = []
        for seed in arguments.seeds:
            results.append(result := train(name, seed, arguments.set))
            curve = " ".join(f"{mean:.0f}" for mean in result.training)
            print(f"{name}, seed {seed}: {curve}; policy {result.policy:.1f}", file=sys.stderr)
        print(
            f"| {name} | {sum(each.has_reached for each in results)} "
            f"| {sum(each.has_held for each in results)} "
            f"| {min(each.lowest_since for each in results):.1f}% "
            f"| {min(each.policy for each in results):.1f}% |",
            flush=True,
        )
        all_held &= all(each.has_held for each in results)
    return int(not all_held)


if __name__ == "__main__":
    sys.exit(main())
