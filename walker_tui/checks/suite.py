"""Everything that `walker-tui check` compares."""

from collections.abc import Iterator

from walker_tui.checks.compiled import check_compiled
from walker_tui.checks.shaping import check_shaping
from walker_tui.cl.device import Device
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.engine.validation.finding import Finding
from walker_tui.engine.validation.twin import check_twin
from walker_tui.envs.device_env import device_env_for
from walker_tui.envs.facts import EnvFacts
from walker_tui.plugins import all_algorithms, task_for


def all_findings(
    device: Device, facts: EnvFacts, compiled: CompiledEnv | None = None
) -> Iterator[Finding]:
    """A compiled env, every algorithm's kernels, and then a hand-written env."""
    if compiled:
        yield from check_compiled(device, compiled)
    for algorithm in all_algorithms().values():
        if algorithm.learns_many_agents or not facts.agents:
            yield from algorithm.check_kernels(device, facts)
    if kind := device_env_for(facts):
        yield from () if facts.agents else check_shaping(device, kind)
        own = task_for(facts.recipe.id).check_device_env(device, kind)
        yield from check_twin(device, kind) if own is None else own
