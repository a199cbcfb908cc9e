"""The parts of a `Layout`: one class for each kind of value."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from walker_tui.compiler.graph.logic import less, minimum, select_among
from walker_tui.compiler.graph.nodes import Bound, Kind, Node, constant
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.buffers import elements_of, new_array
from walker_tui.compiler.symbolic.contents import LARGEST_ARRAY, Contents, Items, too_large
from walker_tui.compiler.symbolic.host import MAPPINGS, SEQUENCES, attributes_of
from walker_tui.compiler.symbolic.numbers import (
    KINDS,
    Symbol,
    cast,
    common_type,
    is_number,
    node_of,
    number_of,
    range_of,
)
from walker_tui.compiler.symbolic.values import (
    MISSING,
    OTHER_KEYS,
    OneOf,
    Ragged,
    Ref,
    Unknown,
    Value,
    View,
    choose,
    is_option,
    merge_key,
    options_of,
    tuple_like,
)

if TYPE_CHECKING:
    from walker_tui.compiler.symbolic.layout import Layout

CAPACITIES = (4, 12, 32)  # that are tried in turn, for a list whose length changes
PATIENCE = 4  # widenings, after which a list's items share one layout

NewSlot = Callable[[Kind, Bound, Bound], Node]
Slots = list[Any]  # nodes or numbers, with None where a slot's value does not matter


class Misfit(Exception):
    """A real object is not what its layout describes."""

    def __init__(self, problem: str, too_long: str = "") -> None:
        super().__init__(problem)
        self.too_long = too_long  # the name of a list


class InSet(NamedTuple):
    """A slot of a real set's member, which the kernel may hold in another place."""

    value: Any


class Part(ABC):
    """A layout of a value, or of a `Ref`'s contents."""

    unknown: Unknown | None = None  # if it has given up

    def __init__(self, root: "Layout", name: str) -> None:
        self.root, self.name = root, name

    @abstractmethod
    def widen(self, value: Any) -> None: ...

    @abstractmethod
    def build(self, new_slot: NewSlot) -> Any:
        """The most general value that fits."""

    @abstractmethod
    def flatten(self, value: Any) -> Slots:
        """A node for each slot, in the order of `build`."""

    @abstractmethod
    def read(self, real: Any) -> Slots:
        """As `flatten`, for a real object."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    def give_up(self, why: Unsupported) -> None:
        self.change(unknown=Unknown(why))
        self.root.lost = why if why.growing else self.root.lost or why

    def change(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            if getattr(self, name) != value:
                setattr(self, name, value)
                self.root.changes += 1


class Constant(Part):
    size = 0

    def widen(self, value: Value) -> None:
        self.value = value

    def build(self, new_slot: NewSlot) -> Value:
        return self.value

    def flatten(self, value: Value) -> Slots:
        return []

    def read(self, real: Any) -> Slots:
        return []


class Number(Part):
    type: Any = None
    only: Node | None = None
    varies = False

    def widen(self, value: Value) -> None:
        node = node_of(value)
        if node.unknown:
            raise node.unknown
        kind = common_type([value, self.type(0)] if self.type else [value])
        self.only = self.only or node
        self.change(type=kind, varies=self.varies or not self.root.is_steady(node, self.only))

    def build(self, new_slot: NewSlot) -> Value:
        if self.varies:
            return Symbol(new_slot(KINDS[self.type], *range_of(self.type)), self.type)
        assert self.only
        return cast(number_of(self.only), self.type)

    def flatten(self, value: Value) -> Slots:
        return [node_of(cast(value, self.type))] if self.varies else []

    def read(self, real: Any) -> Slots:
        return [real] if self.varies else []

    @property
    def size(self) -> int:
        return int(self.varies)


class Record(Part):
    """A dict's items, an object's attributes or a tuple's members."""

    def __init__(self, root: "Layout", name: str) -> None:
        super().__init__(root, name)
        self.fields: dict[Hashable, Union] = {}
        self._is_new = True

    def widen(self, value: Mapping[Any, Value]) -> None:
        for key in dict.fromkeys([*self.fields, *value]):
            if key not in self.fields:
                self.fields[key] = Union(self.root, key if isinstance(key, str) else self.name)
                if not self._is_new:
                    self.fields[key].widen(MISSING)
            self.fields[key].widen(value.get(key, MISSING))
        self._is_new = False

    def build(self, new_slot: NewSlot) -> dict[Any, Value]:
        built = {key: each.build(new_slot) for key, each in self.fields.items()}
        return {key: value for key, value in built.items() if value is not MISSING}

    def flatten(self, value: Mapping[Any, Value]) -> Slots:
        return [
            x for key, each in self.fields.items() for x in each.flatten(value.get(key, MISSING))
        ]

    def read(self, real: Any) -> Slots:
        members: dict[Any, Any] = real if isinstance(real, dict) else attributes_of(real)
        if OTHER_KEYS in self.fields:
            others = [pair for pair in members.items() if not self._has_place_for(pair[0])]
            members = members | ({OTHER_KEYS: others} if others else {})
        fields = self.fields.items()
        return [x for key, each in fields for x in each.read(members.get(key, MISSING))]

    def _has_place_for(self, key: Hashable) -> bool:
        return key in self.fields

    @property
    def size(self) -> int:
        return sum(each.size for each in self.fields.values())


class Tuple(Record):
    def widen(self, value: Any) -> None:
        self._example = value
        super().widen(dict(enumerate(value)))

    def build(self, new_slot: NewSlot) -> Any:
        return tuple_like(self._example, [*super().build(new_slot).values()])

    def flatten(self, value: Any) -> Slots:
        return super().flatten(dict(enumerate(value)))

    def read(self, real: Any) -> Slots:
        return super().read(dict(enumerate(real)))


class Sequence(Part):
    """The contents of a list or a set. Once its length varies, all places have one layout."""

    shortest: Bound = math.inf
    capacity, _widenings = -1, 0
    _common: "Union | None" = None

    def widen(self, value: Items) -> None:
        items, before = value.packed, self.root.changes
        if items.length.unknown:
            raise items.length.unknown
        if self.capacity < 0:
            self.change(capacity=len(items.values))
            self._own = [Union(self.root, self.name) for _ in items.values]
        if len(items.values) > self.capacity:
            self.change(capacity=self._larger_capacity(len(items.values)))
        self.change(shortest=min(self.shortest, items.length.low))
        if self.shortest < self.capacity:
            self.change(shortest=0)
        if not self._common and (self.shortest < self.capacity or self._widenings > PATIENCE):
            self.change(_common=Union(self.root, self.name))
        for part, (is_there, each) in zip(self._parts, items.entries, strict=False):
            with self.root.only_if(is_there):
                part.widen(each)
        self._widenings += self.root.changes > before

    def _larger_capacity(self, needed: int) -> int:
        if given := self.root.machine.capacities.get(self.name):
            return max(given, self.capacity)
        if needed > CAPACITIES[-1]:
            problem = f"`{self.name}`, which may grow without end"
            raise Unsupported(problem, growing=self.name)
        return next(each for each in CAPACITIES if each >= needed)

    @property
    def _parts(self) -> list["Union"]:
        return [self._common] * self.capacity if self._common else self._own

    @property
    def _length_varies(self) -> bool:
        return bool(self.shortest < self.capacity)

    def build(self, new_slot: NewSlot) -> Items:
        length = new_slot("int", 0, self.capacity) if self._length_varies else None
        return Items.of([each.build(new_slot) for each in self._parts], length)

    def flatten(self, value: Items) -> Slots:
        capacity = constant(self.capacity)
        self.root.overflow(less(capacity, value.length), self.name, self.capacity)
        slots = [minimum(value.length, capacity)] if self._length_varies else []
        for part, (is_there, each) in zip(self._parts, value.packed.entries, strict=False):
            with self.root.only_if(is_there):
                slots += part.flatten(each)
        return slots + [None] * (self.size - len(slots))

    def read(self, real: Any) -> Slots:
        if not self.shortest <= len(real) <= self.capacity:
            raise Misfit(f"`{self.name}`, which grows past {self.capacity} items", self.name)
        slots: Slots = [len(real)] if self._length_varies else []
        for part, each in zip(self._parts, real, strict=False):
            own = part.read(each)
            slots += [x if x is None else InSet(x) for x in own] if type(real) is set else own
        return slots + [None] * (self.size - len(slots))

    @property
    def size(self) -> int:
        each = self.capacity * self._common.size if self._common else sum(x.size for x in self._own)
        return self._length_varies + each


class Elements(Part):
    """The contents of an array. If any of its numbers varies, all get slots."""

    varies = False

    def __init__(self, root: "Layout", name: str, dtype: np.dtype[Any]) -> None:
        super().__init__(root, name)
        self._dtype, self._count, self._first = dtype, 0, None
        self._common = None if dtype.type in KINDS else Union(root, name)

    def widen(self, value: Any) -> None:
        self._count = value.size
        self._first = first = value if self._first is None else self._first
        if not (self.varies or self._is_steady(value, first)):
            if self._count > LARGEST_ARRAY:
                raise too_large(self._count)
            self.change(varies=True)
        if self.varies and self._common:
            for each in (*first, *value):
                self._common.widen(each)
        elif value.dtype == object:
            for each in value:
                if type(each) is Symbol and each.node.unknown:
                    raise each.node.unknown

    def _is_steady(self, value: Any, first: Any) -> bool:
        if value.dtype != object and first.dtype != object:
            return value is first or value.tobytes() == first.tobytes()
        if self._common:
            return value is first and self.root.keeps_symbols
        pairs = zip(value, first, strict=True)
        return all(self.root.is_steady(node_of(a), node_of(b)) for a, b in pairs)

    def build(self, new_slot: NewSlot) -> Any:
        if not self.varies:
            return self._first
        kind, places = self._dtype.type, range(self._count)
        if self._common:
            return np.fromiter((self._common.build(new_slot) for _ in places), object)
        return np.array([Symbol(new_slot(KINDS[kind], *range_of(kind)), kind) for _ in places])

    def flatten(self, value: Any) -> Slots:
        if self.varies and self._common:
            return [slot for each in value for slot in self._common.flatten(each)]
        return [node_of(each) for each in value] if self.varies else []

    def read(self, real: Any) -> Slots:
        if self.varies and self._common:
            return [slot for each in real for slot in self._common.read(each)]
        return real.tolist() if self.varies else []

    @property
    def size(self) -> int:
        return self.varies * self._count * (self._common.size if self._common else 1)


class Held(Part):
    """The contents of one `Ref`, which are unknown if they cannot be laid out."""

    def __init__(self, root: "Layout", name: str, ref: Ref, initial: Contents = None) -> None:
        """An older object has `initial` contents."""
        super().__init__(root, name)
        self._part: Part
        if ref.type is np.ndarray:
            self._part = Elements(root, name, ref.detail)
        elif isinstance(initial, dict):
            self._part = Changes(root, name, initial)
        else:
            self._part = (Sequence if ref.type in (*SEQUENCES, Ragged) else Record)(root, name)

    def widen(self, value: Contents) -> None:
        if self.unknown:
            return
        if isinstance(value, Unknown):
            self.change(unknown=value)
            return
        try:
            self._part.widen(value)
        except Unsupported as why:
            self.give_up(why)

    def build(self, new_slot: NewSlot) -> Contents:
        return self.unknown or self._part.build(new_slot)

    def flatten(self, value: Contents) -> Slots:
        return [] if self.unknown else self._part.flatten(value)

    def read(self, real: Any) -> Slots:
        return [] if self.unknown else self._part.read(real)

    @property
    def size(self) -> int:
        return 0 if self.unknown else self._part.size

    def slot_names(self) -> list[str]:
        part, is_known = self._part, not self.unknown
        parts = part.fields.values() if isinstance(part, Record) and is_known else [self]
        return [each.name for each in parts for _ in range(each.size)]


class Copied(Held):
    """An object that is newer than the layout."""

    def __init__(self, root: "Layout", name: str, value: Ref | View) -> None:
        self._ref = value if isinstance(value, Ref) else value.buffer
        self.copies: list[Ref] = []  # that it has built
        self._shape = value.places.shape if isinstance(value, View) else None
        super().__init__(root, name, self._ref)

    def _contents(self, value: Ref | View) -> Contents:
        machine = self.root.machine
        if isinstance(value, Ref):
            return machine.read(value)
        elements = elements_of(machine, value)
        return elements if isinstance(elements, Unknown) else elements.ravel()

    def widen(self, value: Ref | View) -> None:
        ref = value if isinstance(value, Ref) else value.buffer
        if ref in self.root.entered:
            raise Unsupported(f"`{self.name}`, which refers to itself")
        self.root.note_holder(ref, self)
        self.root.entered.add(ref)
        super().widen(self._contents(value))
        self.root.entered.remove(ref)

    def build(self, new_slot: NewSlot) -> Value:
        machine, contents = self.root.machine, super().build(new_slot)
        built: Ref | View
        if self._shape is None:
            built = ref = machine.new(self._ref.type, contents, self._ref.detail)
        else:
            built = new_array(machine, contents, self._ref.detail, self._shape)
            ref = built.buffer
        self.root.built.setdefault(self, []).append(ref)
        self.copies.append(ref)
        return built

    def flatten(self, value: Ref | View) -> Slots:
        self.root.note_holding(value if isinstance(value, Ref) else value.buffer, self)
        return super().flatten(self._contents(value))

    def read(self, real: Any) -> Slots:
        return super().read(real if self._shape is None else real.ravel())


class Union(Part):
    """Any value: a tag if it may be of several kinds, and then the slots of each kind."""

    def __init__(self, root: "Layout", name: str) -> None:
        super().__init__(root, name)
        self._kinds: dict[Hashable, Part] = {}

    def _key(self, value: Value) -> Hashable:
        if not (isinstance(value, Ref | View) and self.root.is_new(value)):
            return merge_key(value)
        if isinstance(value, Ref):
            return "new", value.type
        return "new", value.places.shape, value.dtype

    def _new_part(self, value: Value) -> Part:
        if isinstance(value, Ref | View) and self.root.is_new(value):
            return Copied(self.root, self.name, value)
        if is_number(value):
            return Number(self.root, self.name)
        if isinstance(value, tuple):
            return Tuple(self.root, self.name)
        if not self.root.outlives_a_pass(value):
            raise Unsupported(f"`{self.name}`, a function or an iterator that is kept for later")
        return Constant(self.root, self.name)

    def widen(self, value: Value) -> None:
        if self.unknown:
            return
        if isinstance(value, Unknown):
            self.change(unknown=value)
            return
        try:
            if type(value) is OneOf and value.tag.unknown:
                raise value.tag.unknown
            for option in options_of(value):
                if (key := self._key(option)) not in self._kinds:
                    self._kinds[key] = self._new_part(option)
                    self.root.changes += 1
                with self.root.only_if(is_option(value, option)):
                    self._kinds[key].widen(option)
        except Unsupported as why:
            self.give_up(why)

    def build(self, new_slot: NewSlot) -> Value:
        if self.unknown or not self._kinds:
            return self.unknown
        tag = new_slot("int", 0, len(self._kinds) - 1) if len(self._kinds) > 1 else constant(0)
        return choose(tag, {n: each.build(new_slot) for n, each in enumerate(self._kinds.values())})

    def _placed(self, key: Hashable, slots: Slots, as_tag: Callable[[int], Any]) -> Slots:
        if len(self._kinds) == 1:
            return slots
        placed = [as_tag([*self._kinds].index(key))]
        for own_key, part in self._kinds.items():
            placed += slots if own_key == key else [None] * part.size
        return placed

    def flatten(self, value: Value) -> Slots:
        if self.unknown:
            return []
        rows = []
        for option in options_of(value):
            key = self._key(option)
            with self.root.only_if(is_option(value, option)):
                rows.append(self._placed(key, self._kinds[key].flatten(option), constant))
        if len(rows) == 1:
            return rows[0]
        columns = ({n: x for n, x in enumerate(each) if x} for each in zip(*rows, strict=True))
        return [select_among(value.tag, each) if each else None for each in columns]

    def read(self, real: Any) -> Slots:
        if not self.size:
            return []
        for key in self._keys_of_real(real):
            if key in self._kinds:
                return self._placed(key, self._kinds[key].read(real), int)
        raise Misfit(f"`{self.name}`, which becomes an unexpected {type(real).__name__}")

    def _keys_of_real(self, real: Any) -> Iterable[Any]:
        host = self.root.machine.host
        if (known := host.known(real)) is not None:
            yield merge_key(known)
        if isinstance(real, np.ndarray):
            yield "new", real.shape, real.dtype
            yield from [("new", Ragged), *(k for k in self._kinds if _has_shape(k, real.shape))]
        yield "new", type(real)
        yield merge_key(real if isinstance(real, (*SEQUENCES, *MAPPINGS)) else host.value(real))

    @property
    def size(self) -> int:
        if self.unknown:
            return 0
        return (len(self._kinds) > 1) + sum(each.size for each in self._kinds.values())


def _has_shape(key: Any, shape: tuple[int, ...]) -> bool:
    """Where paths merge, an array may be given another dtype than it has in Python."""
    return isinstance(key, tuple) and key[:2] == ("new", shape)


class Changes(Record):
    """An older object's attributes or items, of which it lays out only those that are written."""

    def __init__(self, root: "Layout", name: str, initial: Mapping[Any, Value]) -> None:
        super().__init__(root, name)
        self._initial = initial

    def _has_place_for(self, key: Hashable) -> bool:
        return key in self.fields or key in self._initial

    def widen(self, value: Mapping[Any, Value]) -> None:
        for key in dict.fromkeys([*self.fields, *self._initial, *value]):
            now = value.get(key, MISSING)
            if key not in self.fields and now is not self._initial.get(key, MISSING):
                self.fields[key] = Union(self.root, key if isinstance(key, str) else self.name)
            if key in self.fields:
                self.fields[key].widen(now)

    def build(self, new_slot: NewSlot) -> dict[Any, Value]:
        built = dict(self._initial) | {key: x.build(new_slot) for key, x in self.fields.items()}
        return {key: value for key, value in built.items() if value is not MISSING}
