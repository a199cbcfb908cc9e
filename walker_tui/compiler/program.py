"""From a trace to a kernel's text, keeping only the state that some result depends on."""

from dataclasses import dataclass

from walker_tui.arrays import Array
from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import select
from walker_tui.compiler.graph.nodes import TRUE, ZERO, Node, given
from walker_tui.compiler.graph.opencl import Tables, Writer
from walker_tui.compiler.graph.schedule import Block
from walker_tui.compiler.refusal import TooLarge, Unsupported
from walker_tui.compiler.tracing import Trace, Traced
from walker_tui.envs.transition import MOST_INFO_NUMBERS

MOST_OPERATIONS = (
    20_000  # in a kernel. Each takes OpenCL about a third of a millisecond to compile.
)
STARTED = given(("started",), "bool")
PARAMETERS = (
    "const Slots *now, const Inputs *in, __global const uint *tables, Slots *next, Results *out"
)


@dataclass(frozen=True)
class Program:
    text: str
    tables: Array
    floats: list[int]  # the slots that the kernel keeps, by their numbers in the layout
    integers: list[int]
    slot_names: list[str]  # by the same numbers
    seen: int  # the numbers in an observation, before any is spread one-hot
    has_mask: bool
    may_truncate: bool
    info_names: list[str]
    lost_info: dict[str, Unsupported]
    operations: int


def _outputs(traced: Traced, choices: int, info_names: list[str] | None) -> dict[str, Node]:
    """The statements that store its results. A reset has no `info_names`."""
    results = traced.results
    outputs = {f"out->seen[{n}] = {{}};": node for n, node in enumerate(results.observation)}
    legal = results.legal or [TRUE] * choices
    outputs |= {f"out->legal[{n}] = {{}};": node for n, node in enumerate(legal)}
    outputs["out->fault = {};"] = traced.fault
    if info_names is not None:
        outputs |= {
            f"out->{name} = {{}};": getattr(results, name)
            for name in ("reward", "terminated", "truncated")
        }
        outputs |= {
            f"out->info[{n}] = {{}};": results.info[name] for n, name in enumerate(info_names)
        }
    return outputs


def program_of(trace: Trace) -> Program:
    step, info = trace.step, trace.step.results.info
    choices = max(len(each.results.legal) for each in (step, trace.reset, trace.first_reset))
    info_names = [name for name, node in info.items() if not node.unknown][: MOST_INFO_NUMBERS + 1]
    later, first = (_outputs(each, choices, None) for each in (trace.reset, trace.first_reset))
    outputs = {
        "compiled_reset": {text: select(STARTED, later[text], first[text]) for text in later},
        "compiled_step": _outputs(step, choices, info_names),
    }
    blocks = {name: Block() for name in outputs}
    needed = [node for name in outputs for node in blocks[name].need(outputs[name].values())]
    kept: dict[str, list[int]] = {"floats": [], "integers": []}
    places: dict[int, str] = {}
    while needed:
        slot = needed.pop(0)
        if slot.value[0] != "state" or (number := slot.value[1]) in places:
            continue
        group = "floats" if slot.kind == "float" else "integers"
        places[number] = place = f"{group}[{len(kept[group])}]"
        kept[group].append(number)
        zero = arithmetic.converted(ZERO, slot.kind)
        at_reset = (each.state[number] or zero for each in (trace.reset, trace.first_reset))
        for name, node in zip(
            outputs, (select(STARTED, *at_reset), step.state[number] or zero), strict=True
        ):
            outputs[name][f"next->{place} = {{}};"] = stored = arithmetic.converted(
                node, "float" if slot.kind == "float" else "int"
            )
            needed += blocks[name].need([stored])
    if (operations := sum(each.size for each in blocks.values())) > MOST_OPERATIONS:
        size = f"{operations:,} operations, and the limit is {MOST_OPERATIONS:,}"
        raise TooLarge(f"this much code: it unrolls to {size}")

    def input_text(node: Node) -> str:
        if node.value[0] == "state":
            return f"now->{places[node.value[1]]}" + (" != 0" if node.kind == "bool" else "")
        if node.value[0] == "action":
            text = f"in->action[{node.value[1]}]"
            return f"to_integer({text})" if node.kind == "int" else text
        return f"in->{node.value[0]}"

    tables, lines = Tables(), []
    for name, block in blocks.items():
        body = Writer(tables, input_text).body(block, outputs[name])
        lines += [
            f"OUTLINED void {name}({PARAMETERS}) {{",
            *(f"    {line}" for line in body),
            "}",
            "",
        ]
    return Program(
        text="\n".join(lines),
        tables=tables.words,
        floats=kept["floats"],
        integers=kept["integers"],
        slot_names=trace.layout.slot_names(),
        seen=len(step.results.observation),
        has_mask=bool(choices),
        may_truncate=not step.results.truncated.is_constant or step.results.truncated.value,
        info_names=info_names,
        lost_info={name: node.unknown for name, node in info.items() if node.unknown},
        operations=operations,
    )
