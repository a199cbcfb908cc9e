"""Compiles a program, or loads what an earlier process compiled."""

import os
import re
import warnings
from contextlib import suppress
from typing import Any

import pyopencl as cl
from pyopencl.characterize import has_src_build_cache

from walker_tui.cl import disk_cache

# Adam's moments for a dead unit decay into subnormal numbers, on which Intel's processors are slow.
BUILD_OPTIONS = ["-w", "-cl-denorms-are-zero"]
# Left unoptimised by clang, copies of structs in a loop are miscompiled by Mesa 25.0. It cannot
# read the marks that -O1 alone puts on loops.
PLATFORM_OPTIONS = {"rusticl": ["-O1", "-funroll-loops", "-D_Pragma(x)="]}
INCLUDE = re.compile(r"#\s*include")


def built_program(context: cl.Context, source: str) -> cl.Program:
    (device,) = context.devices
    flags = BUILD_OPTIONS + PLATFORM_OPTIONS.get(device.platform.name, [])
    # Some drivers keep their own, and an included file can change while the source does not.
    if has_src_build_cache(device) or INCLUDE.search(source):
        return _build(cl.Program(context, source), flags)
    compiler = (device.platform.name, device.platform.version, device.name, device.driver_version)
    options = (flags, os.environ.get("PYOPENCL_BUILD_OPTIONS"))
    entry = disk_cache.entry("kernels", (source, options, compiler, device.version))
    if binary := disk_cache.load(entry):
        with suppress(cl.Error):  # as when another processor of the same name compiled it
            return _build(cl.Program(context, [device], [binary]), flags)
    program = _build(cl.Program(context, source), flags)
    binaries: Any = program.get_info(cl.program_info.BINARIES)
    disk_cache.store(entry, binaries[0])
    return program


def _build(program: cl.Program, flags: list[str]) -> cl.Program:
    # Some compilers print warnings over the app, and pyopencl warns of any build log.
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        # False keeps pyopencl's cache off, even if the caller imported pyopencl before us.
        program.build(flags, cache_dir=False)  # type: ignore[arg-type]
    return program
