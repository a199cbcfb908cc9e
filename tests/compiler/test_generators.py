"""The stand-in generators against the real ones, which the check before training cannot compare."""

import random

import numpy as np
import pytest
from scipy import stats

from walker_tui.compiler.prelude.distributions import Draws
from walker_tui.compiler.prelude.generators import Generator, Random, RandomState

DRAWS = 1500
SHARED = """random(); random(3); uniform(-1, [1, 5]); normal(2, 3); standard_normal((2, 1))
lognormal(0, 0.5); exponential(2); weibull(1.5); laplace(1, 2); triangular(0, 1, 4)
gamma(0.5, 2); gamma(3); beta(2, 5); poisson(4); poisson(75); binomial(9, 0.3); geometric(0.2)
dirichlet([1, 2, 3]); permutation(4); multinomial(5, [0.2, 0.3, 0.5])
multivariate_normal([1, 0], [[2, 1], [1, 1]]); permutation([5, 6, 9]); choice(5)
choice([2, 4, 9]); choice(3, p=[0.1, 0, 0.9]); choice(6, 3, replace=False); choice(4, (2, 2))
choice(4, 2, replace=False, p=[0.1, 0.2, 0.3, 0.4])
multinomial(10, [0.1, 0.2, 0]); binomial(20000, 0.03); binomial(1, 0.3); binomial(4, 0.95)
poisson(0.1); poisson(1e4); negative_binomial(5, 0.5)"""
CALLS = {
    "generator": f"""{SHARED}; integers(5); integers(2, 4, endpoint=True)
integers([1, 5], 9, dtype=np.int8); integers(0, 4, size=2, dtype=int); integers(7, dtype=int)
choice([[1, 2], [3, 4]]); integers(2**40)""",
    "random_state": f"""{SHARED}; rand(); rand(2); randn(); randn(2, 1); randint(5)
randint(-2, 2, 3)""",
    "random": """random(); uniform(2, 5); gauss(1, 2); randint(1, 3); randrange(4)
randrange(9, 0, -2); choice([1, 5, 7]); choices([1, 2, 3], [1, 0, 3], k=2); sample(range(6), 3)
expovariate(3); getrandbits(2); triangular(0, 2); triangular(0, 4, 1); betavariate(2, 1)
gammavariate(2, 3); lognormvariate(0, 1)""",
}
OURS = {"generator": Generator, "random_state": RandomState, "random": Random}
REAL = {
    "generator": np.random.default_rng,
    "random_state": np.random.RandomState,
    "random": random.Random,
}


@pytest.mark.parametrize("kind", CALLS)
@pytest.mark.slow
def test_a_stand_in_draws_as_the_real_generator_does(kind):
    ours, theirs = OURS[kind](Draws(7)), REAL[kind](7)
    for call in CALLS[kind].replace("\n", "; ").split("; "):
        code = compile(f"generator.{call}", call, "eval")
        a, b = (
            [eval(code, {"generator": x, "np": np}) for _ in range(DRAWS)] for x in (ours, theirs)
        )
        assert type(a[0]) is type(b[0]), call
        a, b = np.array(a), np.array(b)
        assert (a.shape, a.dtype) == (b.shape, b.dtype), call
        a, b = (
            np.column_stack([x.reshape(DRAWS, -1), x.reshape(DRAWS, -1).prod(1)]) for x in (a, b)
        )
        assert stats.ks_2samp(a, b, method="asymp").pvalue.min() > 1e-5, call
