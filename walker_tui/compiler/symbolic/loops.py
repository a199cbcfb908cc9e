"""A loop that stays a loop in the kernel, because the number of its passes is not known."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from walker_tui.compiler.graph.arithmetic import converted
from walker_tui.compiler.graph.logic import all_of, both, equal, negation
from walker_tui.compiler.graph.nodes import ZERO, Bound, Kind, Node, loop, loop_variable
from walker_tui.compiler.refusal import TooLarge, Unsupported
from walker_tui.compiler.symbolic.layout import Layout
from walker_tui.compiler.symbolic.machine import Heap, Label, Machine, PathEnded
from walker_tui.compiler.symbolic.numbers import node_of
from walker_tui.compiler.symbolic.values import MISSING, Ref, Unknown, new_serial, without

MOST_WIDENINGS, FEW_PASSES = 40, 9
MOST_PASSES = 100_000  # on the device, so that a kernel always ends
RUNNING, FAULT = 0, 1  # the first two variables


def repeat_or_unroll(machine: Machine, body: Callable[[], object]) -> None:
    """As `repeat`. If a list grows in the loop, a few unrolled passes may show where that ends."""
    mark = machine.mark()
    try:
        repeat(machine, body, may_lose=False)
    except Unsupported as refusal:
        if isinstance(refusal, TooLarge):
            raise
        passes = FEW_PASSES if refusal.growing else 0
    machine.rewind(mark)
    for _ in range(passes):
        body()  # it raises `PathEnded` once no path is left
    machine.rewind(mark)
    repeat(machine, body)


def repeat(machine: Machine, body: Callable[[], object], may_lose: bool = True) -> None:
    """Runs the body until it jumps out, and then makes those jumps. So it never returns.

    Unless it `may_lose`, it refuses to go on if the loop has made some variable unknown.
    """
    machine.loop_depth += 1
    try:
        labels, exits = _run(machine, body, may_lose)
    finally:
        machine.loop_depth -= 1
    taken = machine.read(exits)

    def leave(case: int) -> None:
        machine.jump(labels[case - 1], without(taken.get(case), MISSING))

    if len(labels) == 1:
        leave(1)
    machine.fork(node_of(taken["exit"]), range(1, len(labels) + 1), leave)


def _run(machine: Machine, body: Callable[[], object], may_lose: bool) -> tuple[list[Label], Ref]:
    """Returns the labels that it may jump to, and what says which it did and with what value."""
    exits = machine.new(dict, {"exit": 0})
    entry, depth = machine.mark(), machine.loop_depth
    layout = Layout(machine, entry.heap, new_serial(), keeps_symbols=True)
    labels: list[Label] = []
    variables: list[Node] = []

    def new_variable(kind: Kind, low: Bound, high: Bound) -> Node:
        variables.append(loop_variable(depth, len(variables), kind, low, high))
        return variables[-1]

    for _ in range(MOST_WIDENINGS):
        machine.rewind(entry)
        variables[:] = loop_variable(depth, RUNNING, "bool"), loop_variable(depth, FAULT, "int")
        layout.build(new_variable)
        machine.conditions = (*entry.conditions, variables[RUNNING])
        after = _one_pass(machine, body, exits, labels)
        if not layout.widen([entry.heap, after]):
            break
    else:
        raise Unsupported("a loop whose variables keep changing their shape")
    if not labels:
        raise Unsupported("a loop that never ends")
    if not may_lose and (why := layout.lost):
        raise why

    following = layout.flatten(after)
    code, fault = machine.read(exits)["exit"], machine.fault_code(entry.faults)
    if why := code.why if isinstance(code, Unknown) else node_of(code).unknown:
        raise why
    goes_on = both(equal(node_of(code), ZERO), equal(fault, ZERO))
    machine.rewind(entry)
    is_reached = both(all_of(entry.conditions), equal(machine.fault_code(), ZERO))
    if is_reached.unknown:
        raise is_reached.unknown
    first = [is_reached, ZERO, *layout.flatten(entry.heap)]
    first = [x or converted(ZERO, own.kind) for x, own in zip(first, variables, strict=True)]
    following = [x or own for x, own in zip([goes_on, fault, *following], variables, strict=True)]

    is_running, fault, *results = loop(depth, variables, first, following)
    layout.build(partial(_next_of, iter(results)))
    machine.faults.append((negation(equal(fault, ZERO)), fault))
    machine.fault_if(is_running, f"repeats a loop more than {MOST_PASSES:,} times")
    return labels, exits


def _next_of(results: Iterator[Node], *_: object) -> Node:
    return next(results)


def _one_pass(
    machine: Machine, body: Callable[[], object], exits: Ref, labels: list[Label]
) -> Heap:
    """Every jump out of the body is noted in `exits`, and merged with the path that goes on."""
    outer, waiting, end = machine.conditions, len(machine.jumps), Label()
    machine.write(exits, machine.read(exits) | {"exit": 0})
    with suppress(PathEnded):
        body()
        machine.jump(end)
    paths = machine.jumps[waiting:]
    del machine.jumps[waiting:]
    for number, path in enumerate(paths):
        if path.label is not end:
            if path.label not in labels:
                labels.append(path.label)
            code = labels.index(path.label) + 1
            noted = path.heap[exits] | {"exit": code, code: path.value}
            paths[number] = path._replace(heap=path.heap | {exits: noted}, value=None)
    machine.land(paths, outer, have_some_left=False)
    return machine.snapshot()
