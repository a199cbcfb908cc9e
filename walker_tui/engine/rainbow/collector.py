"""Plays a rollout with noise or epsilon-greedy, and turns it into n-step experience."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from walker_tui.engine.host_collector import finite
from walker_tui.engine.policy import Policy
from walker_tui.engine.rainbow.replay import Experience, n_step_returns
from walker_tui.model.network import Array, Tensors
from walker_tui.model.ppo import Episode
from walker_tui.model.qnetwork import QNetwork, with_noise
from walker_tui.model.shaping import Shaping
from walker_tui.model.transition import Envs, Transition


@dataclass(frozen=True)
class Explorer:
    network: QNetwork
    policy: Policy
    epsilon: float
    random: np.random.Generator

    @cached_property
    def _weights(self) -> Tensors:
        """One draw lasts a rollout: fresh noise at each step would only dither."""
        return with_noise(self.policy.weights, self.network.draw_noise(self.random))

    def choose(self, observation: Array, legal: Array) -> Array:
        values = self.network.values(self._weights, self.policy.normaliser.apply(observation))
        is_random = self.random.random((len(values), 1)) < self.epsilon
        merits = np.where(is_random, self.random.random(values.shape), values)
        return np.asarray(np.where(legal, merits, -np.inf).argmax(1))


def collect(
    envs: Envs, explorer: Explorer, steps: int, shaping: Shaping, gamma: float, n: int
) -> tuple[Experience, list[Episode]]:
    observation = finite(envs.observe(), "an observation")
    every_move = np.ones((len(observation), explorer.network.actions), bool)

    def legal_now(is_final: bool = False) -> Array:
        return every_move if (legal := envs.legal(is_final)) is None else legal

    choices, transitions = [], []
    for _ in range(steps):
        action = explorer.choose(observation, legal_now())
        transitions.append(envs.step(explorer.policy.actions.to_env(action[:, None])))
        choices.append((observation, action, legal_now(is_final=True)))
        observation = finite(transitions[-1].observation, "an observation")
    seen, action, legal_after = map(np.array, zip(*choices, strict=True))
    after = Transition(*map(np.array, zip(*transitions, strict=True)))
    finite(after.reward, "a reward")

    ended = after.terminated | after.truncated
    returns = n_step_returns(shaping.rewards(after), ended, shaping.has_no_future(after), gamma, n)
    last = returns.last_step, np.arange(len(observation))
    # What follows the end of an episode is never used, and an env may put anything there.
    following = np.where(returns.discount[..., None] > 0, after.final_observation[last], seen)
    finite(following, "an observation")
    fields = (seen, action, returns.reward, returns.discount, following, legal_after[last])
    episodes = list(map(Episode, after.score[ended].tolist(), after.length[ended].tolist()))
    return Experience(*(field.reshape(-1, *field.shape[2:]) for field in fields)), episodes
