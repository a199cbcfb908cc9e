"""What `walker-tui check` says of an env that has no kernel of its own."""

import linecache
from collections import Counter
from collections.abc import Iterator

from walker_tui.cl.device import Device
from walker_tui.compiler.check import compare_with_python
from walker_tui.compiler.device_env import CompiledEnv
from walker_tui.compiler.refusal import Unsupported
from walker_tui.engine.validation.finding import Finding


def check_compiled(device: Device, kind: CompiledEnv) -> Iterator[Finding]:
    for each in compare_with_python(device, kind):
        section = f"The compiled env against Python, in {each.section} with the same random numbers"
        name = f"{each.name}: how many differ" + (f" ({each.example})" if each.example else "")
        yield Finding(section, name, each.differing, 0)


def compiled_lines(kind: CompiledEnv) -> Iterator[str]:
    program = kind.program
    sizes = Counter(program.slot_names[slot] for slot in sorted(program.floats + program.integers))
    state = ", ".join(name if size == 1 else f"{name} ({size})" for name, size in sizes.items())
    yield f"{kind.facts.recipe.id} compiles to {program.operations:,} operations"
    yield f"  Its state: {state or 'nothing'}"
    if len(program.tables):
        yield f"  Its constant tables: {program.tables.nbytes:,} bytes"
    if program.has_mask:
        yield "  It has an action mask"
    for name, why in program.lost_info.items():
        yield f"  Training does not log the info `{name}`, because of {why}"


def refusal_lines(env: str, refusal: Unsupported) -> Iterator[str]:
    yield f"{env} trains on the host, because the compiler cannot take {refusal.construct}:"
    for place in filter(None, [*refusal.callers, refusal.place]):
        yield f"  {place.file}, line {place.line}"
        yield f"    {linecache.getline(*place).strip()}"
