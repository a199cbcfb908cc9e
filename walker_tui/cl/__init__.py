"""OpenCL: choosing a device, building kernels, and the learner and walker that run there."""
