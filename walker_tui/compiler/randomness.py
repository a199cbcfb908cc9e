"""Puts one stream of random numbers in place of every generator that an env uses."""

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
from walker_tui.compiler.prelude.generators import Makers
from walker_tui.compiler.refusal import Unsupported
from walker_tui.compiler.symbolic.machine import Machine
from walker_tui.compiler.symbolic.numbers import Symbol, node_of, number_of
from walker_tui.compiler.symbolic.values import Value, as_number

# It picks an episode's random numbers, and is also the seed that `reset` is given.
KEY = Symbol(given(("key",), "int", 0, distributions.WORD), int)
FEWEST_SEEDS = 100_000  # that a drawn seed must have, to be as good as none


class StandIns:
    def __init__(self) -> None:
        self.draws = distributions.Draws(0)
        self._makers = makers = Makers(self.draws)
        self._by_type = {
            np.random.Generator: makers.generator,
            np.random.RandomState: makers.random_state,
            random.Random: makers.random,
        }
        self._by_id = {
            id(np.random.default_rng): makers.default_rng,
            id(np.random.RandomState): makers.new_random_state,
            id(np.random.seed): makers.random_state.seed,
            id(random.Random): makers.new_random,
            id(seeding.np_random): makers.gymnasium_generator,
        }

    def __call__(self, real: Any) -> Any:
        """Anything that is no source of random numbers stands for itself."""
        if generator := self._by_type.get(type(real)):
            return generator
        if id(real) in self._by_id:
            return self._by_id[id(real)]
        is_method = type(real).__name__.endswith("method")  # Python's, or a built-in one
        generator = is_method and self._by_type.get(type(getattr(real, "__self__", None)))
        return getattr(generator, real.__name__, real) if generator else real

    @contextmanager
    def installed(self, sources: Iterable[tuple[Any, str]]) -> Iterator[None]:
        """In the real env, at each place where the interpreter found a source."""
        with ExitStack() as undo:
            for holder, name in sources:
                is_namespace = isinstance(holder, dict)
                put = holder.__setitem__ if is_namespace else partial(setattr, holder)
                real = holder[name] if is_namespace else getattr(holder, name)
                put(name, self(real))
                undo.callback(put, name, real)
            yield


def _uniform_at(machine: Machine, key: Value, count: Value) -> Value:
    arguments = KEY.node, node_of(as_number(count, int))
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


HANDLERS: dict[Any, Callable[..., Value]] = {
    distributions.uniform_at: _uniform_at,
    distributions.below: _below,
    distributions.check_seed: _check_seed,
}
