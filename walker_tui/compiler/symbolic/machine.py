"""Runs every path that a symbolic condition allows, and merges the paths where they meet."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from walker_tui.compiler.graph.logic import (
    all_of,
    any_of,
    both,
    is_case,
    literals,
    negation,
    select,
)
from walker_tui.compiler.graph.nodes import FALSE, TRUE, ZERO, Node, constant, operations_so_far
from walker_tui.compiler.refusal import Place, TooLarge, Unsupported
from walker_tui.compiler.symbolic.contents import Contents, merged
from walker_tui.compiler.symbolic.host import Host
from walker_tui.compiler.symbolic.numbers import Symbol
from walker_tui.compiler.symbolic.values import OneOf, Ref, Unknown, Value, choose

MOST_WORK = 150_000  # statements interpreted and operations made, in compiling one env
MOST_CASES = 65  # of a whole number that has to be known

Heap = dict[Ref, Contents]
Label = object


class PathEnded(Exception):
    """The path has jumped, or has raised an error that nothing catches."""


class Undecided(Exception):
    """An operation needs to know an index. `Machine.deciding` runs it again for each case."""

    def __init__(self, index: Node, cases: range) -> None:
        self.index, self.cases = index, cases


class Jump(NamedTuple):
    """A path that waits at a label, such as the end of a function or of a loop."""

    label: Label
    conditions: tuple[Node, ...]
    heap: Heap
    value: Value


class Mark(NamedTuple):
    heap: Heap
    conditions: tuple[Node, ...]
    jumps: int
    faults: int


class Machine(ABC):
    def __init__(self, host: Host) -> None:
        self.host = host
        self.places: list[Place] = []  # in the user's code, the outermost call first
        self.fault_texts: dict[str, int] = {}  # with their codes, from 1
        self.capacities: dict[str, int] = {}  # of lists whose length has no bound, by their names
        self.loop_depth = 0
        self._first_operation = operations_so_far()
        self.restart()

    def restart(self) -> None:
        self.restore({}, ())
        self.jumps: list[Jump] = []
        self.faults: list[tuple[Node, Node]] = []  # a condition, and the code that it gives
        self.handlers: tuple[
            tuple[Any, Label], ...
        ] = ()  # of the enclosing `try`s, with their types
        self.aliases: dict[Ref, set[Ref]] = {}  # copies of what may be one object
        self._cases: dict[Node, int] = {}

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **kwargs: Value) -> Value: ...

    def count_work(self) -> None:
        # Asking for the count adds one to it, which counts this piece of work.
        if operations_so_far() - self._first_operation > MOST_WORK:
            raise TooLarge(f"this much code: unrolling it takes more than {MOST_WORK:,} steps")

    def located(self, refusal: Unsupported) -> Unsupported:
        if self.places and not refusal.place:
            *refusal.callers, refusal.place = self.places
        return refusal

    def unknown(self, construct: str, is_text: bool = False) -> Unknown:
        return Unknown(self.located(Unsupported(construct)), is_text)

    # The heap. Paths share one until they write to it.

    def restore(self, heap: Heap, conditions: tuple[Node, ...]) -> None:
        self._heap, self._owns_heap, self.conditions = heap, False, conditions

    def snapshot(self) -> Heap:
        self._owns_heap = False
        return self._heap

    def _own_heap(self) -> Heap:
        if not self._owns_heap:
            self._heap, self._owns_heap = dict(self._heap), True
        return self._heap

    def new(self, kind: Any, contents: Contents, detail: Any = None) -> Ref:
        ref = Ref(kind, detail=detail)
        self._own_heap()[ref] = contents
        return ref

    def free(self, ref: Ref) -> None:
        self._own_heap().pop(ref, None)

    def contents_in(self, heap: Heap, ref: Ref) -> Contents:
        return heap[ref] if ref in heap else self.host.contents(ref)

    def read(self, ref: Ref | OneOf) -> Contents:
        """The options of a `OneOf` must hold the same kind of contents."""
        if isinstance(ref, Ref):
            return self.contents_in(self._heap, ref)
        if ref.tag in self._cases:
            return self.read(self.decide(ref))
        return merged(ref.tag, dict(enumerate(map(self.read, ref.options))))

    def write(self, ref: Ref, contents: Contents) -> None:
        heap, ref.is_written = self._own_heap(), True
        for other in self.aliases.get(ref, ()):
            heap[other] = self.unknown("a change in place to an object that may have two names")
        heap[ref] = contents

    def mark(self) -> Mark:
        return Mark(self.snapshot(), self.conditions, len(self.jumps), len(self.faults))

    def rewind(self, mark: Mark) -> None:
        self.restore(mark.heap, mark.conditions)
        del self.jumps[mark.jumps :], self.faults[mark.faults :]

    def _merged_heaps(self, index: Node, heaps: Mapping[int, Heap]) -> Heap:
        first, *others = heaps.values()
        if all(each is first for each in others):
            return first
        changed = {r: None for x in others for r in x if first.get(r) is not x[r]}
        changed |= {r: None for r in first if not r.serial and any(r not in x for x in others)}
        result = dict(first)
        for ref in changed:
            has_it = {case: x for case, x in heaps.items() if ref in x or not ref.serial}
            result[ref] = merged(index, {k: self.contents_in(x, ref) for k, x in has_it.items()})
        return result

    # Branches

    def simplified(self, condition: Node) -> Node:
        """A constant, if the path has already settled it."""
        if condition.is_constant or not self.conditions:
            return condition
        if condition in self.conditions:
            return TRUE
        return FALSE if negation(condition) in self.conditions else condition

    def fork(self, index: Node, cases: Iterable[int], body: Callable[[int], Value]) -> Value:
        heap, outer, known, waiting = self.snapshot(), self.conditions, self._cases, len(self.jumps)
        survivors: dict[int, Jump] = {}
        try:
            for case in cases:
                self.count_work()
                self.restore(heap, outer)
                if (test := self.simplified(is_case(index, case))) is FALSE:
                    continue
                self.conditions, self._cases = (*outer, *literals(test)), known | {index: case}
                with suppress(PathEnded):
                    value = body(case)
                    survivors[case] = Jump(None, self.conditions, self.snapshot(), value)
        finally:
            self._cases = known
        if not survivors:
            raise PathEnded
        heap = self._merged_heaps(index, {case: each.heap for case, each in survivors.items()})
        self.restore(heap, self._reached([*survivors.values()], outer, len(self.jumps) > waiting))
        return choose(index, {case: each.value for case, each in survivors.items()})

    def branch(
        self, condition: Node, yes: Callable[[], Value], no: Callable[[], Value] = lambda: None
    ) -> Value:
        condition = self.simplified(condition)
        if condition.is_constant:
            return yes() if condition.value else no()
        return self.fork(condition, (1, 0), lambda case: yes() if case else no())

    @staticmethod
    def _reached(
        paths: Sequence[Jump], outer: tuple[Node, ...], have_some_left: bool
    ) -> tuple[Node, ...]:
        if not have_some_left:
            return outer
        if len(paths) == 1:
            return paths[0].conditions
        return (*outer, any_of(all_of(each.conditions[len(outer) :]) for each in paths))

    def decide(self, value: Value) -> Value:
        """The option that a `OneOf` has on this path. Any other value is returned as it is."""
        if type(value) is not OneOf:
            return value
        if value.tag not in self._cases:
            raise Undecided(value.tag, range(len(value.options)))
        if self._cases[value.tag] >= len(value.options):
            raise PathEnded
        return value.options[self._cases[value.tag]]

    def concrete(self, number: Value) -> Value:
        """The value that a symbolic whole number has on this path."""
        if type(number := self.decide(number)) is not Symbol:
            return number
        index = number.node
        if index in self._cases:
            return number.type(self._cases[index])
        if index.unknown:
            raise index.unknown
        if index.kind == "float" or (index.kind == "int" and index.high - index.low >= MOST_CASES):
            raise Unsupported("a number that changes, where a fixed one is needed")
        raise Undecided(
            index, range(2) if index.kind == "bool" else range(index.low, index.high + 1)
        )

    def deciding(self, operation: Callable[..., Value], /, *args: Value, **kwargs: Value) -> Value:
        """Runs `operation(self, ...)`, and again for each case of whatever it has to know."""
        mark = self.mark()
        try:
            return operation(self, *args, **kwargs)
        except Undecided as need:
            index, cases = need.index, need.cases
        self.rewind(mark)
        return self.fork(index, cases, lambda _: self.deciding(operation, *args, **kwargs))

    # Jumps

    def jump(self, label: Label, value: Value = None) -> NoReturn:
        self.jumps.append(Jump(label, self.conditions, self.snapshot(), value))
        raise PathEnded

    def join(self, body: Callable[[Label], Value]) -> Value:
        """Runs the body, and goes on with every path that ends it or jumps to its label."""
        label, outer, waiting = Label(), self.conditions, len(self.jumps)
        with suppress(PathEnded):
            self.jump(label, body(label))
        return self.land(self.take_jumps(label, waiting), outer, len(self.jumps) > waiting)

    def take_jumps(self, label: Label, first: int) -> list[Jump]:
        recent = self.jumps[first:]
        self.jumps[first:] = [each for each in recent if each.label is not label]
        return [each for each in recent if each.label is label]

    def land(self, paths: Sequence[Jump], outer: tuple[Node, ...], have_some_left: bool) -> Value:
        if not paths:
            raise PathEnded
        _, shared, heap, value = paths[-1]
        for path in reversed(paths[:-1]):
            pairs = enumerate(zip(shared, path.conditions, strict=False))
            length = next((n for n, (a, b) in pairs if a is not b), len(shared))
            # What it shares with all later paths cannot tell it from them.
            shared, condition = shared[:length], all_of(path.conditions[length:])
            heap = self._merged_heaps(condition, {1: path.heap, 0: heap})
            value = choose(condition, {1: path.value, 0: value})
        self.restore(heap, self._reached(paths, outer, have_some_left))
        return value

    # Errors

    def throw(self, error: BaseException) -> NoReturn:
        self.throw_if(TRUE, error)
        raise PathEnded

    def throw_if(self, condition: Node, error: BaseException) -> None:
        for kinds, label in reversed(self.handlers):
            if isinstance(error, kinds):
                self.branch(condition, lambda: self.jump(label, error))  # noqa: B023
                return
        words = " ".join(str(error).split())[:100]
        self.fault_if(condition, f"raises {type(error).__name__}{': ' if words else ''}{words}")

    def fault_if(self, condition: Node, text: str) -> None:
        """The kernel cannot follow Python there. `text` says what the env does."""
        if (condition := self.simplified(condition)) is FALSE:
            return
        text = f"{text} ({self.places[-1]})" if self.places else text
        code = self.fault_texts.setdefault(text, len(self.fault_texts) + 1)
        reached = both(all_of(self.conditions), condition)
        if not reached.unknown:  # like an assertion, that stays with the Python env
            self.faults.append((reached, constant(code)))
        if condition is TRUE:
            raise PathEnded

    def fault_code(self, first: int = 0) -> Node:
        """That of the earliest fault, or 0."""
        code = ZERO
        for condition, own in reversed(self.faults[first:]):
            code = select(condition, own, code)
        return code
