"""What a checkpoint's `progress` must hold. It may hold more."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from walker_tui.runs.snapshot import StockScore


class _Counts(BaseModel):
    steps: NonNegativeInt
    updates: NonNegativeInt
    episodes: NonNegativeInt


class _Progress(BaseModel):
    model_config = ConfigDict(defer_build=True)

    counts: _Counts
    seconds: dict[str, Annotated[float, Field(allow_inf_nan=False)]]
    stock_scores: list[StockScore]


def without_pauses(seconds: Mapping[Any, float]) -> float:
    """The time that a run has worked, from its seconds in each phase."""
    return sum(each for phase, each in seconds.items() if phase != "paused")


def check_progress(progress: Any) -> None:
    # Pydantic's parser refuses a name that is not UTF-8, which the other keys may hold.
    text = json.dumps({key: progress[key] for key in _Progress.model_fields if key in progress})
    try:
        _Progress.model_validate_json(text, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, ("progress", *problem["loc"])))
        raise ValueError(f"{where}: {problem['msg']}") from error
