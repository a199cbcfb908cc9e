"""What the DQN, C51 and Rainbow of Stable-Baselines3 and CleanRL call Rainbow's keys."""

from typing import Annotated

from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.config.other_names import STEPS_OF_EACH_ENV, OtherName
from walker_tui.config.schema import Count, whole_range


def _epochs(gradient_steps: int, config: RainbowConfig) -> int:
    """-1 asks for a minibatch for each step that was collected."""
    collected = config.rollout_steps * config.num_envs
    minibatches = collected if gradient_steps == -1 else gradient_steps
    return max(1, round(minibatches * config.mini_batch_size / collected)) if minibatches else 0


def _minibatches(steps: int, config: RainbowConfig) -> int:
    collected = config.rollout_steps * config.num_envs
    return max(1, round(steps * config.minibatches_per_update / collected))


def _scaled_value(key: str) -> OtherName:
    return OtherName(
        key, " = {} × reward.scale", lambda value, config: value * config.reward.scale, float
    )


TARGET_STEPS = OtherName(
    "rainbow.target_interval", ", as the minibatches that are learned in {} steps", _minibatches
)
OTHER_NAMES = {
    "n_steps": OtherName("rainbow.n_step"),
    "n_step": OtherName("rainbow.n_step"),
    "buffer_size": OtherName("rainbow.buffer_size"),
    "learning_starts": OtherName("rainbow.learning_starts"),
    "tau": OtherName("rainbow.target_tau"),
    "exploration_fraction": OtherName("rainbow.epsilon_share"),
    "exploration_final_eps": OtherName("rainbow.last_epsilon"),
    "end_e": OtherName("rainbow.last_epsilon"),
    "n_atoms": OtherName("rainbow.atoms"),
    "prioritized_replay_alpha": OtherName("rainbow.priority_exponent"),
    "prioritized_replay_beta": OtherName("rainbow.first_correction"),
    "v_min": _scaled_value("rainbow.min_value"),
    "v_max": _scaled_value("rainbow.max_value"),
    "train_freq": STEPS_OF_EACH_ENV,
    "train_frequency": STEPS_OF_EACH_ENV,
    "gradient_steps": OtherName(
        "epochs_per_update",
        ", rounded to the epochs that make that many minibatches",
        _epochs,
        Annotated[int, whole_range(-1, 10**8), Count],
    ),
    "target_update_interval": TARGET_STEPS,
    "target_network_frequency": TARGET_STEPS,
}
