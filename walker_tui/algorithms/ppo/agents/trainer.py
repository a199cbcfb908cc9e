"""Several policies that play in the same envs, each with its own networks and optimiser."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from walker_tui.algorithms.ppo.agents.data import Acting, JointCollector
from walker_tui.algorithms.ppo.agents.member import Member
from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import Losses
from walker_tui.arrays import Array, Tensors, group, grouped
from walker_tui.config.schema import Config
from walker_tui.engine.evaluation.script_matches import ScriptMatches
from walker_tui.engine.lineup import POLICIES_GROUP, Lineup
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.start import read_start
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, Trainer
from walker_tui.envs.agents import POLICY_PREFIX, ROSTER_TENSOR, Roster, listed
from walker_tui.envs.transition import Episode
from walker_tui.errors import InputError

LEADS_GROUP = "leads"  # of a checkpoint's tensors
SHARED_METRICS = (*Losses._fields, "explained_variance", "lr")  # each is the policies' mean


class JointTrainer(Trainer[PPOConfig]):
    """Between rivals, the episodes that it reports are its matches against the scripts."""

    def __init__(
        self,
        config: PPOConfig,
        resources: Resources,
        roster: Roster,
        members: Mapping[str, Member],
        collector: JointCollector,
    ) -> None:
        super().__init__(config, resources)
        self._roster, self._members, self._collector = roster, members, collector
        self._matches = ScriptMatches(resources)
        self._frozen = {roster.policy_for(name) for name in config.agents.frozen}
        if self._frozen == members.keys():
            raise InputError("agents.frozen names every policy, so nothing would be learned")
        self._learned: dict[str, Iteration] = {}  # those that did in the last update
        self._metrics = dict.fromkeys(SHARED_METRICS, np.nan)
        self._leads: dict[str, float] = {}
        self.outgrows_tests = roster.are_rivals

    def retune(self, config: PPOConfig) -> None:
        super().retune(config)
        for member in self._members.values():
            member.retune(config)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        matches = self._play_matches_if_due(number)  # first, since a stop may cut them short
        started = time.perf_counter()
        acting = {
            name: Acting(member.normaliser, member.shaping(budget_used))
            for name, member in self._members.items()
        }
        rollout = self._collector.collect(acting, number)
        collected, self._learned = time.perf_counter(), {}
        for name, member in self._members.items():
            member.share = rollout.shares[name]
            if member.share.samples and name not in self._frozen:
                self._learned[name] = member.iterate(number, budget_used)
        if learned := self._learned.values():
            self._metrics = {k: fmean(each.metrics[k] for each in learned) for k in SHARED_METRICS}
        return Iteration(
            steps=sum(share.samples for share in rollout.shares.values()),
            episodes=matches if self._roster.are_rivals else rollout.episodes,
            metrics=self._metrics | self._policy_metrics(rollout.last_returns),
            collecting_seconds=collected - started,
            learning_seconds=time.perf_counter() - collected,
            diagnosis=max((each.diagnosis for each in learned), default=""),
        )

    def _policy_metrics(self, last_returns: Array) -> dict[str, float]:
        finished, metrics = last_returns[~np.isnan(last_returns[:, 0])], {}
        for name, members in self._roster.members.items():
            mean = float(finished[:, members].mean()) if len(finished) else np.nan
            metrics[f"{POLICY_PREFIX}{name}/return"] = mean
            if self._roster.are_rivals:
                metrics[f"{POLICY_PREFIX}{name}/lead"] = self._leads[name]
        return metrics

    def _play_matches_if_due(self, number: int) -> list[Episode]:
        config = self.config
        steps = config.rollout_steps * config.num_envs * len(self._roster.agents)
        is_due = number % max(1, round(config.agents.match_interval / steps)) == 0
        if not self._roster.are_rivals or (self._leads and not is_due):
            return []
        played = self._matches.leads(self._lineup(), config.agents.match_episodes, config.seed)
        self._leads = {name: fmean(each.score for each in own) for name, own in played.items()}
        return [episode for own in played.values() for episode in own]

    def evaluate_on_device(self, policy: Policy, count: int, seed: int) -> list[Episode]:
        assert policy.lineup
        if self.resources.device_env is None:
            return []
        if not self._roster.are_rivals:
            return self._matches.play(policy.lineup, count, seed)
        count = min(count, self.config.agents.match_episodes)
        played = self._matches.leads(policy.lineup, count, seed)
        return [episode for own in played.values() for episode in own]

    def prepare_check(self) -> Check:
        checks = {name: self._members[name].prepare_check() for name in self._learned}
        return partial(_errors_of_all, checks)

    def _lineup(self) -> Lineup:
        return Lineup(self._roster, {name: m.policy() for name, m in self._members.items()})

    def policy(self) -> Policy:
        return Policy.of_lineup(self._lineup())

    def state(self) -> Tensors:
        state = self._roster.tensors() | grouped("envs", self._collector.envs.state())
        for name, member in self._members.items():
            state |= grouped(f"{POLICIES_GROUP}.{name}", member.state())
        return state | grouped(LEADS_GROUP, {name: np.array(x) for name, x in self._leads.items()})

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        for name, member in self._members.items():
            member.load(group(f"{POLICIES_GROUP}.{name}", state))
        self._leads = {name: float(lead) for name, lead in group(LEADS_GROUP, state).items()}
        if with_envs and (envs := group("envs", state)):
            self._collector.envs.load(envs)

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        for name in self._members.keys() - self._own_starts().keys():
            self._start_member(name, state, trained_with, str(self.config.start_from))

    def begin(self) -> None:
        starts = self._own_starts()
        for name, path in starts.items():
            start = read_start(path, f"agents.start_from: {name}", self.resources.facts.recipe.code)
            start.check_networks(self.config)
            self._start_member(name, start.checkpoint.tensors, start.config, str(start.path))
        untrained = sorted(self._frozen - starts.keys()) if self.config.start_from is None else []
        if untrained and self.resources.listener:
            advice = "agents.start_from can give it trained ones"
            self.resources.listener.warn(f"{untrained[0]} is frozen with random weights: {advice}")

    def _own_starts(self) -> dict[str, Path]:
        starts = self.config.agents.start_from.items()
        return {self._roster.policy_for(name): Path(path) for name, path in starts}

    def _start_member(self, name: str, state: Tensors, trained_with: Config, source: str) -> None:
        """From the saved policy of that name, or else of its first agent, or else the only one."""
        if ROSTER_TENSOR in state:
            saved, agent = Roster.from_tensors(state), self._roster.members[name][0]
            wanted = (
                name,
                self._roster.agents[agent],
                *([] if len(saved.members) > 1 else saved.members),
            )
            known = [each for each in wanted if each in saved.members or each in saved.agents]
            if not known:
                raise InputError(f"{source} has no policy {name}, but {listed([*saved.members])}")
            state = group(f"{POLICIES_GROUP}.{saved.policy_for(known[0])}", state)
        member = self._members[name]
        facts = member.resources.facts
        try:
            Policy.from_tensors(state, trained_with, facts.recipe).check_fits(facts)
        except InputError as error:
            raise InputError(f"{name} cannot start from {source}: {error}") from error
        member.start_from(state, trained_with)
        if name in self._frozen:  # it will not explore anew, so it keeps its own noise
            member.take_weights(group("weights", state))


def _errors_of_all(checks: Mapping[str, Check]) -> dict[str, float]:
    return {
        f"{name}'s {quantity}": error
        for name, check in checks.items()
        for quantity, error in check().items()
    }
