"""Compares copies of an env. What differs is no constant, and what they share is no state."""

import time
from collections import deque
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from walker_tui.compiler.symbolic.host import PLAIN, attributes_of, has_only_attributes

MOST_COPIES, FEWEST_COPIES, MOST_SECONDS = 32, 3, 0.15
WHOLE = None  # in place of the keys, if even the sizes differ


class Differences:
    def __init__(self) -> None:
        self.keys: dict[int, set[Any] | None] = {}  # by the id of the first copy's object
        self.own: set[int] = set()  # the ids of the objects that it shares with no other copy

    @classmethod
    def among(cls, first: Any, new_copy: Callable[[int], Any]) -> "Differences":
        """A constructor that draws from few values often gives the same twice, so it takes many."""
        differences, deadline = cls(), time.perf_counter() + MOST_SECONDS
        for seed in range(1, MOST_COPIES):
            differences._are_alike(first, new_copy(seed), set())
            if seed >= FEWEST_COPIES and time.perf_counter() > deadline:
                break
        return differences

    def _are_alike(self, a: Any, b: Any, seen: set[int]) -> bool:
        """A difference inside an object that can change is noted for it, and not for its holder."""
        if type(a) in PLAIN or isinstance(a, np.generic) or type(a) is not type(b):
            return type(a) is type(b) and bool(a == b or a != a)
        if a is b or id(a) in seen:
            return True
        if isinstance(a, tuple):
            alike = [self._are_alike(*pair, seen) for pair in zip(a, b, strict=False)]
            return len(a) == len(b) and all(alike)
        if isinstance(a, FunctionType | MethodType):
            return self._are_alike(_captured(a), _captured(b), seen)
        if isinstance(a, frozenset | range | slice | complex):
            return bool(a == b)
        seen.add(id(a))
        self.own.add(id(a))
        if isinstance(a, np.ndarray):
            self._compare_arrays(a, b, seen)
        elif isinstance(a, set):
            self._note(a, set() if a == b else WHOLE)
        elif isinstance(a, list | deque):
            self._compare_members(a, dict(enumerate(a)), dict(enumerate(b)), seen)
        elif isinstance(a, dict):
            self._compare_members(a, a, b, seen)
        elif has_only_attributes(type(a)):
            self._compare_members(a, attributes_of(a), attributes_of(b), seen, is_object=True)
        return True

    def _compare_members(
        self, holder: Any, a: Any, b: Any, seen: set[int], is_object: bool = False
    ) -> None:
        keys = {key for key in a if key not in b or not self._are_alike(a[key], b[key], seen)}
        self._note(
            holder, keys | (b.keys() - a.keys()) if is_object or a.keys() == b.keys() else WHOLE
        )

    def _compare_arrays(self, a: Any, b: Any, seen: set[int]) -> None:
        if isinstance(a.base, np.ndarray) and isinstance(b.base, np.ndarray):
            self._are_alike(a.base, b.base, seen)
        if a.shape != b.shape or a.dtype != b.dtype:
            self._note(a, WHOLE)
        elif a.dtype.hasobject:
            first, second = (dict(enumerate(each.ravel("K"))) for each in (a, b))
            self._compare_members(a, first, second, seen)
        else:
            self._note(a, {*np.flatnonzero(((a != b) & (a == a)).ravel("K")).tolist()})

    def _note(self, holder: Any, keys: set[Any] | None) -> None:
        if keys is WHOLE or keys:
            so_far = self.keys.get(id(holder), set())
            self.keys[id(holder)] = WHOLE if keys is None or so_far is None else keys | so_far


def _captured(function: Any) -> tuple[Any, ...]:
    if isinstance(function, MethodType):
        return function.__func__, function.__self__
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    return function.__code__.co_firstlineno, function.__defaults__, *cells
