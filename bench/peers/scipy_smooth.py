"""SciPy's smooth interpolators. Takes the method's name before the usual arguments."""

import functools
import sys

import numpy as np
from scipy.interpolate import CloughTocher2DInterpolator, RBFInterpolator
from scipy.spatial import KDTree

METHODS = {
    "clough-tocher": CloughTocher2DInterpolator,
    "thin-plate": functools.partial(RBFInterpolator, neighbors=30),
    "quintic": functools.partial(RBFInterpolator, neighbors=50, kernel="quintic"),
}


def run(method: str, samples_path: str, queries_path: str, output: str) -> None:
    from files import read_queries, read_samples, write_values

    points, values = read_samples(samples_path)
    queries = read_queries(queries_path, points)
    # Neighbouring queries let Clough-Tocher walk from one triangle to the next.
    order = KDTree(queries, balanced_tree=False, compact_nodes=False).indices
    result = np.empty(len(queries))
    result[order] = METHODS[method](points, values)(queries[order])
    write_values(output, result)


if __name__ == "__main__":
    run(*sys.argv[1:])
