"""One OpenCL device: its queue, its programs and its buffers. Use it from one thread."""

import time
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike
from pyopencl.tools import ImmediateAllocator, MemoryPool

from walker_tui.arrays import Array
from walker_tui.cl import disk_cache, pocl_cache
from walker_tui.cl.programs import built_program
from walker_tui.cl.runtime import all_devices
from walker_tui.cl.shape import KernelShape, usable_units
from walker_tui.cl.usage import DeviceUsage
from walker_tui.errors import DeviceError, InputError
from walker_tui.structs import Source, Struct, Text

COMMON_FILES = [
    f"common/{name}.cl"
    for name in ("lanes", "vec", "random", "activation", "work_group", "local_tiles")
]


@contextmanager
def device_errors() -> Iterator[None]:
    """Turns pyopencl's errors, which may hold a whole compiler log, into one line."""
    try:
        yield
    except cl.Error as error:
        complaints = [line for line in str(error).splitlines() if "error:" in line]
        raise DeviceError(" ".join((complaints or [str(error)])[0].split())[:400]) from error


class Buffer:
    """A device array. `Device.buffer` makes one."""

    def __init__(self, device: "Device", purpose: str, dtype: DTypeLike, shape: tuple[int, ...]):
        self.queue, self.purpose, self.dtype, self.shape = device.queue, purpose, dtype, shape
        self.nbytes = np.dtype(dtype).itemsize * int(np.prod(shape))
        self.memory = cast(cl.Buffer, device.pool.allocate(self.nbytes))

    def clear(self) -> None:
        cl.enqueue_fill_buffer(self.queue, self.memory, np.zeros(1, np.uint32), 0, self.nbytes)

    def read(self, rows: int | None = None) -> Array:
        """With `rows`, only so many along the first axis."""
        array = np.empty(self.shape if rows is None else (rows, *self.shape[1:]), self.dtype)
        cl.enqueue_copy(self.queue, array, self.memory)
        return array

    def write(self, array: Array) -> None:
        if array.nbytes != self.nbytes:
            raise ValueError(f"{array.nbytes} bytes do not fit {self.purpose}'s {self.nbytes}")
        cl.enqueue_copy(self.queue, self.memory, np.ascontiguousarray(array))

    @contextmanager
    def overwriting(self) -> Iterator[Array]:
        """The buffer's memory, to fill in whole before the block ends. It waits for the queue."""
        flags, dtype = cl.map_flags.WRITE_INVALIDATE_REGION, np.dtype(self.dtype)
        array, _ = cl.enqueue_map_buffer(self.queue, self.memory, flags, 0, self.shape, dtype)
        with array.base:
            yield array

    def copy_from(self, other: "Buffer") -> None:
        cl.enqueue_copy(self.queue, self.memory, other.memory, byte_count=self.nbytes)


Event = cl.Event


class Launch(NamedTuple):
    kernel: str
    tasks: int
    event: Event


@dataclass
class Profile:
    is_on: bool = False
    launches: list[Launch] = field(default_factory=list)


def busy_seconds(finished: Iterable[Event]) -> float:
    return 1e-9 * sum(event.profile.end - event.profile.start for event in finished)


Argument = Buffer | cl.Buffer | int | float | np.void | None


def _scalar_type(argument: Argument) -> Any:
    if isinstance(argument, np.void):
        return argument.dtype
    return {int: np.uint32, float: np.float32}.get(type(argument))


class Kernel:
    """Its arguments are buffers, structs from `Struct.value`, and Python's ints and floats."""

    def __init__(self, device: "Device", kernel: cl.Kernel) -> None:
        self._queue, self._kernel, self._has_run = device.queue, kernel, False
        self._name, self._profile = kernel.function_name, device.profile
        asked: Any = kernel.get_work_group_info(
            cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device.queue.device
        )
        self._group_size = max(asked[0], 1)
        # On a CPU each work-item is a whole task, and big groups overflow PoCL's stack.
        self._group = (self._group_size,) if asked[0] or device.is_cpu else None

    def __call__(self, tasks: int, *arguments: Argument) -> Event:
        """A task is a work-group's, if the kernel fixes a group's size, and else a work-item's."""
        if not self._has_run:
            # Declared types spare pyopencl a slow guess at every launch.
            self._kernel.set_scalar_arg_dtypes([*map(_scalar_type, arguments)])
        values: list[Any] = [
            each.memory if isinstance(each, Buffer) else each for each in arguments
        ]
        event = self._kernel(self._queue, (tasks * self._group_size,), self._group, *values)
        if not self._has_run:
            self._has_run = True
            if self._queue.device.platform.name == pocl_cache.PLATFORM:
                self._queue.finish()
                pocl_cache.record(self._name)
        if self._profile.is_on:
            self._profile.launches.append(Launch(self._name, tasks, event))
        return event


class Device:
    def __init__(self, handle: cl.Device, lanes: int | None = None) -> None:
        self.name = f"{' '.join(handle.name.split())} ({handle.platform.name.strip()})"
        self.index = all_devices().index(handle)
        self.shape = KernelShape.for_device(handle, lanes)
        self.is_cpu = bool(handle.type & cl.device_type.CPU)
        self.memory_bytes, self.largest_buffer = handle.global_mem_size, handle.max_mem_alloc_size
        self.cores = usable_units(handle)
        self.context = cl.Context([handle])  # the queue alone does not keep it alive
        timed = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(self.context, None, timed)
        self.pool = MemoryPool(ImmediateAllocator(self.queue))
        self._buffers: weakref.WeakSet[Buffer] = weakref.WeakSet()
        self._requests = self._reuses = self._kernel_cache_bytes = 0
        self._programs: dict[str, dict[str, Kernel]] = {}
        self._build_seconds = 0.0
        # By a compiled env: a program that can step it from the host.
        self.stepping_kernels = weakref.WeakKeyDictionary[object, dict[str, Kernel]]()
        self.profile = Profile()
        self.rivals_faults = ""  # of the devices that failed the trial which this one won

    def buffer(self, purpose: str, dtype: DTypeLike, *shape: int) -> Buffer:
        """It starts as zeros."""
        buffer = self.uncleared_buffer(purpose, dtype, *shape)
        buffer.clear()
        return buffer

    def uncleared_buffer(self, purpose: str, dtype: DTypeLike, *shape: int) -> Buffer:
        idle_blocks = self.pool.held_blocks
        buffer = Buffer(self, purpose, dtype, shape)
        self._requests += 1
        if self.pool.held_blocks < idle_blocks:
            self._reuses += 1
        self._buffers.add(buffer)
        return buffer

    def build(self, sources: Sequence[Source], defines: Mapping[str, object]) -> dict[str, Kernel]:
        """The kernels of `sources`, joined in order after the common ones."""
        source = self.program_text(sources, defines)
        if source not in self._programs:
            kernels = self._compile(source).all_kernels()
            self._programs[source] = {each.function_name: Kernel(self, each) for each in kernels}
        return self._programs[source]

    def program_text(self, sources: Sequence[Source], defines: Mapping[str, object]) -> str:
        shape = self.shape
        hint = "float16" if self.is_cpu and shape.is_gpu else "real"
        defines = {"LANES": shape.lanes, "GROUP_SIZE": shape.group_size, "HINT": hint, **defines}
        lines = [f"#define {name} {_literal(value)}" for name, value in defines.items()]
        for each in [*COMMON_FILES, *sources]:
            if isinstance(each, Struct):
                lines += [f'#line 1 "struct {each.name}"', each.declaration(shape.lanes)]
            elif isinstance(each, Text):
                lines += [f'#line 1 "{each.name}"', each.text]
            else:
                lines += [f'#line 1 "{Path(each).name}"', kernel_source(each)]
        return "\n".join(lines)

    def _compile(self, source: str) -> cl.Program:
        started = time.perf_counter()
        program = built_program(self.context, source)
        self._build_seconds += time.perf_counter() - started
        self._kernel_cache_bytes = disk_cache.stored_bytes()
        return program

    def usage(self) -> DeviceUsage:
        by_purpose: Counter[str] = Counter()
        for buffer in self._buffers:
            by_purpose[buffer.purpose] += buffer.nbytes
        return DeviceUsage(
            bytes_by_purpose=dict(by_purpose.most_common()),
            pool_bytes=self.pool.managed_bytes,
            pool_idle_bytes=self.pool.managed_bytes - self.pool.active_bytes,
            pool_requests=self._requests,
            pool_reuses=self._reuses,
            programs=len(self._programs),
            build_seconds=self._build_seconds,
            kernel_cache_bytes=self._kernel_cache_bytes,
        )


def kernel_source(file: Path | str) -> str:
    """A string names one of the package's own."""
    own = resources.files("walker_tui.cl").joinpath("kernels")
    try:
        return (file if isinstance(file, Path) else own / file).read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{file}: cannot be read as a kernel ({error})") from error


def _literal(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(
            f"{{{_literal(v)}}}" if isinstance(v, list) else _literal(v) for v in value
        )
    return f"{value:.9e}f" if isinstance(value, float) else str(value)
