"""What PPO's settings are at a share of the budget."""

from walker_tui.config.schema import Config
from walker_tui.model.ppo import UpdateSettings
from walker_tui.model.shaping import Shaping

WALKER_STEPS_A_SECOND = 50


def between(first: float, last: float, share: float) -> float:
    return first + (last - first) * share


def learning_rate(config: Config, budget_used: float) -> float:
    return config.lr * (1.0 - budget_used if config.anneal_lr else 1.0)


def _log_std_floor(config: Config, budget_used: float) -> float:
    """Noise that dies early locks in the first gait that works, which is often a poor one."""
    return between(config.initial_log_std, config.min_log_std, budget_used**config.log_std_power)


def reward_shaping(config: Config, budget_used: float, gain: float = 1.0) -> Shaping:
    reward, laser = config.reward, config.laser
    centiseconds = 100 / (config.fps or WALKER_STEPS_A_SECOND)
    return Shaping(
        scale=gain * reward.scale,
        # A dear fall at first teaches kneeling; a cheap one to the end teaches recklessness.
        fall=between(reward.first_fall, reward.last_fall, budget_used**reward.fall_power),
        bootstrap_finish=reward.bootstrap_finish and config.recipe().is_walker,
        step_bonus=reward.step_coef,
        metre_bonus=reward.distance_coef,
        chase_bonus=reward.laser_survive_per_cs * centiseconds if laser else 0.0,
        chase_after=laser.activate_after if laser else 0,
        bonus_cap=reward.max_progress_bonus,
        fall_bonus_scale=reward.fall_progress_scale,
        # Discounting pays for speed, which the score does not, and speed costs effort and falls.
        metre_cost=reward.last_metre_cost * budget_used,
    )


def update_settings(config: Config, lr: float, budget_used: float = 1.0) -> UpdateSettings:
    return UpdateSettings(
        lr=lr,
        gamma=config.gamma,
        lam=config.lam,
        clip=config.clip,
        entropy_coef=config.entropy_coef,
        vf_coef=config.vf_coef,
        max_grad_norm=config.max_grad_norm,
        epochs=config.epochs_per_update,
        mini_batch_size=config.mini_batch_size,
        muon_gain=config.muon_gain if config.uses_muon else 0.0,
        min_log_std=_log_std_floor(config, budget_used),
    )
