"""OpenCL: choosing a device, building kernels, and the networks and envs that live there."""
