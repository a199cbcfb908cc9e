"""What a device's memory and caches hold. It imports no OpenCL."""

from dataclasses import dataclass


@dataclass
class CacheUsage:
    hits: int = 0
    misses: int = 0
    evictions: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class LayerUsage:
    """Of `walker_tui.nn`. A call is a layer's forward pass."""

    weights: CacheUsage
    scratch: CacheUsage
    opencl_calls: int
    torch_calls: int


@dataclass(frozen=True)
class DeviceUsage:
    bytes_by_purpose: dict[str, int]
    pool_bytes: int
    pool_idle_bytes: int
    pool_requests: int
    pool_reuses: int
    programs: int
    build_seconds: float
    kernel_cache_bytes: int
    layers: LayerUsage | None = None
