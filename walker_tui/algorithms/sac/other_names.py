"""What the SAC of Stable-Baselines3 and CleanRL calls our keys."""

from typing import Annotated

from pydantic import BeforeValidator

from walker_tui.config.other_names import OtherName
from walker_tui.config.replay_keys import replay_names


def _first_temperature(value: object) -> object:
    """From `auto`, `auto_0.1` or a number."""
    return 1.0 if value == "auto" else str(value).removeprefix("auto_")


OTHER_NAMES = replay_names("sac") | {
    "target_entropy": OtherName("sac.target_entropy"),
    "ent_coef": OtherName(
        "sac.initial_temperature",
        ", from which the temperature is tuned",
        lambda value, config: float(value),
        Annotated[float, BeforeValidator(_first_temperature)],
    ),
}
