"""One line of `walker-tui bench`, and timing contenders in turn."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

Work = Callable[[], float]  # does some, and says how much

SECONDS_PER_TURN = 0.4
SETTLING_SECONDS = 0.05  # for the last rival's threads to stop spinning


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    samples: list[float]  # one for each repeat or seed; none if it was not measured
    remark: str = ""

    @property
    def median(self) -> float | None:
        return median(self.samples) if self.samples else None


def time_in_turns(contenders: Mapping[str, Work], repeats: int) -> dict[str, list[float]]:
    """Each one's work a second. They take turns, so that a busy spell slows them all."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for work in contenders.values():
        work()  # builds kernels and fills caches
    for _ in range(repeats):
        for name, work in contenders.items():
            time.sleep(SETTLING_SECONDS)
            started, done = time.perf_counter(), work()
            while (seconds := time.perf_counter() - started) < SECONDS_PER_TURN:
                done += work()
            rates[name].append(done / seconds)
    return rates


def ratio(name: str, ours: list[float], theirs: list[float], unit: str = "×") -> Figure:
    scale = 100 if unit == "%" else 1
    return Figure(name, unit, [scale * a / b for a, b in zip(ours, theirs, strict=True)])


def missing(name: str, how: str) -> Figure:
    return Figure(name, "", [], f"not installed: {how}")
