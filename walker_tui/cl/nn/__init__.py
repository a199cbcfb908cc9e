"""Networks that live on the device: the OpenCL interpreter of `walker_tui.networks`."""
