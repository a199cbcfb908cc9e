"""What a device's memory and its kernel cache hold."""

from dataclasses import dataclass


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
