"""The layers' device memory: weights that are kept, and scratch buffers that are reused."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

from walker_tui.arrays import Array
from walker_tui.cl.usage import CacheUsage


class ScratchPool:
    """A buffer that it lends holds whatever its last borrower left."""

    def __init__(self, queue: cl.CommandQueue, most_bytes: float) -> None:
        self._pool, self._most_bytes = MemoryPool(ImmediateAllocator(queue)), most_bytes
        self._lent: list[PooledBuffer] = []
        self.usage = CacheUsage()

    def lend(self, nbytes: int) -> cl.Buffer:
        idle = self._pool.held_blocks
        self._lent.append(buffer := self._pool.allocate(nbytes))
        if self._pool.held_blocks < idle:
            self.usage.hits += 1
        else:
            self.usage.misses += 1
        return cast(cl.Buffer, buffer)

    def take_all_back(self) -> None:
        while self._lent:
            self._lent.pop().release()
        self.usage.bytes = self._pool.managed_bytes
        if self.usage.bytes > self._most_bytes:
            self.drop()

    def drop(self) -> None:
        self.usage.evictions += self._pool.held_blocks
        self._pool.free_held()
        self.usage.bytes = self._pool.managed_bytes


@dataclass
class _Kept:
    bits: Array
    buffers: list[cl.Buffer]


class WeightCache:
    """Writes through `.data` or NumPy leave no trace in a tensor, so each use compares the bits."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = most_bytes
        self._kept: OrderedDict[tuple[int, ...], _Kept] = OrderedDict()
        self.usage = CacheUsage()

    def get(
        self, weight: Array, upload: Callable[[Array, list[cl.Buffer]], list[cl.Buffer]]
    ) -> list[cl.Buffer]:
        """`upload` is given the buffers of this weight's last value to fill again, if any."""
        key, bits = (weight.ctypes.data, *weight.shape), weight.view(np.uint32)
        kept = self._kept.get(key)
        if kept and np.array_equal(kept.bits, bits):
            self.usage.hits += 1
        else:
            self.usage.misses += 1
            spare = self._forget(key) if kept else []
            copy = bits.copy()
            kept = self._kept[key] = _Kept(copy, upload(copy.view(np.float32), spare))
            self.usage.bytes += sum(buffer.size for buffer in kept.buffers)
        self._kept.move_to_end(key)
        self._shrink(self._most_bytes)
        return kept.buffers

    def drop(self) -> None:
        self._shrink(0)

    def _shrink(self, most_bytes: float) -> None:
        while self.usage.bytes > most_bytes:
            self._forget(next(iter(self._kept)))
            self.usage.evictions += 1

    def _forget(self, key: tuple[int, ...]) -> list[cl.Buffer]:
        buffers = self._kept.pop(key).buffers
        self.usage.bytes -= sum(buffer.size for buffer in buffers)
        return buffers
