"""Collects rollouts step by step, acting with a NumPy copy of the policy."""

import numpy as np

from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError
from walker_tui.model.network import LOG_STD, Array, gaussian_log_prob
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import Episode, Learner, Rollout, Shaping
from walker_tui.model.transition import Envs, Transition

FALL_REWARD = -100.0  # what the walker envs give for a fall
ACTION_STREAM = 100


class HostCollector:
    def __init__(self, learner: Learner, envs: Envs, steps: int, seed: int) -> None:
        self._learner, self.envs, self._steps, self._seed = learner, envs, steps, seed

    def collect(
        self, normaliser: Normaliser, number: int, shaping: Shaping
    ) -> tuple[list[Episode], Normaliser]:
        forward, weights = self._learner.architecture.forward, self._learner.weights()
        observation = _finite(self.envs.observe(), "an observation")
        shape = (self._steps, len(observation), len(weights[LOG_STD]))
        random = np.random.default_rng([self._seed, ACTION_STREAM, number])
        noise = random.standard_normal(shape, np.float32)
        actions = noise * np.exp(weights[LOG_STD])

        observations, transitions = [], []
        for step in range(self._steps):
            observations.append(observation)
            actions[step] += forward(weights, "actor", normaliser.apply(observation))
            transitions.append(self.envs.step(actions[step]))
            observation = _finite(transitions[-1].observation, "an observation")
        raw = np.array(observations)
        after = Transition(*map(np.array, zip(*transitions, strict=True)))

        ended = after.terminated | after.truncated
        reward, no_future = _shaped(shaping, _finite(after.reward, "a reward"), after.terminated)
        cut_off = ended & ~no_future
        cut_off[-1] = ~no_future[-1]
        cut_off_states = normaliser.apply(
            _finite(after.final_observation[cut_off], "an observation")
        )
        tail_value = np.zeros(cut_off.shape, np.float32)
        tail_value[cut_off] = forward(weights, "critic", cut_off_states)[:, 0]
        inputs = normaliser.apply(raw)
        self._learner.accept(
            Rollout(
                observation=inputs,
                action=actions,
                log_prob=gaussian_log_prob(noise, weights[LOG_STD]),
                value=forward(weights, "critic", inputs)[..., 0],
                reward=reward,
                carries_on=(~(ended | cut_off)).astype(np.float32),
                tail_value=tail_value,
            )
        )
        episodes = list(map(Episode, after.score[ended].tolist(), after.length[ended].tolist()))
        centred = raw.reshape(-1, raw.shape[-1]) - normaliser.mean
        return episodes, normaliser.updated(len(centred), centred.sum(0), (centred**2).sum(0))


def _shaped(shaping: Shaping, reward: Array, terminated: Array) -> tuple[Array, Array]:
    """The training reward, and where an episode's end leaves no value to come."""
    if shaping.fall is not None:
        fell = terminated & (reward == FALL_REWARD)
        reward = np.where(fell, shaping.fall, reward)
        terminated = fell if shaping.bootstrap_finish else terminated
    return (shaping.scale * reward).astype(np.float32), terminated


def _finite(values: Array, what: str) -> Array:
    if not np.isfinite(values).all():
        raise WalkerError(f"the env returned {what} that is NaN or infinite")
    return values


def play_first_episodes(policy: Policy, envs: Envs) -> list[Episode]:
    """Each env's first episode, with deterministic actions."""
    observation = envs.observe()
    episodes: dict[int, Episode] = {}
    while len(episodes) < len(observation):
        after = envs.step(policy.predict(observation)[0])
        observation = after.observation
        for env in np.flatnonzero(after.terminated | after.truncated):
            episodes.setdefault(int(env), Episode(float(after.score[env]), int(after.length[env])))
    return list(episodes.values())
