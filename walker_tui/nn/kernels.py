"""The layers' kernels, set up as a config asks."""

from walker_tui.cl.device import Device
from walker_tui.cl.layers import LayerKernels, LayerLimits
from walker_tui.config.schema import Config


def layer_kernels(device: Device, config: Config) -> LayerKernels:
    caches = config.opencl.max_param_cache_mb, config.opencl.max_buf_cache_mb
    return LayerKernels(device, LayerLimits(config.opencl_min_elements, *caches))
