"""Compiles every program in a GPU's shape, with no GPU, and prints what each kernel needs.

    python scripts/compile_for_gpus.py amd       # Debian's clang-19 and rocm-device-libs
    python scripts/compile_for_gpus.py nvidia    # clang-19, libclc-19, and ptxas from CUDA

It fails if a program does not compile. NVIDIA's driver has a front end of its own, so its figures
may differ from these.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from walker_tui.cl.device import Device
from walker_tui.cl.envs import SeededEnvs
from walker_tui.cl.runtime import all_devices
from walker_tui.config.request import make_request
from walker_tui.engine.training.backends import BackendChain
from walker_tui.host.making import describe
from walker_tui.machine import usable_cores
from walker_tui.nn.kernels import layer_kernels

PRESETS = (
    "walker",
    "hardcore",
    "laser",
    "lander",
    "lander-continuous",
    "cartpole",
    "acrobot",
    "taxi",
    "alphazero-connect-four",
    "alphazero-checkers",
    "muzero-cartpole",
    "rainbow-cartpole",
    "tictactoe",
    "connect-four",
    "nfsp-leduc",
    "tag",
    "tag-continuous",
    "spread",
    "ppo-atari",
    "hopper",
    "sac-pendulum",
)
CLANG = ["clang-19", "-x", "cl", "-cl-std=CL1.2", "-cl-denorms-are-zero", "-O3", "-w", "-S"]
AMD = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-mcode-object-version=4"]
AMD += ["--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"]
NVIDIA = ["-target", "nvptx64--nvidiacl", "-march=sm_80", "-Xclang", "-mlink-builtin-bitcode"]
NVIDIA += ["-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
AMD_MOST_WAVES = 16  # on one SIMD of RDNA 2
# Of one multiprocessor of an RTX 40, which gives a warp of 32 its registers 256 at a time.
NVIDIA_REGISTERS, NVIDIA_MOST_WARPS = 65_536, 48


class Needs(NamedTuple):
    kernel: str
    registers: int
    scratch_bytes: int
    occupancy: float  # as far as registers limit it


class SourceRecorder(Device):
    """Its kernels are never compiled, and launching one does nothing."""

    def __init__(self) -> None:
        super().__init__(all_devices()[0], lanes=1)
        self.is_cpu = False
        self.texts: list[str] = []

    def build(self, sources, defines):
        self.texts.append(self.program_text(sources, defines))
        return defaultdict(lambda: lambda *_: None)


class UncheckedChain(BackendChain):
    def _vouch_for_kernel(self, device):
        """No kernel runs, so none can be compared with Python."""


def all_programs() -> dict[str, str]:
    """Each distinct program's text, with the first preset that builds it."""
    device, programs = SourceRecorder(), {}
    for name in PRESETS:
        request = make_request(name, {})
        with closing(
            UncheckedChain(request, describe(request.recipe()), lambda _: device)
        ) as chain:
            kind = chain.first().resources.device_env
            if kind and not (kind.is_compiled or kind.facts.agents):
                SeededEnvs(device, kind, 1, None)
        programs |= {text: name for text in device.texts if text not in programs}
    layer_kernels(device, request.config())
    return programs | {device.texts[-1]: "nn"}


def _output(*command: object, text: str = "") -> str:
    done = subprocess.run([*map(str, command)], input=text, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def for_amd(text: str) -> Iterator[Needs]:
    report = (
        r"\.amdhsa_kernel (\w+).*?; NumVgprs: (\d+).*?; ScratchSize: (\d+).*?; Occupancy: (\d+)"
    )
    assembly = _output(*CLANG, *AMD, "-o", "-", "-", text=text)
    for name, registers, scratch, waves in re.findall(report, assembly, re.DOTALL):
        yield Needs(name, int(registers), int(scratch), int(waves) / AMD_MOST_WAVES)


def for_nvidia(text: str) -> Iterator[Needs]:
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "program.ptx")
        _output(*CLANG, *NVIDIA, "-o", ptx, "-", text=text)
        log = _output("ptxas", "-v", "-arch=sm_89", ptx, "-o", ptx.with_suffix(".cubin"))
    report = r"Compiling entry function '(\w+)'.*?(\d+) bytes stack frame.*?Used (\d+) registers"
    for name, scratch, registers in re.findall(report, log, re.DOTALL):
        warps = NVIDIA_REGISTERS // (-(-32 * int(registers) // 256) * 256)
        yield Needs(name, int(registers), int(scratch), min(warps / NVIDIA_MOST_WARPS, 1))


def main() -> None:
    compilers = {"amd": for_amd, "nvidia": for_nvidia}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maker", choices=list(compilers))
    compiler, programs = compilers[parser.parse_args().maker], all_programs()
    print(f"{'Preset':<18}{'Kernel':<24}{'Registers':>10}{'Scratch, B':>12}{'Occupancy':>11}")
    with ThreadPoolExecutor(usable_cores()) as threads:
        results = threads.map(lambda text: list(compiler(text)), programs)
        for preset, kernels in zip(programs.values(), results, strict=True):
            if not kernels:
                sys.exit(f"The compiler's report on a program of {preset} names no kernel")
            for kernel, registers, scratch, occupancy in kernels:
                print(f"{preset:<18}{kernel:<24}{registers:>10}{scratch:>12,}{occupancy:>11.0%}")


if __name__ == "__main__":
    main()
