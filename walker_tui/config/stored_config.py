"""A checkpoint's config, as today's keys would have said it."""

from collections.abc import Mapping
from typing import Any

from walker_tui.config.env_kwargs import KWARGS, is_argument
from walker_tui.config.request import default_values, flattened, nested
from walker_tui.config.schema import within_float32
from walker_tui.plugins import all_plugins

FORMAT_1_CONFIG = {"vector": "sync"}  # the plug-ins have their own


def completed(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A key that was added since takes the value that keeps the run as it was.

    That is its default, unless a plug-in says otherwise. It is never a preset's.
    """
    implied = {k: v for plugin in all_plugins() for k, v in plugin.format_1_config.items()}
    values = default_values() | FORMAT_1_CONFIG | implied | flattened(stored)
    held = {k: v if is_argument(k) else within_float32(k, v) for k, v in values.items()}
    return {KWARGS: {}} | nested(held)
