"""SciPy's smooth interpolators. Takes a method, "sorted" or "given", and the usual arguments."""

import functools
import sys
import time
from collections.abc import Callable

import numpy as np
from scipy.interpolate import CloughTocher2DInterpolator, RBFInterpolator
from scipy.spatial import KDTree

MOST_RBF_QUERIES = 50_000
METHODS: dict[str, Callable] = {
    "clough-tocher": CloughTocher2DInterpolator,
    "thin-plate": functools.partial(RBFInterpolator, neighbors=30),
    "quintic": functools.partial(RBFInterpolator, neighbors=50, kernel="quintic"),
}


def run(method: str, ordering: str, samples_path: str, queries_path: str, output: str) -> None:
    from files import read_queries, read_samples, write_values

    points, values = read_samples(samples_path)
    queries = read_queries(queries_path, points)
    # Neighbouring queries let Clough-Tocher walk from one triangle to the next.
    order = (KDTree(queries, balanced_tree=False, compact_nodes=False).indices
             if ordering == "sorted" else np.arange(len(queries)))
    if method != "clough-tocher":
        order = order[:MOST_RBF_QUERIES]
    interpolator = METHODS[method](points, values)
    result = np.full(len(queries), np.nan)
    start = time.perf_counter()
    result[order] = interpolator(queries[order])
    write_values(output, result, (time.perf_counter() - start) * (len(queries) / len(order) - 1))


if __name__ == "__main__":
    run(*sys.argv[1:])
