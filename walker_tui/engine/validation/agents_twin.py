"""A device env with many agents against its PettingZoo twin, agent by agent."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, cast

import numpy as np

from walker_tui.arrays import Array, Tensors, grouped
from walker_tui.cl.agent_envs import AGENTS_GROUP, SAVED_FIELDS, AgentEnvs, agents_of
from walker_tui.cl.device import Device
from walker_tui.engine.validation.finding import Finding
from walker_tui.envs.device_env import DeviceEnv
from walker_tui.host.flat_env import FlatEnv
from walker_tui.host.joint_env import JointEnv
from walker_tui.host.making import env_errors, make_env

SOME_SEED = 1
MOST_STATES, LEAST_STATES, AGENT_STEPS = 5000, 200, 200_000
MOST_RESETS, LEAST_RESETS, AGENT_RESETS = 2000, 20, 20_000
TOLERANCE = 1e-3
# Rounding can swap two neighbours that are nearly as far away, or turn a near miss into a touch.
SHARE_THAT_MAY_DIFFER = 0.01
RANDOM_SHARES = (0.1, 0.5, 1.0)  # of the actions in an episode; scripts reach more of the endings


def _record(kind: DeviceEnv, count: int) -> tuple[Tensors, Array, Array, Array]:
    """The twin's states, and its tables before, its actions and its tables after."""
    random, recipe = np.random.default_rng(SOME_SEED), kind.facts.recipe
    steps: list[tuple[Any, ...]] = []
    with make_env(recipe) as env, env_errors(recipe):
        flat, joint = FlatEnv(env), cast(JointEnv, env.unwrapped)
        everyone = np.arange(len(joint.agents))
        while len(steps) < count:
            table, length, ended = flat.reset(int(random.integers(2**32))), 0, False
            random_share = RANDOM_SHARES[random.integers(len(RANDOM_SHARES)) if steps else 0]
            while not ended and len(steps) < count:
                state = deepcopy(kind.read_twin(joint.parallel)) | {"steps": length}
                is_random = random.random((len(everyone), 1)) < random_share
                scripted = joint.scripted_actions(joint.rows, everyone)
                before, action = table, np.where(is_random, env.action_space.sample(), scripted)
                table, _, terminated, truncated = flat.step(action)
                steps.append((state, before, action, table))
                length, ended = length + 1, terminated or truncated
        states, *columns = zip(*steps, strict=True)
        names = [*(field.name for field in kind.changing_fields), "steps"]
        stacked = {name: np.array([each[name] for each in states]) for name in names}
    before, actions, after = map(np.array, columns)
    return stacked, before, actions, after


def check_agents(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    yield from check_agent_resets(device, kind)
    agents = agents_of(kind)
    count = int(np.clip(AGENT_STEPS // len(agents), LEAST_STATES, MOST_STATES))
    states, *tables = _record(kind, count)
    before, actions, after = agents.rows(tables[0]), tables[1], agents.rows(tables[2])
    envs = AgentEnvs(device, kind, count, SOME_SEED)
    envs.observe()
    envs.load(envs.state() | states | grouped(AGENTS_GROUP, {n: before[n] for n in SAVED_FIELDS}))
    ours_before = agents.rows(envs.observe())
    ours_after = agents.rows(envs.step(actions).final_observation)

    section = f"One step of {len(agents)} agents against {kind.twin}, from {count:,} of its states"
    acted = before["is_present"] != 0

    def worst_agent(name: str, differs: Array) -> Finding:
        shares = (differs & acted).sum(axis=0) / np.maximum(acted.sum(axis=0), LEAST_STATES)
        name = f"{name}, share that differ for the worst agent, {agents.names[shares.argmax()]}"
        return Finding(section, name, float(shares.max()), SHARE_THAT_MAY_DIFFER)

    def rare_events(name: str, differs: Array, happen: Array) -> Finding:
        events = int((happen & acted).sum())
        share = int((differs & acted).sum()) / max(events, 1)
        return Finding(section, f"{name}, share of {events:,} that differ", share, 0.01)

    for when, ours, theirs in (("before", ours_before, before), ("after", ours_after, after)):
        differs = _differs(ours["observation"], theirs["observation"]).max(axis=-1)
        yield worst_agent(f"observations {when}", differs)
    if agents.choices:
        differs = (ours_before["forbidden"] != before["forbidden"]).any(axis=-1)
        yield worst_agent("legal actions", differs)
    differs = _differs(ours_after["reward"], after["reward"])
    yield worst_agent("rewards", differs)
    is_usual = after["reward"] == np.median(after["reward"], axis=0)
    yield rare_events("unusual rewards", differs, ~is_usual)
    ours, theirs = (rows["terminated"] + 2 * rows["truncated"] for rows in (ours_after, after))
    # Time-outs are many and easy, and would hide a wrong termination.
    yield rare_events("terminations", (ours == 1) != (theirs == 1), theirs == 1)
    yield rare_events("time-outs", (ours + theirs == 2) & (ours != theirs), theirs == 2)


def _differs(ours: Array, theirs: Array) -> Array:
    scale = np.maximum(np.abs(theirs).max(axis=(0, 1)), 1e-3)
    return np.asarray(~(np.abs(ours - theirs) <= TOLERANCE * scale))


def check_agent_resets(device: Device, kind: DeviceEnv) -> Iterator[Finding]:
    agents = agents_of(kind)
    count = int(np.clip(AGENT_RESETS // len(agents), LEAST_RESETS, MOST_RESETS))
    ours = agents.rows(AgentEnvs(device, kind, count, SOME_SEED).observe())
    with make_env(kind.facts.recipe) as env, env_errors(kind.facts.recipe):
        theirs = agents.rows(np.array([*map(FlatEnv(env).reset, range(count))]))
    section = f"{count:,} resets against {kind.twin}'s"
    absent = float((ours["is_present"] != theirs["is_present"]).mean())
    yield Finding(section, "who is present, share that differ", absent, 0.0)
    # With few resets, one agent's figures are too noisy to judge by.
    axes = 0 if count == MOST_RESETS else (0, 1)
    ours, theirs = ours["observation"], theirs["observation"]
    spread = theirs.std(axis=axes) + 1e-4
    gaps = {
        "mean": ours.mean(axes) - theirs.mean(axes),
        "spread": ours.std(axes) - theirs.std(axes),
    }
    for name, gap in gaps.items():
        worst = float(np.abs(gap / spread).max())
        yield Finding(section, f"{name}, in spreads of its worst channel", worst, 0.2)
