"""Rainbow as a `Trainer`: an iteration collects a short rollout, and then replays."""

import math
import time
from functools import partial

import numpy as np

from walker_tui.config.schema import Config
from walker_tui.engine.equipment import Equipment
from walker_tui.engine.policy import Policy, q_network_for
from walker_tui.engine.rainbow.collector import Explorer, collect
from walker_tui.engine.rainbow.learner import QLearner, StepSettings
from walker_tui.engine.rainbow.replay import Experience, ReplayBuffer, importance_weights
from walker_tui.engine.rainbow.validation import compare_with_torch, pose_question
from walker_tui.engine.schedules import between, learning_rate, reward_shaping
from walker_tui.engine.trainer import Check, Iteration, check_finite
from walker_tui.model.facts import EnvFacts
from walker_tui.model.network import Array, Tensors, group, grouped
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import LearnerState
from walker_tui.model.qnetwork import SIGMA, with_noise
from walker_tui.model.transition import Envs

# Each use of chance has its own stream.
WEIGHTS_STREAM, ACTING_STREAM, REPLAY_STREAM, CHECK_STREAM = range(4)
LEARNING_METRICS = ("value_loss", "mean_value", "beyond_range")


class RainbowTrainer:
    tunables: tuple[str, ...] = ("lr",)

    def __init__(self, config: Config, equipment: Equipment, facts: EnvFacts, envs: Envs) -> None:
        self.config, self.equipment, self._facts, self._envs = config, equipment, facts, envs
        self._network = network = q_network_for(facts, config)
        self._learner = QLearner(network, equipment.layers)
        dtype = np.uint8 if facts.observes_bytes else np.float32
        self._buffer = ReplayBuffer(
            config.rainbow.buffer_size, network.observations, network.actions, dtype
        )
        self._normaliser = Normaliser.identity(network.observations, config.normalise_observations)
        random, self._number = self._random(WEIGHTS_STREAM, 0), 0
        self._weights = weights = network.initial_weights(random, config.rainbow.initial_noise)
        zeros = {name: np.zeros_like(weight) for name, weight in weights.items()}
        self._learner.load(LearnerState(weights, zeros, zeros, 0), weights)

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, stream, number])

    def _epsilon(self, budget_used: float) -> float:
        rainbow = self.config.rainbow
        if not self._has_enough:
            return 1.0
        share = min(budget_used / rainbow.epsilon_share, 1.0)
        return 0.0 if rainbow.noisy else between(1.0, rainbow.last_epsilon, share)

    @property
    def _has_enough(self) -> bool:
        rainbow = self.config.rainbow
        return len(self._buffer) >= min(rainbow.learning_starts, rainbow.buffer_size)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config, started, self._number = self.config, time.perf_counter(), number
        epsilon, lr = self._epsilon(budget_used), learning_rate(config, budget_used)
        explorer = Explorer(
            self._network, self.policy(), epsilon, self._random(ACTING_STREAM, number)
        )
        experience, episodes = collect(
            self._envs,
            explorer,
            config.rollout_steps,
            reward_shaping(config, budget_used),
            config.gamma,
            config.rainbow.n_step,
        )
        self._buffer.add(experience)
        self._take_in(experience.observation)
        collected, steps = time.perf_counter(), len(experience.action)

        metrics = dict.fromkeys(LEARNING_METRICS, math.nan)
        if self._has_enough:
            metrics = self._replay(steps, lr, budget_used)
            self._weights = self._learner.weights()
            check_finite(metrics | self._weights, number)
        if layers := self.equipment.layers:
            if config.rainbow.noisy:  # weights with noise in them never come again
                layers.weights.drop()
            if config.opencl.drop_scratch_each_update:
                layers.scratch.drop()
        scales = [
            abs(each).mean() for name, each in self._weights.items() if name.startswith(SIGMA)
        ]
        metrics |= {"exploration": float(np.mean(scales)) if scales else epsilon}
        metrics |= {"replay_size": len(self._buffer), "lr": lr}
        seconds = {"collecting": collected - started, "learning": time.perf_counter() - collected}
        return Iteration(steps, episodes, metrics, seconds)

    def _take_in(self, observations: Array) -> None:
        centred = observations - self._normaliser.mean
        sums = np.array([centred.sum(0), (centred**2).sum(0)])
        if self._network.image:  # a filter must find the same scale wherever it looks
            sums[:] = sums.mean(axis=1, keepdims=True)
        self._normaliser = self._normaliser.updated(len(observations), *sums)

    def _batch(self, places: Array) -> Experience:
        raw, normalised = self._buffer[places], self._normaliser.apply
        return raw._replace(
            observation=normalised(raw.observation),
            next_observation=normalised(raw.next_observation),
        )

    def _replay(self, new_steps: int, lr: float, budget_used: float) -> dict[str, float]:
        config, rainbow = self.config, self.config.rainbow
        random, size = self._random(REPLAY_STREAM, self._number), config.mini_batch_size
        shape = (-(-new_steps * config.epochs_per_update // size), size)
        exponent = rainbow.priority_exponent if rainbow.prioritised else 0.0
        places, chances = self._buffer.draw(shape, exponent, random)
        importances = importance_weights(chances, between(rainbow.first_correction, 1, budget_used))
        settings = StepSettings(
            lr, config.max_grad_norm, rainbow.double, rainbow.target_interval, rainbow.target_tau
        )
        reports = []
        for chosen, importance in zip(places, importances, strict=True):
            errors, *report = self._learner.step(self._batch(chosen), importance, settings, random)
            self._buffer.set_priorities(chosen, errors)
            reports.append(report)
        loss, value, beyond_range = np.mean(reports, axis=0).tolist()
        figures = (loss, value / config.reward.scale, beyond_range)
        return dict(zip(LEARNING_METRICS, figures, strict=True))

    def prepare_check(self) -> Check:
        random = self._random(CHECK_STREAM, self._number)
        batch = self._batch(random.integers(len(self._buffer), size=self.config.mini_batch_size))
        weights = with_noise(self._weights, self._network.draw_noise(random))
        question = pose_question(self._learner, weights, batch)
        return partial(compare_with_torch, question, question.answered_by(self._learner))

    def policy(self) -> Policy:
        facts, networks = self._facts, (self._network, self._weights, self._normaliser)
        return Policy(facts.recipe, *networks, facts.observations, facts.actions)

    def state(self) -> Tensors:
        learner, target = self._learner.state()
        return (
            self.policy().tensors()
            | learner.optimiser_tensors()
            | grouped("target", target)
            | grouped("replay", self._buffer.state())
            | grouped("envs", self._envs.state())
        )

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        policy = Policy.from_tensors(state, self.config, self._facts.recipe)
        self._weights, self._normaliser = policy.weights, policy.normaliser
        self._learner.load(LearnerState.from_tensors(policy.weights, state), group("target", state))
        self._buffer.load(group("replay", state))
        if with_envs and (envs := group("envs", state)):
            self._envs.load(envs)
