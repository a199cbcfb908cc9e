"""Puts a stand-in, which draws as the kernel does, in place of every generator that an env uses."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from walker_tui.compiler.graph import arithmetic
from walker_tui.compiler.graph.logic import is_bounded, offset
from walker_tui.compiler.graph.nodes import LARGEST_INT, given, node
from walker_tui.compiler.prelude import distributions
from walker_tui.compiler.prelude.generators import Generator, Makers, Random, RandomState
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import Symbol, node_of, number_of
from walker_tui.compiler.symbolic.values import Value, as_number

# It picks an episode's random numbers, and is also the seed that `reset` is given.
KEY = Symbol(given(("key",), "int", 0, distributions.WORD), int)
FEWEST_SEEDS = 100_000  # that a drawn seed must have, to be as good as none


STAND_INS = {
    np.random.Generator: Generator,
    np.random.RandomState: RandomState,
    random.Random: Random,
}


class StandIns:
    def __init__(self) -> None:
        self.makers = makers = Makers()
        pairs = [
            (np.random.default_rng, makers.default_rng),
            (np.random.RandomState, makers.random_state),
            (np.random.seed, makers.numpys.seed),
            (np.random.rand.__self__, makers.numpys),  # type: ignore[attr-defined]
            (random.Random, makers.random),
            (random.random.__self__, makers.pythons),  # type: ignore[attr-defined]
            (seeding.np_random, makers.gymnasium_generator),
        ]
        self._by_id: dict[int, tuple[Any, Any]] = {id(pair[0]): pair for pair in pairs}

    def __call__(self, real: Any) -> Any:
        """Anything that is no source of random numbers stands for itself."""
        if type(real) in STAND_INS and id(real) not in self._by_id:
            self._by_id[id(real)] = real, STAND_INS[type(real)](self.makers.draws)
        if id(real) in self._by_id:
            return self._by_id[id(real)][1]
        is_method = type(real).__name__.endswith("method")  # Python's, or a built-in one
        if is_method and type(owner := getattr(real, "__self__", None)) in STAND_INS:
            return getattr(self(owner), real.__name__, real)
        return real

    @contextmanager
    def installed(self, sources: Iterable[tuple[Any, Any]]) -> Iterator[None]:
        """In the real env, at each place where the interpreter found a source."""
        with ExitStack() as undo:
            for holder, name in sources:
                is_container = isinstance(holder, dict | list)
                put = holder.__setitem__ if is_container else partial(setattr, holder)
                real = holder[name] if is_container else getattr(holder, name)
                put(name, self(real))
                undo.callback(put, name, real)
            yield


def _uniform_at(machine: Machine, key: Value, count: Value) -> Value:
    arguments = node_of(as_number(key, int)), node_of(as_number(count, int))
    return Symbol(node("call", "float", arguments, "uniform_at"), float)


def _below(machine: Machine, uniform: Value, count: Value) -> Value:
    last = offset(node_of(as_number(count, int)), -1)
    scaled = arithmetic.multiply(node_of(uniform), node_of(as_number(count, float)))
    high = max(0, min(last.high, LARGEST_INT))
    return number_of(node("call", "int", (scaled, last), "floor_up_to", 0, high))


def _check_seed(machine: Machine, seed: Value) -> None:
    if (seed := machine.decide(seed)) is None:
        return
    if type(seed) is Symbol and seed.node.kind == "int":
        is_drawn = is_bounded(seed.node) and seed.node.high - seed.node.low >= FEWEST_SEEDS
        if is_drawn:
            return
    raise Unsupported("a seed other than the one that `reset` is given")


def _refuse(machine: Machine, construct: str) -> None:
    raise Unsupported(construct)


HANDLERS: dict[Any, Callable[..., Value]] = {
    distributions.uniform_at: _uniform_at,
    distributions.below: _below,
    distributions.check_seed: _check_seed,
    distributions.refuse: _refuse,
}
