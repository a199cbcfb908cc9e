"""PPO with the envs on the device, which then makes several updates without the host."""

import time
from collections.abc import Sequence

import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.algorithms.ppo.device_learner import DeviceLearner, report_of
from walker_tui.algorithms.ppo.fused_collector import CONCLUSION, FusedCollector
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.algorithms.ppo.trainer import SHUFFLE_STREAM, PPOTrainer, update_settings
from walker_tui.cl.device import busy_seconds
from walker_tui.cl.rollout import ENV_STEP_FLOPS
from walker_tui.engine.policy import Policy
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.training.trainer import Check, Iteration, Queueing
from walker_tui.envs.transition import Episode

# A pause waits for all that is queued. This much takes two cores up to a tenth of a second.
QUEUED_FLOPS = 1.5e10
MINIBATCH_FLOPS = 3e7  # what its launches and its optimiser's step are worth
MOST_QUEUED = 16


def updates_at_once(config: PPOConfig, flops: int) -> int:
    """From sizes and not from the clock, so that a run's tests fall on the same steps each time."""
    per_epoch = 3 * flops + MINIBATCH_FLOPS / config.mini_batch_size
    per_step = ENV_STEP_FLOPS + flops + config.epochs_per_update * per_epoch
    affordable = QUEUED_FLOPS // (per_step * config.rollout_steps * config.num_envs)
    return max(1, min(int(affordable), MOST_QUEUED))


class FusedTrainer(PPOTrainer):
    """What `HostUpdates` adjusts between two updates, conclude.cl adjusts here."""

    def __init__(
        self,
        config: PPOConfig,
        resources: Resources,
        learner: DeviceLearner,
        collector: FusedCollector,
    ) -> None:
        super().__init__(config, resources, learner, collector.envs)
        self._learner, self._collector = learner, collector
        self._acting = learner.model.device.buffer("weights", "f4", learner.model.layout.size)
        self.queueing = Queueing(collector.slots, config.rollout_steps * config.num_envs)

    def iterate(self, number: int, budget_used: float) -> Iteration:
        return self.iterate_many(number, [budget_used])[0]

    def iterate_many(self, number: int, shares: Sequence[float]) -> list[Iteration]:
        config, learner, collector = self.config, self._learner, self._collector
        model, started = learner.model, time.perf_counter()
        randoms = [self.random(SHUFFLE_STREAM, number + slot) for slot in range(len(shares))]
        order = learner.shuffled(config.epochs_per_update, randoms)
        collector.load(self.normaliser, self._reward_gain)
        collecting, rates = [], [self.learning_rate(share) for share in shares]
        for slot, (share, lr) in enumerate(zip(shares, rates, strict=True)):
            collecting += collector.queue_rollout(slot, number + slot, self.shaping(share))
            if slot == len(shares) - 1:
                self._acting.copy_from(model.parameters)
            settings = update_settings(config, lr, share)
            learner.queue_update(settings, order, slot)
            ceiling = self._log_std_ceiling(share, settings.optimiser.head_floor)
            collector.queue_conclusion(self._conclusion(slot, number + slot, ceiling))

        reports = collector.reports.read()[: len(shares)]
        self._number = number + len(shares) - 1
        self.weights = model.weights()
        self.normaliser, self._reward_gain = collector.read(self.normaliser, len(shares))
        episodes = collector.episodes(len(shares))
        seconds = (time.perf_counter() - started) / len(shares)
        collecting_seconds = min(seconds, busy_seconds(collecting) / len(shares))
        results = [report_of(report["sums"].tolist(), report) for report in reports]
        self._check_finite(results)
        return [
            self._iteration(result, ended, lr, collecting_seconds, seconds - collecting_seconds)
            for result, ended, lr in zip(results, episodes, rates, strict=True)
        ]

    def _conclusion(self, slot: int, number: int, log_std_ceiling: float) -> np.void:
        config, steps = self.config, self.config.rollout_steps * self.config.num_envs
        seen = self.normaliser.count + steps * slot
        is_on = self.normaliser.is_on
        (head,) = critic_of(self.model.architecture).heads
        return CONCLUSION.value(
            slot=slot,
            per_observation=1 / (seen + steps),
            rollout_share=steps / (seen + steps) if is_on else 0,
            compensates=self._compensates and is_on and seen > 0,
            gain_rate=self._gain_rate(number) if config.reward.normalise else 0,
            wanted_mean_square=config.reward.scale**2,
            is_head_new=self._reward_gain == 1 and not self.weights[head.weight].any(),
            log_std_ceiling=log_std_ceiling,
        )

    def prepare_check(self) -> Check:
        self._acting_weights = self._learner.model.layout.unpack(self._acting.read())
        return super().prepare_check()

    def evaluate_on_device(self, policy: Policy, count: int, seed: int) -> list[Episode]:
        return self._collector.actor.play(policy.weights, policy.normaliser, count, seed)
