"""Plays a rollout with noise or epsilon-greedy, and turns it into n-step experience."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from walker_tui.algorithms.rainbow.network import action_values, without_duelling
from walker_tui.arrays import Array, Tensors
from walker_tui.engine.data.replay import Experience, n_step_returns
from walker_tui.envs.actions import Actions
from walker_tui.envs.shaping import Shaping
from walker_tui.envs.transition import Envs, Episode, Transition, finite, in_bytes
from walker_tui.networks.description import Architecture
from walker_tui.networks.noise import draw_factors, with_noise
from walker_tui.networks.normaliser import Normaliser

ACTING_STREAM = 1


@dataclass(frozen=True)
class Explorer:
    """All that a rollout needs but the envs, which may be in another process."""

    architecture: Architecture
    weights: Tensors
    actions: Actions
    normaliser: Normaliser
    shaping: Shaping
    reward_clip: float
    epsilon: float
    steps: int
    gamma: float
    n_step: int
    seed: int
    number: int  # of the update
    takes_bytes: bool = False

    def __call__(self, envs: Envs, first_env: int) -> tuple[Experience, list[Episode]]:
        random = np.random.default_rng([self.seed, ACTING_STREAM, self.number, first_env])
        # One draw lasts a rollout: fresh noise at each step would only dither.
        factors = draw_factors(self.architecture, random)
        noisy = with_noise(self.architecture, self.weights, factors)
        values_of = partial(action_values, *without_duelling(self.architecture, noisy))
        observation = finite(envs.observe(), "an observation")
        observation = observation.astype(np.uint8) if self.takes_bytes else observation
        every_action = np.ones((len(observation), self.actions.size), bool)

        def legal_now(is_final: bool = False) -> Array:
            legal = envs.legal(is_final)
            return every_action if legal is None else legal

        decisions, transitions = [], []
        for _ in range(self.steps):
            action = self._choose(
                values_of(self.normaliser.apply(observation)), legal_now(), random
            )
            after = envs.step(self.actions.to_env(action[:, None]))
            transitions.append(in_bytes(after) if self.takes_bytes else after)
            decisions.append((observation, action, legal_now(is_final=True)))
            observation = finite(transitions[-1].observation, "an observation")
        after = Transition.stacked(transitions)
        finite(after.reward, "a reward")
        observations, actions, next_legal = map(np.array, zip(*decisions, strict=True))
        return self._experience(observations, actions, next_legal, after), after.episodes()

    def _choose(self, values: Array, legal: Array, random: np.random.Generator) -> Array:
        if self.epsilon:
            is_random = random.random((len(values), 1)) < self.epsilon
            values = np.where(is_random, random.random(values.shape), values)
        return np.asarray(np.where(legal, values, -np.inf).argmax(1))

    def _experience(
        self, observation: Array, action: Array, next_legal: Array, after: Transition
    ) -> Experience:
        """From arrays of [step, env, ...]."""
        rewards, terminal = self.shaping.rewards(after), self.shaping.is_terminal(after)
        rewards = rewards.clip(-self.reward_clip, self.reward_clip)
        returns = n_step_returns(rewards, after.ended, terminal, self.gamma, self.n_step)
        last = returns.last_step, np.arange(action.shape[1])
        # What follows the end of an episode is never used, and an env may put anything there.
        is_used = returns.discount[..., None] > 0
        following = np.where(is_used, after.final_observation[last], observation)
        finite(following, "an observation")
        arrays = (
            observation,
            action,
            returns.reward,
            returns.discount,
            following,
            next_legal[last],
        )
        return Experience(*(array.reshape(-1, *array.shape[2:]) for array in arrays))
