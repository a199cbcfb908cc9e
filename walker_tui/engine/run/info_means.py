"""The metrics that come from the numbers in episodes' last infos."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from walker_tui.envs.transition import INFO_PREFIX, MOST_INFO_NUMBERS, Episode


class InfoMeans:
    """A name keeps its place from the first episode that has it, so that columns never move."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._names: dict[str, None] = {}
        self._warn, self._has_warned = warn, False

    def resume(self, metrics: Mapping[str, float]) -> None:
        own = (name.removeprefix(INFO_PREFIX) for name in metrics if name.startswith(INFO_PREFIX))
        self._names = dict.fromkeys(own)

    def admitted(self, episodes: list[Episode]) -> list[Episode]:
        """Without the numbers for which there is no place."""
        if {name for each in episodes for name in each.info} <= self._names.keys():
            return episodes
        return [self._admitted(each) if each.info else each for each in episodes]

    def _admitted(self, episode: Episode) -> Episode:
        for name in episode.info:
            if len(self._names) < MOST_INFO_NUMBERS:
                self._names[name] = None
            elif name not in self._names and not self._has_warned:
                self._has_warned = True
                self._warn(f"Only {MOST_INFO_NUMBERS} numbers of `info` are logged, and not {name}")
        return episode._replace(info={k: v for k, v in episode.info.items() if k in self._names})

    def metrics(self, episodes: Sequence[Episode]) -> dict[str, float]:
        means = mean_infos(each.info for each in episodes) if self._names else {}
        return {INFO_PREFIX + name: means.get(name, math.nan) for name in self._names}


def mean_infos(infos: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each over the episodes that have it."""
    values: dict[str, list[float]] = {}
    for info in infos:
        for name, value in info.items():
            values.setdefault(name, []).append(value)
    return {name: fmean(each) for name, each in values.items()}
