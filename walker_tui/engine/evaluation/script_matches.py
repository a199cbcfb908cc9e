"""Episodes of many agents in the training physics, also with scripts in place of some policies."""

from contextlib import ExitStack, closing
from functools import cached_property
from typing import cast

import numpy as np

from walker_tui.arrays import Array
from walker_tui.cl.agent_envs import AgentEnvs
from walker_tui.engine.lineup import Lineup
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.facts import ENDLESS_STEPS
from walker_tui.envs.transition import Envs, Episode
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.joint_env import JointEnv
from walker_tui.host.making import env_errors, make_env

MOST_AGENTS_AT_ONCE = 4096  # over all the envs, since the host reads every observation
MATCH_STREAM = 302


class ScriptMatches:
    def __init__(self, resources: Resources) -> None:
        self._resources, self._facts = resources, resources.facts
        self._of_scripts: dict[tuple[int, int], Array] = {}

    @cached_property
    def _scripts(self) -> JointEnv:
        with closing(make_env(self._facts.recipe)) as env:
            return cast(JointEnv, env.unwrapped)

    def play(self, lineup: Lineup, count: int, seed: int) -> list[Episode]:
        """With very many agents, there are fewer than `count`."""
        tables, lengths = self._first_episodes(lineup, count, seed)
        return list(map(Episode, lineup.mean("score", tables).tolist(), lengths.tolist()))

    def leads(self, lineup: Lineup, count: int, seed: int) -> dict[str, list[Episode]]:
        """Each policy's over its script, from the same starts and against the same scripts."""
        if (count, seed) not in self._of_scripts:
            tables, _ = self._first_episodes(lineup.all_scripted(), count, seed)
            self._of_scripts = dict(list(self._of_scripts.items())[:1]) | {(count, seed): tables}
        leads = {}
        for name in lineup.policies:
            alone = lineup.alone(name)
            tables, lengths = self._first_episodes(alone, count, seed)
            scores = (alone.mean("score", t) for t in (tables, self._of_scripts[count, seed]))
            leads[name] = list(map(Episode, alone.lead(*scores).tolist(), lengths.tolist()))
        return leads

    def _open(self, count: int, seed: int, stack: ExitStack) -> Envs:
        resources, limit = self._resources, self._facts.step_limit or ENDLESS_STEPS
        seed = int(np.random.default_rng([seed, MATCH_STREAM]).integers(2**32))
        if resources.device and (kind := resources.device_env):
            return AgentEnvs(resources.device, kind, count, seed, limit)
        envs = GymnasiumEnvs(self._facts.recipe, range(count), seed, limit, resources.while_playing)
        return stack.enter_context(closing(envs))

    def _first_episodes(self, lineup: Lineup, count: int, seed: int) -> tuple[Array, Array]:
        """Each env's last table, and the length of its episode."""
        count = min(count, max(1, MOST_AGENTS_AT_ONCE // len(lineup.agents)))
        scripts = self._scripts if lineup.scripted else None
        if scripts:
            scripts.seed_random_actions(seed)
        with ExitStack() as stack:
            envs = self._open(count, seed, stack)
            tables = envs.observe()
            last, lengths = np.zeros_like(tables), np.zeros(count, int)
            while not lengths.all():
                self._resources.while_playing()
                with env_errors(self._facts.recipe):
                    actions = lineup.act(tables, scripts)
                after = envs.step(actions)
                tables, ended = after.observation, after.ended & (lengths == 0)
                last[ended], lengths[ended] = after.final_observation[ended], after.length[ended]
        return last, lengths
