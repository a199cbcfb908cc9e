"""One iteration: play with a search for every move, and then learn what the searches found."""

import time
from functools import partial

import numpy as np

from walker_tui.algorithms.zero.buffer import GameBuffer
from walker_tui.algorithms.zero.collector import Collector, legal_in
from walker_tui.algorithms.zero.config import ZeroConfig
from walker_tui.algorithms.zero.data import Learner, Searcher
from walker_tui.algorithms.zero.device_learner import DeviceLearner
from walker_tui.algorithms.zero.device_search import DeviceSearcher
from walker_tui.algorithms.zero.host_search import HostSearcher, model_of, positions_in
from walker_tui.algorithms.zero.networks import head_of, initial_weights, unroll_steps
from walker_tui.algorithms.zero.validation import (
    CHECKED_SAMPLES,
    CHECKED_TREES,
    RecordedSearch,
    compare,
    record_step,
)
from walker_tui.arrays import Tensors, group, grouped
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, ModelTrainer, check_finite
from walker_tui.engine.validation.comparison import CHECKING_LR
from walker_tui.envs.transition import Envs
from walker_tui.networks.description import Architecture
from walker_tui.plugins import task_for
from walker_tui.search.gumbel import Nodes, children_for

WEIGHTS_STREAM, ACTING_STREAM, REPLAY_STREAM, CHECK_STREAM = range(4)


class ZeroTrainer(ModelTrainer[ZeroConfig]):
    def __init__(
        self,
        config: ZeroConfig,
        resources: Resources,
        learner: Learner,
        searcher: Searcher,
        envs: Envs,
    ) -> None:
        architecture, facts = learner.model.architecture, resources.facts
        weights = initial_weights(
            architecture, np.random.default_rng([config.seed, WEIGHTS_STREAM])
        )
        super().__init__(config, resources, learner.model, envs, weights)
        self.learner, self.searcher, self.envs = learner, searcher, envs
        self._head, self._number = head_of(architecture), 0
        rules = task_for(config.env).rules(facts.recipe)
        symmetries = rules.symmetries() if rules else ()
        steps = unroll_steps(architecture, config)
        self._buffer = GameBuffer(
            config.zero.buffer_size, steps, symmetries, config.zero.surprising_share
        )
        self._opening_left = np.zeros(config.num_envs, np.int32)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        config, self._number, started = self.config, number, time.perf_counter()
        observation_type = np.uint8 if self.resources.facts.observes_bytes else np.float32
        collector = Collector(
            config, self.envs, self.searcher, observation_type, self._opening_left
        )
        positions, episodes = collector.collect(
            self.policy(), self.shaping(budget_used), self.random(ACTING_STREAM, number)
        )
        self._buffer.add(positions)
        # A game's kernel hands the network its observations as they are.
        if self._head.learns_model and self.normaliser.is_on:
            seen = self.policy().with_features(positions.observation)
            sums, squares = self.normaliser.centred_sums(seen)
            pixels = self.model.architecture.actor.torso.pixels
            self.normaliser = self.normaliser.updated(len(seen), sums, squares, pixels)
        collected = time.perf_counter()

        lr, random = self.learning_rate(budget_used), self.random(REPLAY_STREAM, number)
        to_inputs = self.policy().inputs
        for _ in range(config.minibatches_per_update):
            samples = self._buffer.draw(config.mini_batch_size, to_inputs, random)
            self.learner.learn(samples, config.optimiser_settings(lr), config.loss_weights)
        metrics, self.weights = self.learner.take_statistics()._asdict(), self.model.weights()
        check_finite(metrics | self.weights, number)
        if not self._head.learns_model:
            del metrics["model_loss"], metrics["state_loss"]
        return Iteration(
            steps=len(positions.action),
            episodes=episodes,
            metrics=metrics | {"replay_size": len(self._buffer), "lr": lr},
            collecting_seconds=collected - started,
            learning_seconds=time.perf_counter() - collected,
        )

    def prepare_check(self) -> Check:
        config, random = self.config, self.random(CHECK_STREAM, self._number)
        count = min(config.mini_batch_size, CHECKED_SAMPLES)
        samples = self._buffer.draw(count, self.policy().inputs, random)
        settings = config.optimiser_settings(CHECKING_LR)
        step = record_step(self.learner, samples, settings, config.loss_weights)
        is_kernel = isinstance(self.searcher, DeviceSearcher)
        return partial(compare, step, self._record_search(random) if is_kernel else None)

    def _record_search(self, random: np.random.Generator) -> RecordedSearch:
        policy, observations = self.policy(), self.envs.observe()
        legal = legal_in(self.envs, (len(observations), self._head.actions))
        noise = random.gumbel(size=(len(legal), children_for(self._head.actions))).astype("f4")
        roots = self.searcher.search(policy, observations, legal, noise)
        positions = positions_in(self.envs, model_of(policy))
        some = random.permutation(len(legal))[:CHECKED_TREES]
        return RecordedSearch(
            policy,
            self.config.search_settings(self.config.zero.simulations),
            observations[some],
            legal[some],
            None if positions is None else positions[some],
            noise[some],
            Nodes(*(array[some] for array in roots)),
        )

    def light_state(self) -> Tensors:
        return super().state() | {"opening_left": self._opening_left.copy()}

    def state(self) -> Tensors:
        return self.light_state() | grouped("replay", self._buffer.state())

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        if with_envs:
            self._opening_left = state["opening_left"].copy()
        self._buffer.load(group("replay", state))


def build_trainer(
    config: ZeroConfig, resources: Resources, architecture: Architecture
) -> ZeroTrainer:
    """The search is a kernel if the learner is, unless it needs a game that has no kernel."""
    envs, settings = resources.envs(), config.search_settings(config.zero.simulations)
    learner: Learner
    searcher: Searcher = HostSearcher(envs, settings)
    if device := resources.learner_device:
        steps = unroll_steps(architecture, config) + 1
        learner = on_device = DeviceLearner(device, architecture, steps, config.mini_batch_size)
        if head_of(architecture).learns_model:
            searcher = DeviceSearcher(on_device.model, config.num_envs, settings, None)
        elif isinstance(envs, SteppedEnvs):
            searcher = DeviceSearcher(on_device.model, config.num_envs, settings, envs)
    else:
        from walker_tui.algorithms.zero.torch_learner import TorchLearner

        learner = TorchLearner(resources.torch_model(architecture))
    return ZeroTrainer(config, resources, learner, searcher, envs)
