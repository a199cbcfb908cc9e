"""How long a run will take to end, its tests included."""

import math

from walker_tui.engine.run.state import RunState
from walker_tui.envs.facts import ENDLESS_STEPS


def seconds_left(run: RunState, metrics: dict[str, float]) -> float | None:
    config, progress, evaluator = run.config, run.progress, run.evaluator
    rate, length = metrics.get("steps_per_second"), metrics.get("episode_length", math.nan)
    if not rate:
        return None
    if math.isnan(length):  # no episode has ended yet
        length = run.trainer.resources.facts.step_limit or ENDLESS_STEPS

    steps_left: list[float] = [config.steps - progress.steps] if config.steps else []
    if config.max_episodes:
        steps_left.append((config.max_episodes - progress.episodes) * length)
    estimates = []
    if steps_left:
        training = max(0.0, min(steps_left)) / rate if run.has_work else 0.0
        with_tests = 0.0 if run.trainer.outgrows_tests else training
        on_device = run.candidates.finals.episodes_left(config) * length / rate if with_tests else 0
        estimates.append(training + on_device + evaluator.seconds_of_tests_left(with_tests, length))
    if config.minutes:  # which holds every test but the last
        budget = max(0.0, 60 * config.minutes - run.clock.active_seconds)
        estimates.append(budget + evaluator.seconds_of_tests_left(0.0, length))
    return min(estimates, default=None)
