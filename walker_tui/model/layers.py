"""What passes between `walker_tui.nn` and its kernels."""

from typing import Any, NamedTuple


class LayerLimits(NamedTuple):
    min_elements: int
    max_param_cache_mb: float
    max_buf_cache_mb: float


class Slopes(NamedTuple):
    """Arrays to fill with a layer's gradients. None where one is not wanted."""

    inputs: Any
    weight: Any
    bias: Any
