"""The little of SciPy that small envs use, by the names of its functions."""

import math
from typing import Any

import numpy as np


def _each(function: Any, x: Any) -> Any:
    return np.array([function(each) for each in np.ravel(x)], float).reshape(np.shape(x))[()]


def _erf(x: Any) -> Any:
    return _each(math.erf, x)


def _expit(x: Any) -> Any:
    return 1 / (1 + np.exp(np.negative(x)))


def _normal_cdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return 0.5 * _each(math.erfc, np.subtract(loc, x) / scale / math.sqrt(2))


def _normal_pdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    return (
        np.exp(-0.5 * (np.subtract(x, loc, dtype=float) / scale) ** 2) / scale / math.sqrt(math.tau)
    )


UFUNCS = {"erf": _erf, "expit": _expit, "ndtr": _normal_cdf}
DISTRIBUTIONS = {("norm", "cdf"): _normal_cdf, ("norm", "pdf"): _normal_pdf}
# A distribution's methods that draw nothing, and so can be called on known arguments.
PURE_METHODS = ("cdf", "pdf", "pmf", "sf", "ppf", "logpdf", "logpmf", "mean", "std", "var")
