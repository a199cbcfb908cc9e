"""One stream of random numbers, and the distributions that are drawn from it.

The kernel and the Python env both run this code during the check, so they draw the same numbers.
"""

import math
from typing import Any

WORD = 2**32 - 1
STRIDE = 0x9E3779B9


def scramble(x: int) -> int:
    x = (x ^ x >> 16) * 0x85EBCA6B & WORD
    x = (x ^ x >> 13) * 0xC2B2AE35 & WORD
    return x ^ x >> 16


def uniform_at(key: int, count: int) -> float:
    """Strictly between 0 and 1. The kernel has its twin, in numbers.cl."""
    position = count * STRIDE & WORD
    high = scramble(scramble(position) ^ key)
    low = scramble(high + position & WORD) >> 12
    return (high + (low + 0.5) * 2.0**-20) * 2.0**-32


def below(uniform: Any, count: Any) -> Any:
    """A whole number from 0 up to `count`. The interpreter's version also gives it that range."""
    return min(int(uniform * count), count - 1)


def check_seed(seed: Any) -> None:
    """The interpreter's version refuses a seed that would repeat the same numbers."""


def refuse(construct: str) -> None:
    """The interpreter's version refuses the env."""


def _around_mode(uniform: Any, mode: Any, log_probability: Any, ratio: Any) -> Any:
    """Inversion, outwards from the mode. `ratio(k)` is the probability of k + 1 over that of k."""
    low = high = drawn = mode
    lower = higher = math.exp(log_probability)
    unspent = uniform - higher
    while unspent > 0 and lower + higher > 1e-30:
        higher, high = higher * ratio(high), high + 1
        unspent, drawn = unspent - higher, high
        if unspent > 0:
            lower, low = lower / ratio(low - 1) if low > 0 else 0.0, low - 1
            unspent, drawn = unspent - lower, low
    return mode if unspent > 0 else drawn


class Draws:
    def __init__(self, key: Any) -> None:
        self.key, self.random_numbers_drawn = key, 0

    def random(self) -> Any:
        self.random_numbers_drawn += 1
        return uniform_at(self.key, self.random_numbers_drawn)

    def uniform(self, low: Any, high: Any) -> Any:
        return float(low) + (float(high) - float(low)) * self.random()

    def integer(self, low: Any, high: Any) -> Any:
        if high <= low:
            raise ValueError("the range is empty")
        return int(low) + below(self.random(), int(high) - int(low))

    def normal(self, mean: Any, deviation: Any) -> Any:
        """Box-Muller."""
        radius = math.sqrt(-2.0 * math.log(self.random()))
        return float(mean) + float(deviation) * radius * math.cos(math.tau * self.random())

    def lognormal(self, mean: Any, deviation: Any) -> Any:
        return math.exp(self.normal(mean, deviation))

    def exponential(self, scale: Any) -> Any:
        return -float(scale) * math.log(self.random())

    def weibull(self, shape: Any) -> Any:
        return self.exponential(1.0) ** (1.0 / float(shape))

    def laplace(self, centre: Any, scale: Any) -> Any:
        return float(centre) + self.exponential(scale) - self.exponential(scale)

    def triangular(self, left: Any, mode: Any, right: Any) -> Any:
        area = self.random() * (right - left)
        if area < mode - left:
            return float(left + math.sqrt(area * (mode - left)))
        return float(right - math.sqrt((right - left - area) * (right - mode)))

    def gamma(self, shape: Any, scale: Any) -> Any:
        """Marsaglia and Tsang (2000)."""
        boost = self.random() ** (1.0 / float(shape)) if shape < 1 else 1.0
        d, cube, is_accepted = float(shape) + (shape < 1) - 1 / 3, 0.0, False
        while not is_accepted:
            x = self.normal(0.0, 1.0)
            cube, limit = (1.0 + x / math.sqrt(9.0 * d)) ** 3, math.log(self.random())
            is_accepted = cube > 0 and limit < 0.5 * x * x + d * (1.0 - cube + math.log(cube))
        return d * cube * boost * float(scale)

    def beta(self, a: Any, b: Any) -> Any:
        first = self.gamma(a, 1.0)
        return first / (first + self.gamma(b, 1.0))

    def poisson(self, mean: Any) -> Any:
        uniform, rate = self.random(), float(mean)
        if rate < 0:
            raise ValueError("the mean is negative")
        if rate == 0:
            return 0
        mode = int(rate)
        log_probability = mode * math.log(rate) - rate - math.lgamma(mode + 1)
        return _around_mode(uniform, mode, log_probability, lambda k: rate / (k + 1))

    def binomial(self, trials: Any, probability: Any) -> Any:
        uniform, n, p = self.random(), int(trials), float(probability)
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("a parameter is out of range")
        if n <= 1 or p in (0, 1):
            return n * (uniform < p)
        mode = min(int((n + 1) * p), n)
        log_ways = math.lgamma(n + 1) - math.lgamma(mode + 1) - math.lgamma(n - mode + 1)
        log_probability = log_ways + mode * math.log(p) + (n - mode) * math.log1p(-p)
        return _around_mode(
            uniform, mode, log_probability, lambda k: (n - k) / (k + 1) * p / (1 - p)
        )

    def negative_binomial(self, successes: Any, probability: Any) -> Any:
        return self.poisson(self.gamma(successes, (1 - probability) / probability))

    def geometric(self, probability: Any) -> Any:
        uniform = self.random()
        return 1 if probability >= 1 else math.ceil(math.log(uniform) / math.log1p(-probability))

    def distinct(self, count: Any, size: Any) -> Any:
        """`size` different whole numbers below `count`: Fisher-Yates, with only the swaps kept."""
        if size > count:
            raise ValueError("the sample is larger than the population")
        swaps: list[Any] = []
        picks = []
        for own in range(size):
            swaps.append(own + below(self.random(), count - own))
            pick = swaps[own]
            for earlier in reversed(range(own)):
                pick = earlier if pick == swaps[earlier] else pick
            picks.append(pick)
        return picks
