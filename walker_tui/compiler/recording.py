"""Plays the Python env with the kernel's random numbers, and notes each state that it is in."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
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
MOST_NUMBERS, MOST_SECONDS = 300_000, 1.0  # so that a large or a slow env takes fewer steps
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
    count = min(max(MOST_NUMBERS // numbers, FEWEST_STEPS), MOST_STEPS)
    recording, deadline = Recording([], []), time.perf_counter() + MOST_SECONDS
    random = np.random.default_rng(SOME_SEED)  # while that name still means NumPy's own
    with trace.stand_ins.installed(trace.random_sources):
        for is_step, moment in _random_play(FlatEnv(env), facts, trace, program, random):
            (recording.steps if is_step else recording.resets).append(moment)
            is_late = len(recording.steps) >= FEWEST_STEPS and time.perf_counter() > deadline
            if is_late or len(recording.steps) == count:
                break
    return recording


def _random_play(
    flat: FlatEnv, facts: EnvFacts, trace: Trace, program: Program, random: np.random.Generator
) -> Iterator[tuple[bool, Moment]]:
    state = None
    for episode in itertools.count():
        key, action = first_key(episode), _random_action(facts, None, random)
        trace.stand_ins.makers.begin_episode(key)
        seen, before = flat.reset(key, seeds_globals=False), state
        legal, state = flat.legal(), trace.layout.read()
        yield False, Moment(key, before, action, state, seen, legal)
        hold_probability = HOLD_PROBABILITIES[episode % len(HOLD_PROBABILITIES)]
        for _ in range(1 if episode < SHORT_EPISODES else facts.step_limit or MOST_STEPS):
            if legal is not None or random.random() >= hold_probability:
                action = _random_action(facts, legal, random)
            seen, reward, terminated, truncated = flat.step(action.copy())  # it may change it
            legal = None if terminated else flat.legal(has_ended=truncated)
            given, before, state = numbers_in(flat.info), state, trace.layout.read()
            info = [given.get(name, math.nan) for name in program.info_names]
            outcome = (reward, terminated, truncated, info)
            yield True, Moment(key, before, action, state, seen, legal, *outcome)
            if terminated or truncated:
                break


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
