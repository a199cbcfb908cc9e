"""Lays out, as a row of numbers, what changes from one pass through some code to the next.

A layout is widened until it fits every value that it is shown. What has always been the same
stays a constant, and the rest gets slots. The env's state and a loop's variables both use this.

An object that is older than the layout keeps its identity. A newer one is stored by value.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from walker_tui.compiler.graph.logic import all_of, both, either
from walker_tui.compiler.graph.nodes import FALSE, TRUE, Node, constant
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.layout_parts import Copied, Held, NewSlot, Slots
from walker_tui.compiler.symbolic.machine import Heap, Machine
from walker_tui.compiler.symbolic.numbers import (
    Symbol,
)
from walker_tui.compiler.symbolic.values import (
    Method,
    OneOf,
    Ref,
    Transient,
    Value,
    View,
)


class Layout:
    """Of all that is written to the objects whose serial is below `first_new`."""

    def __init__(
        self, machine: Machine, initial: Heap, first_new: int, keeps_symbols: bool
    ) -> None:
        """With `keeps_symbols`, a symbol that is the same in every pass needs no slot."""
        self.machine, self._initial, self._first_new = machine, initial, first_new
        self.keeps_symbols, self.changes = keeps_symbols, 0
        self.parts: dict[Ref, Held] = {}
        self.lost: Unsupported | None = None  # why it had to make something unknown
        self.entered: set[Ref] = set()
        self.built: dict[Held, list[Ref]] = {}
        self._holders: dict[Ref, list[Held]] = {}
        self._shared: dict[tuple[Held, Held | Ref], None] = {}
        self._overflows: list[tuple[Node, str]] = []
        self._conditions: tuple[Node, ...] = ()
        self._holdings: dict[Ref, list[tuple[tuple[Node, ...], Copied]]] = {}

    def is_new(self, value: Ref | View) -> bool:
        return value.serial >= self._first_new

    def is_steady(self, node: Node, first: Node) -> bool:
        is_outside = node.loops.bit_length() < self.machine.loop_depth
        return node is first and (node.is_constant or (self.keeps_symbols and is_outside))

    def outlives_a_pass(self, value: Value) -> bool:
        if isinstance(value, Method):
            return all(map(self.outlives_a_pass, (value.function, value.receiver)))
        if isinstance(value, slice):
            return all(map(self.outlives_a_pass, (value.start, value.stop, value.step)))
        if isinstance(value, Ref | View | Transient):
            return value.serial < self._first_new
        return not isinstance(value, Symbol | OneOf)

    def note_holder(self, ref: Ref, part: Held) -> None:
        """Two copies of one object stay alike only until either is changed in place."""
        if self.is_new(ref) and self._conditions:
            return  # whether it is held twice is then left to the kernel: see `flatten`
        others: list[Held | Ref] = [*self._holders.setdefault(ref, [])]
        for other in others if self.is_new(ref) else [*others, ref]:
            if (part, other) not in self._shared:
                self._shared[part, other] = None
                self.changes += 1
        self._holders[ref] = [*dict.fromkeys([*self._holders[ref], part])]

    def note_holding(self, ref: Ref, part: Copied) -> None:
        self._holdings.setdefault(ref, []).append((tuple(self._conditions), part))

    @contextmanager
    def only_if(self, condition: Node) -> Iterator[None]:
        """What is laid out inside it exists only under this condition."""
        outer = self._conditions
        self._conditions = outer if condition is TRUE else (*outer, condition)
        try:
            yield
        finally:
            self._conditions = outer

    def overflow(self, condition: Node, name: str, capacity: int) -> None:
        self._overflows.append((condition, f"puts more than {capacity} items into `{name}`"))

    def widen(self, heaps: Iterable[Heap]) -> bool:
        """Returns whether they did not fit already."""
        machine, heaps, before = self.machine, list(heaps), self.changes
        for heap in heaps:
            for ref, contents in heap.items():
                is_old = not (self.is_new(ref) or ref in self.parts)
                if is_old and contents is not machine.contents_in(self._initial, ref):
                    self.parts[ref] = self._new_part(ref)
        settled = -1
        while settled != self.changes:
            settled = self.changes
            for heap in heaps:
                machine.restore(heap, machine.conditions)
                self._holders = {}
                for ref, part in self.parts.items():
                    part.widen(machine.read(ref))
        return self.changes > before

    def _new_part(self, ref: Ref) -> Held:
        return Held(self, self._name_of(ref), ref, self.machine.contents_in(self._initial, ref))

    def _name_of(self, ref: Ref) -> str:
        """That of a variable or an attribute which holds it."""
        for contents in self._initial.values():
            for key, value in contents.items() if isinstance(contents, dict) else ():
                if isinstance(key, str) and (value.buffer if type(value) is View else value) is ref:
                    return key
        return self.machine.host.names.get(ref) or str(ref.type.__name__)

    def build(self, new_slot: NewSlot) -> None:
        """Leaves the machine with the most general heap that fits."""
        machine, self.built = self.machine, {}
        machine.restore(self._initial, machine.conditions)
        contents = {ref: part.build(new_slot) for ref, part in self.parts.items()}
        machine.restore(machine.snapshot() | contents, machine.conditions)
        for part, other in self._shared:
            others = [other] if isinstance(other, Ref) else self.built.get(other, [])
            for ref in self.built.get(part, []):
                for each in others:
                    machine.aliases.setdefault(ref, set()).add(each)
                    machine.aliases.setdefault(each, set()).add(ref)

    def flatten(self, heap: Heap) -> Slots:
        machine, self._overflows, self._holdings = self.machine, [], {}
        machine.restore(heap, machine.conditions)
        slots = [x for ref, part in self.parts.items() for x in part.flatten(machine.read(ref))]
        for condition, text in self._overflows:
            machine.fault_if(condition, text)
        for holdings in self._holdings.values():
            if any(copy.is_written for _, part in holdings for copy in part.copies):
                self._fault_if_held_twice(holdings)
        return slots

    def _fault_if_held_twice(self, holdings: list[tuple[tuple[Node, ...], Copied]]) -> None:
        is_held, is_twice = constant(any(not conditions for conditions, _ in holdings)), FALSE
        for condition in (all_of(conditions) for conditions, _ in holdings if conditions):
            is_held, is_twice = (
                either(is_held, condition),
                either(is_twice, both(is_held, condition)),
            )
        name = holdings[0][1].name
        self.machine.fault_if(is_twice, f"gives `{name}`, which it changes in place, a second name")

    def slot_names(self) -> list[str]:
        """For each slot, the attribute that it belongs to."""
        return [name for part in self.parts.values() for name in part.slot_names()]

    def read(self) -> Slots:
        """From the real objects, as they are now."""
        reals = ((ref.host, part) for ref, part in self.parts.items())
        flat = ((x.ravel("K") if isinstance(x, np.ndarray) else x, part) for x, part in reals)
        return [slot for real, part in flat for slot in part.read(real)]
