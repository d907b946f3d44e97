"""Functions that answer one question about a set of samples."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, numbers, point_rows
from ._keywords import Problem, keywords_of


def weights(points: Any, queries: Any, **options: Any) -> Any:
    """The SciPy CSR matrix that takes values at `points` to values at `queries`.

    It serves any number of fields on the same points for the cost of one search. The options are
    `Model`'s. Since no values are known, none guide the scale, and no limiter holds back a degree
    above 1. A query that gets no value has one entry, NaN, so that products are NaN there. With
    `comm`, the rows are this rank's queries, and the columns all ranks' points in rank order.

    >>> matrix = weights([[0, 0], [1, 0], [0, 1]], [[0.25, 0.5]])
    >>> matrix.toarray()
    array([[0.25, 0.25, 0.5 ]])
    >>> matrix @ [1.0, 2.0, 3.0]
    array([2.25])
    """
    import scipy.sparse

    count = len(point_rows(points)[0])
    problem = Problem(points, np.zeros(count), options)
    model = _core.Model(problem.run, problem.samples, problem.options)
    data, columns, starts = model.weights(problem.query_rows(queries))
    is_empty = starts[1:] == starts[:-1]
    if is_empty.any():
        places = starts[:-1][is_empty]
        data, columns = np.insert(data, places, np.nan), np.insert(columns, places, 0)
        starts[1:] += np.cumsum(is_empty)
    shape = len(starts) - 1, _core.count_rows(problem.run, count)
    return scipy.sparse.csr_matrix((data, columns, starts), shape=shape)


class Validation(NamedTuple):
    """What `validate` returns. Each error is shaped like one sample's value."""

    #: Each sample's value as predicted from the others.
    values: Array
    #: 1 where a sample lies outside the others' hull.
    status: Array
    rmse: Any
    mae: Any
    largest_error: Any
    #: The error to expect at the queries or over the hull. NaN if the options have no estimate.
    expected_rmse: Any


def validate(points: Any, values: Any, queries: Any = None, **options: Any) -> Validation:
    """Predicts each sample from the others, as ``barynet validate`` does.

    The options are `Model`'s. With `groups`, rows that share a label are left out together. A
    complex value's real and imaginary parts each get their own errors.

    >>> x = np.linspace(0, 1, 11)
    >>> result = validate(x, x ** 2)
    >>> print(round(result.values[5] - 0.5 ** 2, 9))
    0.01
    """
    problem = Problem(points, values, options)
    left_out, status, errors, expected = _core.validate(
        problem.run, problem.samples, problem.options,
        None if queries is None else problem.query_rows(queries))
    restore = problem.layout.restore
    return Validation(restore(left_out, problem.point_shape), status.reshape(problem.point_shape),
                      *(restore(error, ())[()] for error in (*errors.T, np.array(expected))))


def tune(points: Any, values: Any, queries: Any = None, **options: Any) -> dict[str, Any]:
    """Chooses the basis and its options, and returns them as keywords for `Model`.

    Options that are given stay as they are. With `queries`, the error is judged where they lie.

    >>> import barynet
    >>> points = np.random.default_rng(0).random((500, 2))
    >>> values = np.sin(3 * points[:, 0]) * points[:, 1]
    >>> model = barynet.Model(points, values, **tune(points, values))
    >>> print(round(model(0.5, 0.5), 4), round(np.sin(1.5) / 2, 4))
    0.4987 0.4987
    """
    problem = Problem(points, values, options)
    if problem.channels.size > 0:
        raise ValueError("channels: tune takes their count, not their points")
    chosen = _core.tune(problem.run, problem.samples, problem.options,
                        None if queries is None else problem.query_rows(queries))
    of_samples = {name: options[name] for name in ("sample_weights", "groups") if name in options}
    return keywords_of(chosen, ("scale", "degree", "outside", "channels")) | of_samples


def suggest(points: Any, values: Any, count: int = 1, bounds: Any = None, seed: int = 0,
            **options: Any) -> Array:
    """Rows of well-separated places where new samples would help most, the best first.

    `bounds` is (low, high), or one such pair for each input; by default it is the samples' box.
    The options are `Model`'s.

    >>> points = np.random.default_rng(0).random((200, 2))
    >>> suggest(points, np.tanh(20 * (points[:, 0] - 0.5)), count=3).shape
    (3, 2)
    """
    problem = Problem(points, values, options)
    for name, number in ("count", count), ("seed", seed):
        if not hasattr(number, "__index__") or not 0 <= operator.index(number) < 2 ** 63:
            raise ValueError(f"{name}: expected a whole number from 0, not {number!r}")
    box = None
    if bounds is not None:
        pairs, dimension = numbers(bounds, "bounds"), problem.points.shape[1]
        if pairs.shape not in ((2,), (dimension, 2)):
            raise ValueError(f"bounds: expected (low, high) or {dimension} such pairs")
        lower, upper = np.broadcast_to(pairs, (dimension, 2)).T
        if not (np.isfinite(pairs).all() and (lower <= upper).all()):
            raise ValueError("bounds: each pair must be finite, with the low end first")
        box = lower.tolist(), upper.tolist()
    return _core.suggest(problem.run, problem.samples, problem.options, count, box, seed)
