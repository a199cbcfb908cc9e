"""Stand-ins for the random generators of NumPy and Python, with the same methods."""

import copy
from typing import Any

import numpy as np

from walker_tui.compiler.prelude.distributions import WORD, Draws, check_seed, refuse

# One seed gives the same numbers twice in one kind of generator, and others in another kind.
GENERATOR, RANDOM_STATE, RANDOM = 0x1B873593, 0x2545F491, 0x4F6CDD1D


def _seeded(draws: Draws, seed: Any, kind: int) -> Draws:
    check_seed(seed)
    return Draws((draws.integer(0, WORD) if seed is None else int(seed) & WORD) ^ kind)


def _drawn(draw: Any, size: Any, dtype: Any, *parameters: Any) -> Any:
    """One number, or an array with NumPy's broadcasting of the parameters."""
    if size is None:
        if all([np.ndim(each) == 0 for each in parameters]):
            return draw(*parameters)
        size = np.broadcast_shapes(*[np.shape(each) for each in parameters])
    columns = [np.ravel(np.broadcast_to(each, size)) for each in parameters]
    places = range(np.zeros(size).size)
    return np.array([draw(*[x[place] for x in columns]) for place in places], dtype).reshape(size)


def _weighted(draws: Draws, weights: Any) -> Any:
    totals = np.cumsum(np.array(weights, float))
    return min(int(np.searchsorted(totals, draws.random() * totals[-1], "right")), len(totals) - 1)


def _shuffle(draws: Draws, items: Any) -> None:
    before = copy.copy(items)
    for place, source in enumerate(draws.distinct(len(items), len(items))):
        items[place] = before[source]


class NumPyGenerator:
    """What `Generator` and `RandomState` share."""

    def __init__(self, draws: Draws) -> None:
        self._draws = draws

    def random(self, size: Any = None, dtype: Any = np.float64) -> Any:
        return _drawn(self._draws.random, size, dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.uniform, size, float, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        if np.any(np.less(scale, 0)):
            raise ValueError("the scale is negative")
        return _drawn(self._draws.normal, size, float, loc, scale)

    def standard_normal(self, size: Any = None, dtype: Any = np.float64) -> Any:
        return _drawn(self._draws.normal, size, dtype, 0.0, 1.0)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.lognormal, size, float, mean, sigma)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.exponential, size, float, scale)

    def weibull(self, a: Any, size: Any = None) -> Any:
        return _drawn(self._draws.weibull, size, float, a)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.laplace, size, float, loc, scale)

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        return _drawn(self._draws.triangular, size, float, left, mode, right)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.gamma, size, float, shape, scale)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        return _drawn(self._draws.beta, size, float, a, b)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return _drawn(self._draws.poisson, size, int, lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _drawn(self._draws.binomial, size, int, n, p)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _drawn(self._draws.negative_binomial, size, int, n, p)

    def geometric(self, p: Any, size: Any = None) -> Any:
        return _drawn(self._draws.geometric, size, int, p)

    def dirichlet(self, alpha: Any) -> Any:
        sizes = self.gamma(np.asarray(alpha))
        return sizes / sizes.sum()

    def multinomial(self, n: Any, pvals: Any) -> Any:
        counts, unspent = [], 1.0
        for probability in pvals[:-1]:  # the last takes what is left, whatever its own is
            share = min(probability / unspent, 1.0) if unspent > 0 else 0.0
            counts.append(self._draws.binomial(n, share))
            n, unspent = n - counts[-1], unspent - probability
        return np.array([*counts, n])

    def multivariate_normal(self, mean: Any, cov: Any) -> Any:
        variances, axes = np.linalg.eigh(cov)
        return mean + axes @ (np.sqrt(np.abs(variances)) * self.standard_normal(len(mean)))

    def choice(self, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        draws, is_count = self._draws, np.isscalar(a)
        count, wanted = a if is_count else len(a), 1 if size is None else np.zeros(size).size
        if p is None and replace:
            places = [draws.integer(0, count) for _ in range(wanted)]
        elif p is None:
            places = draws.distinct(count, wanted)
        else:
            if len(p) != count or abs(np.sum(p) - 1) > 1e-3:
                raise ValueError("the probabilities do not fit")
            places, weights = [], p if replace else np.array(p, float)
            for _ in range(wanted):
                places.append(_weighted(draws, weights))
                if not replace:
                    weights[places[-1]] = 0.0
        if not is_count:
            options = np.array(a)
            places = [options[place] for place in places]
        if size is None:
            return places[0]
        chosen = np.array(places)
        return chosen.reshape(np.zeros(size).shape + chosen.shape[1:])

    def shuffle(self, x: Any) -> None:
        _shuffle(self._draws, x)

    def permutation(self, x: Any) -> Any:
        if np.isscalar(x):
            return np.array(self._draws.distinct(x, x))
        shuffled = np.array(x)
        self.shuffle(shuffled)
        return shuffled


class Generator(NumPyGenerator):
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: Any = False,
    ) -> Any:
        if high is None:
            low, high = 0, low
        drawn = _drawn(self._draws.integer, size, dtype, low, np.add(high, 1) if endpoint else high)
        return drawn if dtype is int or not np.isscalar(drawn) else np.dtype(dtype).type(drawn)


class RandomState(NumPyGenerator):
    def seed(self, seed: Any = None) -> None:
        self._draws = _seeded(self._draws, seed, RANDOM_STATE)

    def random_sample(self, size: Any = None) -> Any:
        return self.random(size)

    def rand(self, *shape: Any) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: Any) -> Any:
        return self.standard_normal(shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return Generator(self._draws).integers(low, high, size, dtype)


class Random:
    def __init__(self, draws: Draws) -> None:
        self._draws = draws

    def seed(self, a: Any = None) -> None:
        self._draws = _seeded(self._draws, a, RANDOM)

    def random(self) -> Any:
        return self._draws.random()

    def uniform(self, a: Any, b: Any) -> Any:
        return self._draws.uniform(a, b)

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        return self._draws.normal(mu, sigma)

    normalvariate = gauss

    def lognormvariate(self, mu: Any, sigma: Any) -> Any:
        return self._draws.lognormal(mu, sigma)

    def expovariate(self, lambd: Any = 1.0) -> Any:
        return self._draws.exponential(1.0 / lambd)

    def gammavariate(self, alpha: Any, beta: Any) -> Any:
        return self._draws.gamma(alpha, beta)

    def betavariate(self, alpha: Any, beta: Any) -> Any:
        return self._draws.beta(alpha, beta)

    def triangular(self, low: Any = 0.0, high: Any = 1.0, mode: Any = None) -> Any:
        return self._draws.triangular(low, (low + high) / 2 if mode is None else mode, high)

    def randint(self, a: Any, b: Any) -> Any:
        return self._draws.integer(a, b + 1)

    def randrange(self, start: Any, stop: Any = None, step: Any = 1) -> Any:
        if stop is None:
            start, stop = 0, start
        return int(start) + step * self._draws.integer(0, len(range(start, stop, step)))

    def getrandbits(self, k: Any) -> Any:
        return self._draws.integer(0, 2**k)

    def choice(self, seq: Any) -> Any:
        if len(seq) == 0:
            raise IndexError("there is nothing to choose from")
        return seq[self._draws.integer(0, len(seq))]

    def choices(self, population: Any, weights: Any = None, *, k: Any = 1) -> Any:
        if weights is None:
            return [self.choice(population) for _ in range(k)]
        return [population[_weighted(self._draws, list(weights))] for _ in range(k)]

    def sample(self, population: Any, k: Any) -> Any:
        return [population[place] for place in self._draws.distinct(len(population), k)]

    def shuffle(self, x: Any) -> None:
        if isinstance(x, np.ndarray) and x.ndim > 1:
            refuse("`random.shuffle` of an array with rows, which Python would duplicate")
        _shuffle(self._draws, x)


class Makers:
    """Stand-ins for the functions that make a generator, and for the two global generators."""

    def __init__(self) -> None:
        self.draws = Draws(0)  # of every generator that has not been seeded since it was made
        self.numpys, self.pythons = RandomState(self.draws), Random(self.draws)

    def begin_episode(self, key: Any) -> None:
        """The host, too, seeds both global generators before a reset."""
        self.draws.key, self.draws.random_numbers_drawn = key, 0
        self.numpys.seed(key)
        self.pythons.seed(key)

    def default_rng(self, seed: Any = None) -> Any:
        return (
            seed if isinstance(seed, Generator) else Generator(_seeded(self.draws, seed, GENERATOR))
        )

    def gymnasium_generator(self, seed: Any = None) -> Any:
        return self.default_rng(seed), seed

    def random_state(self, seed: Any = None) -> Any:
        return RandomState(_seeded(self.draws, seed, RANDOM_STATE))

    def random(self, x: Any = None) -> Any:
        return Random(_seeded(self.draws, x, RANDOM))
