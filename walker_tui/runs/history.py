"""The policies that a run keeps from along the way, in its history/ folder."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

HISTORY = "history"
POLICIES_KEPT = 12  # besides those that the user saved
NAME = re.compile(r"step-([0-9]{1,20})\.safetensors")
# Learning is quickest at first, so spacing is even on a log scale, from this share of the run on.
EARLY_SHARE = 0.01


def history_name(steps: int) -> str:
    return f"{HISTORY}/step-{steps}.safetensors"


def steps_in_names(names: Sequence[str]) -> list[int]:
    return sorted(int(found[1]) for name in names if (found := NAME.fullmatch(name)))


def history_files(run: Path) -> list[Path]:
    """Oldest first."""
    names = [file.name for file in (run / HISTORY).glob("*")]
    return [run / history_name(steps) for steps in steps_in_names(names)]


def least_missed(steps: Sequence[int]) -> int:
    """Of three or more in order, the one whose neighbours are closest. It is never an end."""
    places = [math.log(each + EARLY_SHARE * steps[-1]) for each in steps]
    return steps[min(range(1, len(steps) - 1), key=lambda i: places[i + 1] - places[i - 1])]
