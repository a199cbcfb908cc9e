"""What PPO's two trainers share: the schedules, the reports, the check and the state."""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.data import KL_MARGIN, Learner, UpdateReport, UpdateSettings
from walker_tui.algorithms.ppo.networks import critic_of, initial_weights
from walker_tui.algorithms.ppo.validation import compare_with_torch, record_step
from walker_tui.arrays import Tensors, grouped
from walker_tui.config.schema import Config
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, ModelTrainer, check_finite
from walker_tui.engine.validation.comparison import CHECKING_LR
from walker_tui.envs.transition import Episode, Restorable
from walker_tui.networks.policy_heads import LOG_STD
from walker_tui.schedules import between, factor_at

# Each use of random numbers has its own stream.
WEIGHTS_STREAM, SHUFFLE_STREAM, CHECK_STREAM = range(3)

GAIN_RATE = 0.05  # an update's weight in the running size of the returns
CEILING_POWER = 2  # the noise's ceiling sinks late, and leaves time to explore
KL_UPDATES = 5
# For the least of those. A healthy update's is near 0.01, with spikes once the noise is small.
KL_LIMIT = 0.3
KL_ADVICE = "KL has exploded: each update changes the policy too much. Lower the learning rate."


def update_settings(config: PPOConfig, lr: float, budget_used: float = 1.0) -> UpdateSettings:
    # Noise that dies early locks in the first behaviour that works, which is often a poor one.
    share = budget_used**config.log_std_power
    log_std_floor = between(config.initial_log_std, config.min_log_std, share)
    optimiser = config.optimiser_settings(lr, log_std_floor)
    value_clip = config.value_clip and config.value_clip * factor_at(
        config.value_clip_schedule, budget_used
    )
    return UpdateSettings(
        gamma=config.gamma,
        lam=config.lam,
        clip=config.clip * factor_at(config.clip_schedule, budget_used),
        entropy_coef=config.entropy_coef * factor_at(config.entropy_schedule, budget_used),
        vf_coef=config.vf_coef,
        epochs=config.epochs_per_update,
        mini_batch_size=config.mini_batch_size,
        optimiser=optimiser,
        value_clip=math.inf if value_clip is None else value_clip,
        normalises_advantages=config.normalise_advantages,
        kl_limit=KL_MARGIN * (config.target_kl or math.inf),
        sequence_steps=min(config.sequence_steps, config.rollout_steps) if config.memory else 1,
    )


class PPOTrainer(ModelTrainer[PPOConfig]):
    """A subclass adds `iterate`: collect a rollout, learn from it, and adjust the networks."""

    def __init__(
        self,
        config: PPOConfig,
        resources: Resources,
        learner: Learner,
        envs: Restorable,
        place: int = 0,
    ) -> None:
        """`place` is among the run's policies, so that each starts with weights of its own."""
        random = np.random.default_rng([config.seed, WEIGHTS_STREAM, place])
        weights = initial_weights(learner.model.architecture, config, random)
        super().__init__(config, resources, learner.model, envs, weights)
        self.learner = learner
        self._acting_weights = weights
        self._number, self._reward_gain = 0, 1.0
        self._recent_kl: deque[float] = deque([0.0], KL_UPDATES)

    def _check_finite(self, reports: Sequence[UpdateReport]) -> None:
        """They are those of the latest updates."""
        for number, report in enumerate(reports, self._number + 1 - len(reports)):
            check_finite(report.losses._asdict(), number)
        check_finite(self.weights | {"normaliser": self.normaliser.mean}, self._number)

    def _iteration(
        self,
        report: UpdateReport,
        episodes: list[Episode],
        lr: float,
        collecting_seconds: float,
        learning_seconds: float,
    ) -> Iteration:
        self._recent_kl.append(report.losses.approx_kl)
        others = {"explained_variance": report.explained_variance, "lr": lr}
        return Iteration(
            steps=self.config.rollout_steps * self.config.num_envs,
            episodes=episodes,
            metrics=report.losses._asdict() | others,
            collecting_seconds=collecting_seconds,
            learning_seconds=learning_seconds,
            diagnosis=KL_ADVICE if min(self._recent_kl) > KL_LIMIT else "",
        )

    @property
    def _compensates(self) -> bool:
        """Only a first layer that is dense can make up for the normaliser's drift."""
        torso = self.model.architecture.actor.torso
        return self.config.compensate_normaliser and not (torso.module or torso.has_encoder)

    @staticmethod
    def _gain_rate(number: int) -> float:
        return max(GAIN_RATE, 1 / (number + 1))

    def _log_std_ceiling(self, budget_used: float, floor: float) -> float:
        """Left to itself, noise fades too slowly for a short run to end with precise actions."""
        config = self.config
        if config.max_log_std is None:
            return math.inf
        ceiling = between(config.initial_log_std, config.max_log_std, budget_used**CEILING_POWER)
        return max(ceiling, floor)

    def prepare_check(self) -> Check:
        # Its step must not be skipped, nor its clips have shrunk to nothing.
        steady = dict.fromkeys(["target_kl", "clip_schedule", "value_clip_schedule"])
        settings = update_settings(self.config.model_copy(update=steady), CHECKING_LR)
        random = self.random(CHECK_STREAM, self._number)
        step = record_step(self.learner, self._acting_weights, settings, random)
        return partial(compare_with_torch, step)

    def state(self) -> Tensors:
        gain = {"reward_gain": np.array(self._reward_gain)} if self._reward_gain != 1 else {}
        return super().state() | gain

    def start_from(self, state: Tensors, trained_with: Config) -> None:
        """Exploration begins anew, since a trained policy has too little noise left to adapt."""
        assert isinstance(trained_with, PPOConfig)
        fresh = {name: self.weights[name] for name in self.weights.keys() & {LOG_STD}}
        # The critic's values are in units of the scaled rewards. A history file keeps no gain,
        # and then the critic's head starts from zero.
        gain = float(state.get("reward_gain", 0.0 if trained_with.reward.normalise else 1.0))
        factor = gain and self.config.reward.scale / (gain * trained_with.reward.scale)
        if factor and self.config.reward.normalise:
            self._reward_gain, factor = 1 / factor, 1.0
        (head,) = critic_of(self.model.architecture).heads
        fresh |= {name: factor * state[f"weights.{name}"] for name in head.shapes()}
        super().start_from(state | grouped("weights", fresh), trained_with)

    def load(self, state: Tensors, with_envs: bool = True) -> None:
        super().load(state, with_envs)
        self._reward_gain = float(state.get("reward_gain", 1.0))
