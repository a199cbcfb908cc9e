"""Keys that the user set, and that the run's task and algorithm never read."""

from collections import defaultdict
from typing import Any

from walker_tui.config.keys import all_keys
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import Settings
from walker_tui.networks.description import AUTOMATIC, CONVOLUTIONAL
from walker_tui.plugins import all_algorithms, all_plugins, task_for
from walker_tui.plugins.base import Plugin

WHOLE_CONFIG_KEYS = 75  # a few less than in the oldest released run, however many are added


def _own_keys(plugin: Plugin[Any]) -> set[str]:
    return set(all_keys(plugin.config_keys or Config)) - set(all_keys(Config))


def is_whole_config(settings: Settings) -> bool:
    """Does it list the keys of every task and algorithm, as a run's own config.yaml does?"""
    return len(settings.keys() & set(all_keys())) >= WHOLE_CONFIG_KEYS


def unread_keys(settings: Settings, config: Config) -> list[str]:
    """A warning for each reason."""
    task, algorithm = task_for(config.env), all_algorithms()[config.algorithm]
    reasons: dict[str, str] = {}
    for plugin in all_plugins():
        is_algorithm = plugin in all_algorithms().values()
        reason = f"algorithm is {algorithm.name}" if is_algorithm else f"env is {config.env}"
        reasons |= dict.fromkeys(_own_keys(plugin) - _own_keys(task) - _own_keys(algorithm), reason)
    if config.lr_schedule:
        reasons["anneal_lr"] = "lr has a schedule"
    if config.torso not in (AUTOMATIC, CONVOLUTIONAL):
        reasons["convolutions"] = f"torso is {config.torso}"
    reasons |= dict([*task.idle_keys(config), *algorithm.idle_keys(config)])

    unread = defaultdict(list)
    for key, setting in settings.items():
        if key in reasons and not setting.is_inherited:
            unread[reasons[key]].append(key)
    return [
        f"{', '.join(keys)} {'has' if len(keys) == 1 else 'have'} no effect, because {reason}"
        for reason, keys in unread.items()
    ]
