"""NumPy's functions and methods that are made of simpler ones."""

from typing import Any

import numpy as np

# The methods that are functions of the same name, with the array as their first argument.
AS_FUNCTIONS = (
    *("sum", "prod", "mean", "std", "var", "min", "max", "argmin", "argmax", "any", "all"),
    *("cumsum", "cumprod", "dot", "clip", "round", "nonzero", "argsort", "take", "repeat", "trace"),
    *("copy", "ravel", "squeeze", "swapaxes", "diagonal", "searchsorted"),
)
CHANGING_METHODS = ("put", "resize", "partition", "setfield", "setflags", "tofile", "dump", "view")


class Methods:
    def astype(self: Any, dtype: Any, copy: Any = True) -> Any:
        if np.isscalar(self):
            return np.dtype(dtype).type(self)
        return np.array(self, dtype, copy=True if copy else None)

    def flatten(self: Any) -> Any:
        return np.ravel(np.array(self))

    def reshape(self: Any, *shape: Any) -> Any:
        return np.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self: Any, *axes: Any) -> Any:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def item(self: Any, *index: Any) -> Any:
        if not index and self.size != 1:
            raise ValueError("only an array of one element is a number")
        number = self[index] if len(index) > 1 else np.ravel(self)[index[0] if index else 0]
        if isinstance(number, np.number):
            return float(number) if isinstance(number, np.floating) else int(number)
        return bool(number) if isinstance(number, np.bool_) else number

    def tolist(self: Any) -> Any:
        if self.ndim == 0:
            return self.item()
        return [
            each.tolist() if isinstance(each, (np.ndarray, np.number, np.bool_)) else each
            for each in self
        ]

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    def sort(self: Any) -> None:
        self[...] = np.sort(self)


def into_out(function: Any, *args: Any, out: Any, where: Any = None, **options: Any) -> Any:
    result = function(*args, **options)
    out[...] = result if where is None else np.where(where, result, out)
    return out


def in_dtype(ufunc: Any, *args: Any, dtype: Any) -> Any:
    return ufunc(*[np.array(each, dtype) for each in args])


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    result = a if low is None else np.maximum(a, low)
    return result if high is None else np.minimum(result, high)


def _as_floats(a: Any) -> Any:
    a = np.array(a)
    return a if a.dtype.kind == "f" else np.array(a, float)


def _mean(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
    a = _as_floats(a)
    return np.sum(a, axis, keepdims=keepdims) / (a.size if axis is None else a.shape[axis])


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    return np.mean(a, axis) if weights is None else np.dot(weights, a) / np.sum(weights)


def _var(a: Any, axis: Any = None, ddof: Any = 0, keepdims: bool = False) -> Any:
    a = _as_floats(a)
    if a.ndim == 1:
        mean = np.mean(a)
        return np.sum([(each - mean) ** 2 for each in a]) / (len(a) - ddof)
    squares = np.sum((a - np.mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / ((a.size if axis is None else a.shape[axis]) - ddof)


def _std(a: Any, axis: Any = None, ddof: Any = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_var(a, axis, ddof, keepdims))


def _median(a: Any) -> Any:
    ordered = np.sort(np.ravel(a))
    return np.mean([ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]])


def _quantile(a: Any, q: Any) -> Any:
    ordered = np.sort(np.ravel(_as_floats(a)))
    return np.interp(np.multiply(q, len(ordered) - 1), np.arange(len(ordered)), ordered)


def _percentile(a: Any, q: Any) -> Any:
    return _quantile(a, np.divide(q, 100))


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _as_floats(x)
    if ord is None or ord == "fro" or (ord == 2 and (x.ndim == 1 or axis is not None)):
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    if x.ndim > 1 and axis is None:
        return np.linalg.matrix_norm(x, ord=ord)
    if ord == np.inf:
        return np.max(np.abs(x), axis, keepdims=keepdims)
    return np.sum(np.abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _cross(a: Any, b: Any) -> Any:
    if len(a) == 2:
        return a[0] * b[1] - a[1] * b[0]
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def _eliminated(a: Any, b: Any) -> Any:
    """Gauss-Jordan with partial pivoting. Returns the solution and the determinant."""
    rows, size, determinant = list(np.column_stack([_as_floats(a), b])), len(a), 1.0
    for column in range(size):
        for other in range(column + 1, size):
            swaps = abs(rows[other][column]) > abs(rows[column][column])
            rows[column], rows[other] = (
                np.where(swaps, rows[other], rows[column]),
                np.where(swaps, rows[column], rows[other]),
            )
            determinant = -determinant if swaps else determinant
        determinant = determinant * rows[column][column]
        rows[column] = rows[column] / (rows[column][column] if rows[column][column] else 1)
        for other in range(size):
            if other != column:
                rows[other] = rows[other] - rows[other][column] * rows[column]
    return np.array(rows)[:, size:], determinant


def _solve(a: Any, b: Any) -> Any:
    solution, determinant = _eliminated(a, b)
    if determinant == 0:
        raise np.linalg.LinAlgError("Singular matrix")
    return solution.reshape(np.shape(b))


def _inv(a: Any) -> Any:
    return _solve(a, np.eye(len(a), dtype=_as_floats(a).dtype))


def _det(a: Any) -> Any:
    return _eliminated(a, np.zeros(len(a)))[1]


def _round(a: Any, decimals: Any = 0) -> Any:
    if np.array(a).dtype.kind != "f" and decimals >= 0:
        return np.positive(a)
    return np.rint(a) if decimals == 0 else np.rint(np.multiply(a, 10.0**decimals)) / 10.0**decimals


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)) | np.equal(a, b)


def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return bool(np.all(_isclose(a, b, rtol, atol)))


def _array_equal(a: Any, b: Any) -> Any:
    if a is None or b is None:
        return a is b
    return np.shape(a) == np.shape(b) and bool(np.all(np.equal(a, b)))


def _count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(np.array(a, bool), axis)


def _flatnonzero(a: Any) -> Any:
    return np.nonzero(np.ravel(a))[0]


def _isin(element: Any, test_elements: Any, invert: bool = False) -> Any:
    found = np.array([each in test_elements for each in np.ravel(element)])
    return found.reshape(np.shape(element))[()] != invert


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    made = np.zeros(shape, np.array(fill_value).dtype if dtype is None else dtype)
    made[...] = fill_value
    return made


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _full(np.shape(a), fill_value, np.array(a).dtype if dtype is None else dtype)


def _linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, dtype: Any = None
) -> Any:
    return np.array(start + np.arange(num) * ((stop - start) / max(num - endpoint, 1)), dtype)


def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if not np.isscalar(v):
        return np.array([_searchsorted(a, each, side) for each in np.ravel(v)]).reshape(np.shape(v))
    a, low, size = np.asarray(a), np.int64(0), len(a)
    while size > 1:
        half = size // 2
        is_past = a[low + half - 1] < v if side == "left" else a[low + half - 1] <= v
        low, size = low + half if is_past else low, size - half
    return low + (a[low] < v if side == "left" else a[low] <= v)


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    if bins[0] > bins[-1]:
        return len(bins) - _searchsorted(bins[::-1], x, "left" if right else "right")
    return _searchsorted(bins, x, "left" if right else "right")


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    if not np.isscalar(x):
        return np.array([_interp(each, xp, fp) for each in np.ravel(x)]).reshape(np.shape(x))
    xp, fp = np.asarray(xp, float), np.asarray(fp, float)
    right = min(max(_searchsorted(xp, x, "right"), 1), len(xp) - 1)
    slope = (fp[right] - fp[right - 1]) / (xp[right] - xp[right - 1])
    between = slope * (x - xp[right - 1]) + fp[right - 1]
    return fp[0] if x <= xp[0] else fp[-1] if x >= xp[-1] else between


def _polyval(p: Any, x: Any) -> Any:
    result = np.zeros_like(x)
    for coefficient in np.asarray(p):
        result = result * x + coefficient
    return result


def _unravel_index(indices: Any, shape: Any) -> Any:
    coordinates, rest = [], np.int64(indices)
    for size in reversed(shape):
        coordinates.append(rest % size)
        rest = rest // size
    return tuple(reversed(coordinates))


def _ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    index = np.int64(0)
    for coordinate, size in zip(multi_index, dims, strict=True):
        if np.any((coordinate < 0) | (coordinate >= size)):
            raise ValueError("a coordinate is out of range")
        index = index * size + coordinate
    return index


def _argsort(a: Any, kind: Any = None) -> Any:
    if np.ndim(a) > 1:
        return np.array([_argsort(row) for row in a])
    return np.array(sorted(range(len(a)), key=lambda place: a[place]))


def _sort(a: Any) -> Any:
    return np.array([_sort(row) for row in a] if np.ndim(a) > 1 else sorted(a), np.array(a).dtype)


def _take(a: Any, indices: Any, axis: Any = None) -> Any:
    return (
        np.ravel(a)[indices] if axis is None else np.asarray(a)[(slice(None),) * axis + (indices,)]
    )


def _bincount(x: Any, minlength: int) -> Any:
    counts = np.zeros(minlength, int)
    for each in x:
        counts[each] += 1
    return counts


def _nan_to_num(x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    x = np.array(x)
    if x.dtype.kind == "f":
        largest = np.finfo(x.dtype).max
        x[...] = np.where(np.isnan(x), nan, x)
        x[...] = np.where(x == np.inf, largest if posinf is None else posinf, x)
        x[...] = np.where(x == -np.inf, -largest if neginf is None else neginf, x)
    return x[()]


def _ptp(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


def _heaviside(x: Any, at_zero: Any) -> Any:
    return np.where(np.equal(x, 0), at_zero, np.greater(x, 0) * 1.0)[()]


def _copyto(dst: Any, src: Any) -> None:
    dst[...] = src


def _fill_diagonal(a: Any, val: Any) -> None:
    a[np.arange(min(a.shape)), np.arange(min(a.shape))] = val


IN_PLACE: dict[Any, Any] = {np.copyto: _copyto, np.fill_diagonal: _fill_diagonal}
FUNCTIONS: dict[Any, Any] = {
    np.clip: _clip,
    np.mean: _mean,
    np.average: _average,
    np.var: _var,
    np.std: _std,
    np.median: _median,
    np.ptp: _ptp,
    np.quantile: _quantile,
    np.percentile: _percentile,
    np.linalg.norm: _norm,
    np.linalg.solve: _solve,
    np.linalg.inv: _inv,
    np.linalg.det: _det,
    np.cross: _cross,
    np.round: _round,
    np.around: _round,
    np.isclose: _isclose,
    np.allclose: _allclose,
    np.array_equal: _array_equal,
    np.count_nonzero: _count_nonzero,
    np.flatnonzero: _flatnonzero,
    np.isin: _isin,
    np.full: _full,
    np.full_like: _full_like,
    np.linspace: _linspace,
    np.searchsorted: _searchsorted,
    np.digitize: _digitize,
    np.interp: _interp,
    np.polyval: _polyval,
    np.unravel_index: _unravel_index,
    np.ravel_multi_index: _ravel_multi_index,
    np.argsort: _argsort,
    np.sort: _sort,
    np.take: _take,
    np.bincount: _bincount,
    np.nan_to_num: _nan_to_num,
    np.heaviside: _heaviside,
}
