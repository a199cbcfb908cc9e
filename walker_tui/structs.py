"""Structs that the host and the device share. One description gives the C and the NumPy type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

VECTOR_TYPES = {"f4": "real", "i4": "whole", "u4": "bits"}
SCALAR_TYPES = {"f4": "float", "i4": "int", "u4": "uint", "u1": "uchar"}


class Field(NamedTuple):
    """A member of a struct. Its shape is for one env or one sample."""

    name: str
    shape: tuple[int, ...] = ()
    dtype: str = "f4"  # "f4" for `real`, "i4" for `whole`, "u4" for `bits`
    by_lane: bool = False  # stored as [lane][...], for tables that each lane reads at its own place
    element: str = ""  # a kernel's own type, which stands for the last axis of `shape`
    member: str = ""  # its name in the kernel, if that is not `name`


@dataclass(frozen=True)
class Struct:
    """With `has_lanes`, each member holds a value for every lane. Otherwise it is plain C.

    A struct inside another is a member under its name in lower case, and must be declared first.
    On the host, its fields stand among those of the outer one.
    """

    name: str
    members: Sequence["Field | Struct"]
    has_lanes: bool = True

    @classmethod
    def of_scalars(cls, name: str, **dtypes: str) -> "Struct":
        """For a kernel's arguments, which `value` then fills by name."""
        return cls(name, [Field(key, dtype=dtype) for key, dtype in dtypes.items()], False)

    @property
    def fields(self) -> list[Field]:
        nested = (each.fields if isinstance(each, Struct) else [each] for each in self.members)
        return list(chain.from_iterable(nested))

    def dtype(self, lanes: int = 1) -> np.dtype[Any]:
        def shape(field: Field) -> tuple[int, ...]:
            if not self.has_lanes:
                return field.shape
            return (lanes, *field.shape) if field.by_lane else (*field.shape, lanes)

        return np.dtype([(field.name, field.dtype, shape(field)) for field in self.fields])

    def nbytes(self, lanes: int = 1) -> int:
        """Also for a struct that is too large for a NumPy type."""
        sizes = (math.prod(field.shape) * np.dtype(field.dtype).itemsize for field in self.fields)
        return sum(sizes) * (lanes if self.has_lanes else 1)

    @cached_property
    def _scalar_dtype(self) -> np.dtype[Any]:
        return self.dtype()

    def value(self, **members: Any) -> np.void:
        """A struct without lanes, to pass to a kernel by value."""
        dtype = self._scalar_dtype
        return np.void(tuple(members[name] for name in dtype.names or ()), dtype)

    def declaration(self, lanes: int) -> str:
        """The typedef, and a line that fails to compile if the two sides disagree on its size."""
        # C has no arrays of length zero.
        present = (m for m in self.members if isinstance(m, Struct) or 0 not in m.shape)
        members = "".join(f"    {self._member(each)};\n" for each in present)
        agrees = f"sizeof({self.name}) == {self.nbytes(lanes)}"
        return (
            f"typedef struct {{\n{members}}} {self.name};\n"
            f"typedef char {self.name}_differs_from_the_host[{agrees} ? 1 : -1];"
        )

    def _member(self, member: "Field | Struct") -> str:
        if isinstance(member, Struct):
            return f"{member.name} {member.name.lower()}"
        shape: Sequence[object] = member.shape
        if member.element:
            c_type, shape = member.element, member.shape[:-1]
        elif member.by_lane:
            c_type, shape = SCALAR_TYPES[member.dtype], ("LANES", *member.shape)
        else:
            c_type = (VECTOR_TYPES if self.has_lanes else SCALAR_TYPES)[member.dtype]
        return f"{c_type} {member.member or member.name}" + "".join(f"[{n}]" for n in shape)


class Text(NamedTuple):
    """Generated source, with the name that the compiler's messages should give it."""

    name: str
    text: str


# A piece of an OpenCL program: a file, the name of one in cl/kernels, or something generated.
Source = Path | str | Struct | Text
