"""Any device env against its Gymnasium twin: resets, and single steps from the twin's states."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Wrapper

from walker_tui.arrays import Array, Tensors
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.agents_twin import check_agent_resets, check_agents
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.errors import TwinMismatch
from walker_tui.host.flat_env import FlatEnv
from walker_tui.host.making import Env, env_errors, make_env

SOME_SEED = 1
STATES = 5000
RESETS = 2000
LONGEST_EPISODE = 500
# An action that is held reaches further than one that jitters.
HOLD_PROBABILITIES = (0.0, 0.5, 0.95)

Controller = Callable[[Array], Any]


@dataclass(frozen=True)
class TwinSteps:
    """Arrays of [step, ...] from Gymnasium."""

    states: Tensors
    observation: Array
    action: Array
    next_observation: Array
    reward: Array
    terminated: Array


def random_play(env: Env, random: np.random.Generator) -> Controller:
    env.action_space.seed(int(random.integers(2**32)))
    hold_probability, held = random.choice(HOLD_PROBABILITIES), [env.action_space.sample()]

    def act(_: Array) -> Any:
        if random.random() >= hold_probability:
            held[0] = env.action_space.sample()
        return held[0]

    return act


def record_twin(
    kind: DeviceEnv,
    count: int,
    step_limit: int,
    new_controller: Callable[[Env, np.random.Generator], Controller],
    wrapper: Callable[[Env], Env] = Wrapper,
) -> TwinSteps:
    random, recipe = np.random.default_rng(SOME_SEED), kind.facts.recipe
    rows: list[tuple[Any, ...]] = []
    with make_env(recipe, step_limit) as env, env_errors(recipe):
        flat = FlatEnv(wrapper(env))
        while len(rows) < count:
            seen = flat.reset(int(random.integers(2**32)))
            controller, ended = new_controller(env, random), False
            while not ended and len(rows) < count:
                state, before, action = deepcopy(kind.read_twin(env)), seen, controller(seen)
                seen, reward, terminated, truncated = flat.step(action)
                rows.append((state, before, action, seen, reward, terminated))
                ended = terminated or truncated
        states, *columns = zip(*rows, strict=True)
        stacked = {
            f.name: np.array([each[f.name] for each in states], f.dtype)
            for f in kind.changing_fields
        }
    return TwinSteps(stacked, *map(np.array, columns))


def envs_at(device: Device, kind: DeviceEnv, stock: TwinSteps) -> SteppedEnvs:
    """A device env in each of the recorded states."""
    envs = SteppedEnvs(device, kind, len(stock.action), SOME_SEED)
    envs.observe()
    envs.load(envs.state() | stock.states)
    return envs


def channel_errors(ours: Array, theirs: Array) -> Array:
    """Each is relative to the largest value that its channel takes in the twin."""
    return np.asarray(np.abs(ours - theirs) / np.maximum(np.abs(theirs).max(axis=0), 1e-3))


def check_twin(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    if kind.facts.agents:
        yield from check_agents(device, kind)
        return
    stock = record_twin(kind, STATES, LONGEST_EPISODE, random_play)
    yield from check_resets(device, kind)

    def largest_error(ours: Array, theirs: Array) -> float:
        return float(channel_errors(ours, theirs).max())

    section, envs = (
        f"One step against {kind.twin}, from {STATES:,} of its states",
        envs_at(device, kind, stock),
    )
    error = largest_error(envs.observe(), stock.observation)
    yield Finding(section, "the observation before, largest relative error", error, 1e-4)
    after = envs.step(stock.action)
    error = largest_error(after.final_observation, stock.next_observation)
    yield Finding(section, "the observation after, largest relative error", error, 1e-3)
    agrees = after.terminated == stock.terminated
    error = largest_error(after.reward[agrees], stock.reward[agrees]) if agrees.any() else np.inf
    yield Finding(section, "reward, largest relative error", error, 1e-3)
    endings = int(stock.terminated.sum())
    differing = int((~agrees).sum()) / max(endings, 1)
    yield Finding(section, f"endings, share of {endings} that differ", differing, 0.01)


def first_problem(kind: DeviceEnv, findings: Iterable[Finding]) -> str | None:
    for finding in findings:
        if not finding.passed:
            figures = f"{finding.name}: {finding.error:.1e}, limit {finding.limit:.0e}"
            return f"the kernel of {type(kind).__name__} differs from {kind.twin} ({figures})"
    return None


def vouch_for(device: Device, kind: DeviceEnv) -> str | None:
    """Raises `TwinMismatch`, or returns a warning if it cannot say that the two agree."""
    name, is_readable = type(kind).__name__, type(kind).read_twin is not DeviceEnv.read_twin
    resets = check_agent_resets if kind.facts.agents else check_resets
    if problem := first_problem(kind, (check_twin if is_readable else resets)(device, kind)):
        if kind.is_approximate:
            return f"Training on an approximate env: {problem}"
        raise TwinMismatch(f"{problem}. Mend it, or set is_approximate = True in its class")
    unchecked = f"The kernel's steps are not checked against {kind.twin}: {name} has no read_twin"
    return None if is_readable else unchecked


def check_resets(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    ours = SteppedEnvs(device, kind, RESETS, SOME_SEED).observe()
    with make_env(kind.facts.recipe) as env, env_errors(kind.facts.recipe):
        theirs = np.array([*map(FlatEnv(env).reset, range(RESETS))])
    section, spread = f"{RESETS:,} resets against {kind.twin}'s", theirs.std(axis=0) + 1e-4
    gaps = {"mean": ours.mean(0) - theirs.mean(0), "spread": ours.std(0) - theirs.std(0)}
    for name, gap in gaps.items():
        worst = float(np.abs(gap / spread).max())
        yield Finding(section, f"{name}, in spreads of its worst channel", worst, 0.2)
