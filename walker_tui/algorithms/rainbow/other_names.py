"""What the DQN, C51 and Rainbow of Stable-Baselines3 and CleanRL call Rainbow's keys."""

from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.config.other_names import OtherName
from walker_tui.config.replay_keys import replay_names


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
OTHER_NAMES = replay_names("rainbow") | {
    "exploration_fraction": OtherName("rainbow.epsilon_share"),
    "exploration_final_eps": OtherName("rainbow.last_epsilon"),
    "end_e": OtherName("rainbow.last_epsilon"),
    "n_atoms": OtherName("rainbow.atoms"),
    "prioritized_replay_alpha": OtherName("rainbow.priority_exponent"),
    "prioritized_replay_beta": OtherName("rainbow.first_correction"),
    "v_min": _scaled_value("rainbow.min_value"),
    "v_max": _scaled_value("rainbow.max_value"),
    "target_update_interval": TARGET_STEPS,
    "target_network_frequency": TARGET_STEPS,
}
