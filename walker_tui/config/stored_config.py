"""A checkpoint's config, as today's keys would have said it."""

from collections.abc import Mapping
from typing import Any

from walker_tui.arrays import Tensors
from walker_tui.config.env_kwargs import KWARGS, is_argument
from walker_tui.config.request import default_values, flattened, nested
from walker_tui.config.schema import within_float32
from walker_tui.envs.observations import LAYOUT_TENSOR, ObservationLayout
from walker_tui.networks.convolutions import image_of, is_picture
from walker_tui.networks.description import AUTOMATIC, CONVOLUTIONAL, DENSE
from walker_tui.plugins import DEFAULT_ENV, all_plugins, task_for

FORMAT_1_CONFIG = {"vector": "sync"}  # the plug-ins have their own


def completed(stored: Mapping[str, Any], tensors: Tensors) -> dict[str, Any]:
    """A key that was added since takes the value that keeps the run as it was.

    That is its default, unless a plug-in says otherwise. It is never a preset's.
    """
    stored = _with_torso(dict(stored), tensors)
    stored = task_for(str(stored.get("env", DEFAULT_ENV))).migrated(stored)
    implied = {k: v for plugin in all_plugins() for k, v in plugin.format_1_config.items()}
    values = default_values() | FORMAT_1_CONFIG | implied | flattened(stored)
    held = {k: v if is_argument(k) else within_float32(k, v) for k, v in values.items()}
    return {KWARGS: {}} | nested(held)


def _with_torso(stored: dict[str, Any], tensors: Tensors) -> dict[str, Any]:
    """Before the key `convolutions`, only some algorithms gave them to pictures."""
    if "convolutions" in stored or stored.get("torso", AUTOMATIC) != AUTOMATIC:
        return stored
    layouts = (
        ObservationLayout.from_tensors({LAYOUT_TENSOR: tensor}, 0)
        for name, tensor in tensors.items()
        if name.endswith(LAYOUT_TENSOR)
    )
    if not any(image and is_picture(image) for image in map(image_of, layouts)):
        return stored
    has_filters = any("weights.convolution." in name for name in tensors)
    return stored | {"torso": CONVOLUTIONAL if has_filters else DENSE}
