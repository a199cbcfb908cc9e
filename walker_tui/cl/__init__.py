"""OpenCL: choosing a device, building kernels, and the networks and envs that live there."""

import os

# pyopencl reads this when it is imported. Its caches crash if they are damaged or read-only, and
# wait for the locks of dead processes, so disk_cache.py takes their place.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
