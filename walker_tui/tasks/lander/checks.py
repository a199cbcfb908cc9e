"""Our lander against Gymnasium's: resets, and single steps from Box2D's own states."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.device import Device
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import SOME_SEED, Controller, TwinSteps, envs_at, record_twin
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.host.making import describe, make_env

STATES = 12_000
RESETS = 2000
LONGEST_EPISODE = 400
RANDOM_SHARES = (0.0, 0.0, 0.2, 0.8)  # of a pilot's actions: from soft landings to crashes
STORM = {"enable_wind": True, "wind_power": 12.0, "turbulence_power": 2.0, "gravity": -8.0}

LANDING_REWARD, CRASH_REWARD = 100, -100
SLEEP_SPEED, SLEEP_SPIN = 0.01, np.radians(2)
MOTION, FLAGS = slice(0, 6), slice(6, 8)
# Each channel's place in the observation, and the limit on its mean error on the ground.
CHANNELS = {
    "place": (slice(0, 2), 5e-5),
    "velocity": (slice(2, 4), 1e-3),
    "angle": (4, 5e-4),
    "spin": (5, 6e-3),
}


def noisy_pilot(env: Any, random: np.random.Generator) -> Controller:
    """Gymnasium's own hand-written controller, with some random actions until it is down."""
    from gymnasium.envs.box2d import lunar_lander

    heuristic: Any = lunar_lander.heuristic
    env.action_space.seed(int(random.integers(2**32)))
    share = random.choice(RANDOM_SHARES)

    def act(seen: Array) -> Any:
        is_random = random.random() < share and not seen[FLAGS].all()
        return env.action_space.sample() if is_random else heuristic(env, seen)

    return act


def record_flights(kind: DeviceEnv, count: int = STATES) -> TwinSteps:
    stock = record_twin(kind, count, LONGEST_EPISODE, noisy_pilot)
    # Box2D hides its count towards sleep. No episode begins still, so it is 0 at each reset.
    velocities, still_steps = stock.states["bodies"][..., 3:], stock.states["still_steps"]
    is_slow = np.linalg.norm(velocities[..., :2], axis=-1) <= SLEEP_SPEED
    is_still = (is_slow & (np.abs(velocities[..., 2]) <= SLEEP_SPIN)).all(axis=1)
    for step in np.flatnonzero(is_still):
        still_steps[step] = still_steps[step - 1] + 1
    del stock.states["stream"]  # so that each device env keeps its own
    return stock


def in_a_storm(kind: DeviceEnv) -> DeviceEnv:
    recipe = kind.facts.recipe
    return type(kind)(describe(replace(recipe, kwargs=recipe.kwargs | STORM)))


def check_lander(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    for each in (kind, in_a_storm(kind)):
        yield from check_resets(device, each)
        yield from check_steps(device, each, record_flights(each))


def _weather(kind: DeviceEnv) -> str:
    return "with wind" if kind.facts.recipe.kwargs.get("enable_wind") else "without wind"


def check_resets(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    landers = SteppedEnvs(device, kind, RESETS, SOME_SEED)
    our_starts, ours = landers.observe(), landers.state()
    with make_env(kind.facts.recipe) as env:
        starts, states = zip(
            *((env.reset(seed=seed)[0], kind.read_twin(env)) for seed in range(RESETS)), strict=True
        )
        has_wind = env.get_wrapper_attr("enable_wind")
    theirs = {name: np.array([state[name] for state in states]) for name in states[0]}

    section = f"{RESETS:,} resets against Gymnasium's, {_weather(kind)}"
    pairs = {
        "first observation": (our_starts, np.array(starts)),
        "terrain": (ours["terrain"], theirs["terrain"]),
        "engines' dispersion": (ours["dispersion"], theirs["dispersion"]),
    }
    if has_wind:
        pairs["wind's phases"] = (ours["wind_phases"], theirs["wind_phases"])
    for name, pair in pairs.items():
        label = f"{name}: mean and spread, in spreads of the worst channel"
        yield Finding(section, label, _distribution_gap(*pair), 0.2)
    our_legs, legs = (state["bodies"][:, 1:, :3].mean(axis=0) for state in (ours, theirs))
    yield Finding(section, "the legs' mean pose", float(np.abs(our_legs - legs).max()), 1e-2)


def _distribution_gap(ours: Array, theirs: Array) -> float:
    ours, theirs = ours.astype(float), theirs.astype(float)
    gaps = [ours.mean(axis=0) - theirs.mean(axis=0), ours.std(axis=0) - theirs.std(axis=0)]
    return float((np.abs(gaps) / (theirs.std(axis=0) + 1e-4)).max())


def check_steps(device: Device, kind: DeviceEnv, stock: TwinSteps) -> Iterator[Finding]:
    """Each step has the dispersion that Gymnasium drew for it."""
    landers = envs_at(device, kind, stock)
    section = f"One step against Box2D, {_weather(kind)}, from {len(stock.action):,} of its states"
    sensed = float(np.abs(landers.observe() - stock.observation).max())
    yield Finding(section, "the observation before, largest error", sensed, 1e-5)

    after = landers.step(stock.action)
    errors = np.abs(after.final_observation - stock.next_observation)
    reward_errors = np.abs(after.reward - stock.reward)
    # In a crash's last step Box2D stops the hull, and we do not: nothing follows that step.
    goes_on = ~(stock.terminated | after.terminated)
    touches = stock.states["foot_edges"].any(axis=1) | stock.next_observation[:, FLAGS].any(axis=1)
    flies, stands = goes_on & ~touches, goes_on & touches

    # Most are rounding errors. The rest come while the legs swing to their limits, after a reset.
    motion_errors = errors[flies, MOTION].max(axis=1)
    for name, error, limit in (
        (f"motion: median of {flies.sum():,} errors", np.median(motion_errors), 1e-5),
        ("motion: mean error", motion_errors.mean(), 3e-4),
        ("reward: mean error", reward_errors[flies].mean(), 3e-3),
    ):
        yield Finding(section, f"in flight, {name}", float(error), limit)
    for name, (channel, limit) in CHANNELS.items():
        label = f"on the ground, {name}: mean of {stands.sum():,} errors"
        yield Finding(section, label, float(errors[stands, channel].mean()), limit)
    flag_errors = errors[:, FLAGS]
    label = "on the ground, leg flags: share that differ"
    yield Finding(section, label, float(flag_errors[stands].mean()), 0.02)
    reward_error = float(reward_errors[stands & ~flag_errors.any(axis=1)].mean())
    yield Finding(
        section, "on the ground, reward with the same flags: mean error", reward_error, 0.1
    )

    for name, reward in (("landings", LANDING_REWARD), ("crashes", CRASH_REWARD)):
        ends = after.reward == reward, stock.reward == reward
        yield _share_that_differ(section, name, *ends, limit=0.2)

    # What the step leaves in the state is compared with the next recorded one.
    has_next = goes_on[:-1] & (stock.next_observation[:-1] == stock.observation[1:]).all(axis=1)
    ours = {name: values[:-1][has_next] for name, values in landers.state().items()}
    theirs = {name: values[1:][has_next] for name, values in stock.states.items()}
    are_still = ours["still_steps"] > 0, theirs["still_steps"] > 0
    yield _share_that_differ(section, "steps at rest", *are_still, limit=0.1)
    differing = int((ours["wind_phases"] != theirs["wind_phases"]).sum())
    yield Finding(section, "wind's phases: how many differ", differing, 0)
    used = stock.states["dispersion"][:-1][has_next]
    gap = _distribution_gap(ours["dispersion"] - used, theirs["dispersion"] - used)
    yield Finding(section, "change of dispersion: mean and spread, in spreads", gap, 0.1)


def _share_that_differ(
    section: str, name: str, ours: Array, theirs: Array, limit: float
) -> Finding:
    """It fails if Box2D had none."""
    count = int(theirs.sum())
    share = int((ours != theirs).sum()) / count if count else np.inf
    return Finding(section, f"{name}: share of {count:,} that differ", share, limit)
