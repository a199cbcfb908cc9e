"""Finds the kernel that can stand for a run's env: a hand-written one, or a compiled one."""

from typing import TYPE_CHECKING, cast

from walker_tui.cl.device import Device
from walker_tui.config.schema import Config
from walker_tui.engine.validation.twin import first_problem, vouch_for
from walker_tui.envs.device_env import DeviceEnv, written_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.errors import InputError, TwinMismatch
from walker_tui.plugins import all_algorithms, task_for

if TYPE_CHECKING:
    from walker_tui.compiler.device_env import CompiledEnv


def may_compile(config: Config) -> bool:
    """Asking for torch alone, or for envs in this process, is asking for the Python env."""
    if config.env_backend == "auto":
        return config.backends != ["torch"] and config.vector != "sync"
    return config.env_backend == "opencl"


def kernel_for(
    facts: EnvFacts, config: Config, is_required: bool
) -> tuple[DeviceEnv | None, str | None]:
    """Without a kernel, it may have a line that says why."""
    if config.env_backend == "gymnasium":
        return None, None
    if all_algorithms()[config.algorithm].needs_host_envs:
        if is_required:
            raise InputError(
                f"env_backend is opencl, but {config.algorithm} plays Gymnasium's envs"
            )
        return None, None
    written = written_for(facts)
    if written and written.refusal:
        return None, _on_the_host(written.refusal, is_required)
    if written or facts.agents or not may_compile(config):
        if is_required and facts.agents and not written:
            raise InputError(f"env_backend is opencl, but {facts.recipe.id} has no kernel")
        return written, None
    from walker_tui.compiler.compiling import compile_env
    from walker_tui.compiler.refusal import Unsupported

    try:
        kind = compile_env(facts)
    except Unsupported as refusal:
        return None, _on_the_host(f"the compiler cannot take {refusal}", is_required)
    has_inner_limit = kind.facts.step_limit != facts.step_limit
    if config.max_steps and has_inner_limit and not is_required:
        return None, _on_the_host("max_steps replaces a time limit inside its wrappers", False)
    lost = (f"`{name}`, because of {why}" for name, why in kind.program.lost_info.items())
    return kind, "; ".join(f"Training does not log the info {each}" for each in lost) or None


def _on_the_host(reason: str, is_kernel_required: bool) -> str:
    if is_kernel_required:
        advice = "To train on the host, add --set env_backend=gymnasium"
        raise InputError(f"env_backend is opencl, but {reason}. {advice}")
    return f"The env trains on the host, because {reason}"


def doubt_about(device: Device, kind: DeviceEnv) -> str | None:
    """Raises `TwinMismatch`, or returns a warning if it cannot say that the kernel is right.

    A task's own kernels have `check` and the tests, which take too long for every start.
    """
    if kind.is_compiled:
        from walker_tui.compiler.check import first_difference

        if difference := first_difference(device, cast("CompiledEnv", kind)):
            raise TwinMismatch(f"the compiled env differs from the Python one {difference}")
        return None
    task = task_for(kind.facts.recipe.id)
    if type(kind) not in task.device_envs:
        return vouch_for(device, kind)
    if problem := first_problem(kind, task.try_device_env(device, kind)):
        raise TwinMismatch(problem)
    return None
