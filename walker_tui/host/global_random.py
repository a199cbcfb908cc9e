"""The generators of `random` and `np.random`, which many envs use in place of their own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_global_random(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def global_random_restored() -> Iterator[None]:
    """Otherwise a script that draws a setting and then trains would draw the same one each time."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
