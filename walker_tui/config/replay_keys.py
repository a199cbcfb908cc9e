"""What the configs of all algorithms with a replay buffer of steps have in common."""

from typing import Annotated, Protocol

from walker_tui.config.other_names import STEPS_OF_EACH_ENV, OtherName
from walker_tui.config.schema import Config, Count, whole_range


class ReplayKeys(Protocol):
    """They are in the algorithm's own section."""

    @property
    def buffer_size(self) -> int: ...
    @property
    def learning_starts(self) -> int: ...
    @property
    def n_step(self) -> int: ...


def _epochs(gradient_steps: int, config: Config) -> int:
    """-1 asks for a minibatch for each step that was collected."""
    collected = config.rollout_steps * config.num_envs
    minibatches = collected if gradient_steps == -1 else gradient_steps
    return max(1, round(minibatches * config.mini_batch_size / collected)) if minibatches else 0


def replay_names(section: str) -> dict[str, OtherName]:
    """What Stable-Baselines3 and CleanRL call them."""
    return {
        "n_steps": OtherName(f"{section}.n_step"),
        "n_step": OtherName(f"{section}.n_step"),
        "buffer_size": OtherName(f"{section}.buffer_size"),
        "learning_starts": OtherName(f"{section}.learning_starts"),
        "tau": OtherName(f"{section}.target_tau"),
        "train_freq": STEPS_OF_EACH_ENV,
        "train_frequency": STEPS_OF_EACH_ENV,
        "gradient_steps": OtherName(
            "epochs_per_update",
            ", rounded to the epochs that make that many minibatches",
            _epochs,
            Annotated[int, whole_range(-1, 10**8), Count],
        ),
    }
