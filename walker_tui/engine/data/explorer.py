"""Plays a rollout for an algorithm with a replay buffer, and turns it into n-step experience."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from walker_tui.arrays import Array
from walker_tui.engine.data.replay import Experience, n_step_returns
from walker_tui.envs.actions import Actions
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Transition, finite, in_bytes
from walker_tui.networks.normaliser import Normaliser

ACTING_STREAM = 1

# From the networks' inputs and the legal choices, both by env, to the policy's actions.
Act = Callable[[Array, Array], Array]


class Behaviour(Protocol):
    def __call__(self, random: np.random.Generator) -> Act:
        """How the algorithm explores in one rollout. It must be picklable."""


@dataclass(frozen=True)
class Explorer:
    """All that a rollout needs but the envs, which may be in another process."""

    behaviour: Behaviour
    actions: Actions
    normaliser: Normaliser
    shaping: Shaping
    reward_clip: float
    steps: int
    gamma: float
    n_step: int
    seed: int
    number: int  # of the update
    takes_bytes: bool

    def __call__(self, envs: Envs, first_env: int) -> tuple[Experience, list[Episode]]:
        act = self.behaviour(
            np.random.default_rng([self.seed, ACTING_STREAM, self.number, first_env])
        )
        observation = finite(envs.observe(), "an observation")
        observation = observation.astype(np.uint8) if self.takes_bytes else observation
        every_choice = np.ones((len(observation), sum(self.actions.choice_counts)), bool)

        def legal_now(is_final: bool = False) -> Array:
            legal = envs.legal(is_final)
            return every_choice if legal is None else legal

        decisions, transitions = [], []
        for _ in range(self.steps):
            action = act(self.normaliser.apply(observation), legal_now())
            after = envs.step(self.actions.to_env(action.reshape(len(action), -1)))
            transitions.append(in_bytes(after) if self.takes_bytes else after)
            decisions.append((observation, action, legal_now(is_final=True)))
            observation = finite(transitions[-1].observation, "an observation")
        after = Transition.stacked([each.without_observations() for each in transitions])
        finite(after.reward, "a reward")
        final = np.array([each.final_observation for each in transitions])
        observations, actions, next_legal = map(np.array, zip(*decisions, strict=True))
        return self._experience(observations, actions, final, next_legal, after), after.episodes()

    def _experience(
        self, observation: Array, action: Array, final: Array, next_legal: Array, after: Transition
    ) -> Experience:
        """From arrays of [step, env, ...]."""
        rewards, terminal = self.shaping.rewards(after), self.shaping.is_terminal(after)
        rewards = rewards.clip(-self.reward_clip, self.reward_clip)
        returns = n_step_returns(rewards, after.ended, terminal, self.gamma, self.n_step)
        last = returns.last_step, np.arange(action.shape[1])
        # What follows the end of an episode is never used, and an env may put anything there.
        following, is_unused = final[last], returns.discount == 0
        following[is_unused] = observation[is_unused]
        finite(following, "an observation")
        arrays = observation, action, returns.reward, returns.discount, following, next_legal[last]
        return Experience(*(array.reshape(rewards.size, *array.shape[2:]) for array in arrays))
