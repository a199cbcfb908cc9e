"""The numbers that an env reports as an episode ends, such as `is_success`."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from walker_tui.envs.transition import MOST_INFO_NUMBERS

LONGEST_NAME = 40
LARGEST = 1e30  # TensorBoard holds float32


def numbers_in(info: Mapping[str, Any], unwanted: Collection[str] = ()) -> dict[str, float]:
    """By names that are safe in a CSV's header. A dict inside it counts too, as `outer.inner`."""
    wanted = {key: value for key, value in info.items() if key not in unwanted}
    return dict(islice(_numbers(wanted, ""), MOST_INFO_NUMBERS + 1))  # the spare one gets a warning


def _numbers(info: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for key, value in info.items():
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, Mapping) and not prefix:
            yield from _numbers(value, f"{key}.")
        elif (
            isinstance(value, int | float | np.integer | np.floating | np.bool_)
            and -LARGEST < value < LARGEST
        ):
            yield info_name(f"{prefix}{key}"), float(value)


def info_name(key: str) -> str:
    return re.sub(r"[^\w.-]", "_", key)[:LONGEST_NAME]
