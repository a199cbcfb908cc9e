"""Plays the Python env with the kernel's random numbers, and notes each state that it is in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from walker_tui.arrays import Array
from walker_tui.compiler.prelude.distributions import WORD, scramble
from walker_tui.compiler.program import Program
from walker_tui.compiler.tracing import Trace
from walker_tui.envs.facts import EnvFacts
from walker_tui.host.episode_info import numbers_in
from walker_tui.host.flat_env import Env, FlatEnv

SOME_SEED, RESET_STREAM = 1, 1
FEWEST_STEPS, MOST_STEPS = 200, 3000
MOST_NUMBERS, MOST_SECONDS = 300_000, 0.5  # so that a large or a slow env takes fewer steps
SHORT_EPISODES = 40  # which come first, so that there are enough resets
# An action that is held reaches further than one that jitters.
HOLD_PROBABILITIES = (0.0, 0.5, 0.9)


class Moment(NamedTuple):
    """A reset or a step. A slot whose value does not matter is None."""

    key: int
    before: list[Any] | None  # None before the first reset
    action: Array
    after: list[Any]
    observation: Array
    legal: Array | None
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    info: Sequence[float] = ()


@dataclass(frozen=True)
class Recording:
    resets: list[Moment]
    steps: list[Moment]


def first_key(env_number: int) -> int:
    """That of an env's first episode on the device: see `open_stream` and `reset_lanes`."""
    root = scramble(scramble(SOME_SEED) + RESET_STREAM & WORD)
    return scramble(root ^ env_number) ^ scramble(scramble(root))


def record(env: Env, facts: EnvFacts, trace: Trace, program: Program) -> Recording:
    """`env` is the one that was traced, and has not been used."""
    numbers = len(trace.slots) + facts.observations.size
    count = min(MOST_NUMBERS // numbers, int(MOST_SECONDS / (facts.step_seconds + 1e-9)))
    count = min(max(count, FEWEST_STEPS), MOST_STEPS)
    flat, draws, recording = FlatEnv(env), trace.stand_ins.draws, Recording([], [])
    random, state = np.random.default_rng(SOME_SEED), None
    with trace.stand_ins.installed(trace.random_sources):
        while len(recording.steps) < count:
            episode, action = len(recording.resets), _random_action(facts, None, random)
            draws.key, draws.random_numbers_drawn = first_key(episode), 0
            seen, before = flat.reset(draws.key, seeds_globals=False), state
            state, legal = trace.layout.read(), flat.legal()
            recording.resets.append(Moment(draws.key, before, action, state, seen, legal))
            steps = 1 if episode < SHORT_EPISODES else facts.step_limit or count
            hold_probability = HOLD_PROBABILITIES[episode % len(HOLD_PROBABILITIES)]
            for _ in range(min(steps, count - len(recording.steps))):
                if legal is not None or random.random() >= hold_probability:
                    action = _random_action(facts, legal, random)
                (seen, reward, terminated, truncated), before = flat.step(action), state
                info = numbers_in(flat.info)
                numbers_given = [info.get(name, math.nan) for name in program.info_names]
                legal = None if terminated else flat.legal(has_ended=truncated)
                state = trace.layout.read()
                moment = Moment(
                    draws.key,
                    before,
                    action,
                    state,
                    seen,
                    legal,
                    reward,
                    terminated,
                    truncated,
                    numbers_given,
                )
                recording.steps.append(moment)
                if moment.terminated or moment.truncated:
                    break
    return recording


def _random_action(facts: EnvFacts, legal: Array | None, random: np.random.Generator) -> Array:
    """The env's own generators are not used, because they are the kernel's for now."""
    actions, choices, first = facts.actions, [], 0
    for count in actions.choice_counts:
        draws = random.uniform(1, 2, count) * (1 if legal is None else legal[first : first + count])
        choices.append(draws.argmax())
        first += count
    numbers = random.uniform(-1.1, 1.1, actions.width - len(choices))  # some are at a bound
    row = actions.to_env(np.append(choices, numbers))
    return row.astype(np.float32).astype(row.dtype)
